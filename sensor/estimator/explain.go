package estimator

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

func (s *servingModel) members() []sensor.Member {
	if s.ensemble == nil {
		return nil
	}
	members := make([]sensor.Member, len(s.model.Members))
	for k, m := range s.model.Members {
		members[k] = sensor.Member{Name: m.Name, Weight: s.ensemble.blend.Mix().Weights[k], RMSE: s.ensemble.blend.RMSE(k)}
	}
	return members
}

// effect is how far the estimate from x falls when features from up to to are at their usual level.
func (s *servingModel) effect(x []float64, now int64, whole float64, from, to int) float64 {
	usual := slices.Clone(x)
	clear(usual[from:to])
	value, _ := s.ensemble.predict(usual, now)
	return whole - value
}

func (s *servingModel) drivers(now int64) []sensor.Driver {
	if s.ensemble == nil || !s.estimated {
		return nil
	}
	r := s.model.Recipe
	whole, _ := s.ensemble.predict(s.x, now)
	drivers := make([]sensor.Driver, len(r.Inputs))
	for i, in := range r.Inputs {
		drivers[i] = sensor.Driver{Input: in.Name, Effect: s.effect(s.x, now, whole, i*r.Levels(), (i+1)*r.Levels())}
	}
	slices.SortStableFunc(drivers, func(a, b sensor.Driver) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return drivers
}

// influenceRows is how many training labs the influences are averaged over.
const influenceRows = 24

func (s *servingModel) influences(now int64) []sensor.Influence {
	if s.ensemble == nil {
		return nil
	}
	r, rows := s.model.Recipe, s.ensemble.rows
	byInput, byFeature := make([]float64, len(r.Inputs)), make([]float64, r.Width())
	for row := 0; row < len(rows.Y); row += len(rows.Y)/influenceRows + 1 {
		x := rows.Row(row)
		whole, _ := s.ensemble.predict(x, now)
		for i := range r.Inputs {
			byInput[i] += math.Abs(s.effect(x, now, whole, i*r.Levels(), (i+1)*r.Levels()))
			for j := i * r.Levels(); j < (i+1)*r.Levels(); j++ {
				byFeature[j] += math.Pow(s.effect(x, now, whole, j, j+1), 2)
			}
		}
	}
	total := 1e-300
	for _, v := range byInput {
		total += v
	}
	influences := make([]sensor.Influence, len(r.Inputs))
	for i, in := range r.Inputs {
		// The ages nearly double from filter to filter, so they are averaged as logarithms.
		logAge, weight := 0.0, 1e-300
		for k, w := range byFeature[i*r.Levels() : (i+1)*r.Levels()] {
			logAge, weight = logAge+w*math.Log1p(r.Age(k)), weight+w
		}
		steps := math.Round(math.Expm1(logAge/weight)) + float64(in.Delay)
		influences[i] = sensor.Influence{Input: in.Name, Share: byInput[i] / total, Delay: time.Duration(steps) * r.Step}
	}
	slices.SortStableFunc(influences, func(a, b sensor.Influence) int { return cmp.Compare(b.Share, a.Share) })
	return influences
}

// Recall lets Drivers explain the estimate of the last frame, if that was made before a Restore.
func (e *Estimator) Recall(latest sensor.Estimate) {
	s := &e.serving
	if !s.estimated && s.ensemble != nil && !math.IsNaN(latest.Value) && latest.Time.UnixNano() == e.last && s.filters.CatchUp(s.history, e.last) == nil {
		s.filters.Row(s.x)
		s.estimated = true
	}
}
