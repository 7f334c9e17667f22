package estimator

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// Members returns the serving model's members with their weights.
func (e *Estimator) Members() []sensor.Member {
	if e.working == nil {
		return nil
	}
	members := make([]sensor.Member, len(e.model.Members))
	for k, m := range e.model.Members {
		members[k] = sensor.Member{m.Name, e.working.blend.Mix().Weights[k], e.working.blend.RMSE(k)}
	}
	return members
}

// effect is how far the estimate from x falls when features from up to to are at their usual level.
func (e *Estimator) effect(x []float64, whole float64, from, to int) float64 {
	usual := slices.Clone(x)
	clear(usual[from:to])
	value, _ := e.working.predict(usual, e.last)
	return whole - value
}

// Drivers says which inputs push the latest estimate up or down, the strongest first.
func (e *Estimator) Drivers() []sensor.Driver {
	if e.working == nil || !e.estimated {
		return nil
	}
	r := e.model.Recipe
	whole, _ := e.working.predict(e.x, e.last)
	drivers := make([]sensor.Driver, len(r.Inputs))
	for i, in := range r.Inputs {
		drivers[i] = sensor.Driver{in.Name, e.effect(e.x, whole, i*r.levels(), (i+1)*r.levels())}
	}
	slices.SortStableFunc(drivers, func(a, b sensor.Driver) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return drivers
}

// influenceRows is how many training labs the influences are averaged over.
const influenceRows = 24

// Influences says how much each input matters to the serving model, and with what delay, the strongest first.
func (e *Estimator) Influences() []sensor.Influence {
	if e.working == nil {
		return nil
	}
	r, rows := e.model.Recipe, e.working.rows
	byInput, byFeature := make([]float64, len(r.Inputs)), make([]float64, r.width())
	for row := 0; row < len(rows.Y); row += len(rows.Y)/influenceRows + 1 {
		x := rows.Row(row)
		whole, _ := e.working.predict(x, e.last)
		for i := range r.Inputs {
			byInput[i] += math.Abs(e.effect(x, whole, i*r.levels(), (i+1)*r.levels()))
			for j := i * r.levels(); j < (i+1)*r.levels(); j++ {
				byFeature[j] += math.Pow(e.effect(x, whole, j, j+1), 2)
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
		for k, w := range byFeature[i*r.levels() : (i+1)*r.levels()] {
			logAge, weight = logAge+w*math.Log1p(age(k*r.Stride)), weight+w
		}
		steps := math.Round(math.Expm1(logAge/weight)) + float64(in.Delay)
		influences[i] = sensor.Influence{in.Name, byInput[i] / total, time.Duration(steps) * r.Step}
	}
	slices.SortStableFunc(influences, func(a, b sensor.Influence) int { return cmp.Compare(b.Share, a.Share) })
	return influences
}
