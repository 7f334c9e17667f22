package feature

import (
	"context"
	"errors"
	"math"
	"slices"

	"softsensor/sensor"
)

// Training is what one pass over the history yields for a fit.
type Training struct {
	Recipe *Recipe
	// X holds the windows' standardised features, row-major.
	X []float64
	// AtLastLab and AtLastFrame are the filters' memory at those times.
	AtLastLab, AtLastFrame FilterState
	Experience             Experience
	Support                Support
	// Recent holds the standardised features of some late frames.
	Recent [][]float64
}

const (
	surveyFrames = 2000
	recentFrames = 32
)

// Train builds the rows of the windows, whose labs gave the values, reading frames up to until. The parent may be nil.
func Train(ctx context.Context, s sensor.Settings, h History, windows []Window, values []float64, until int64, parent *Recipe) (*Training, error) {
	r, err := newRecipe(s, h, windows, parent)
	if err != nil {
		return nil, err
	}
	t, span := &Training{Recipe: r}, windows[0]
	for _, w := range windows {
		span = Window{min(span.From, w.From), max(span.To, w.To)}
	}
	// surveyed holds the inputs of frames spread over the period, row-major.
	var surveyed []float64
	current := make([]float64, len(r.Inputs))
	levels := newLevelSurvey(r, windows)

	// Features are scaled by all frames, not only the labs': a lab always taken
	// at eight in the morning, or averaged over a day, shows too little of their range.
	b, everyFrame := NewFilterBank(s, r, FilterState{}), newMoments(r.Width())
	// An odd stride does not lock on to the time of day.
	stride, count := (until-span.From)/int64(s.Step)/surveyFrames|1, int64(0)
	for stride > 1 && (stride%3 == 0 || stride%5 == 0) {
		stride += 2
	}
	surveyed = slices.Grow(surveyed, int((until-span.From)/int64(s.Step)/stride+1)*len(r.Inputs))
	rows, err := b.gather(h, span.From-r.warmUp(), until, windows, func(f sensor.Frame) {
		if b.Time == span.To {
			t.AtLastLab = b.clone()
		}
		count++
		levels.note(b, f, count%stride == 0)
		if count%stride != 0 || b.Time <= span.From || !s.Trainable(f) {
			return
		}
		if len(t.Recent) < recentFrames {
			t.Recent = append(t.Recent, make([]float64, r.Width()))
		} else {
			t.Recent = append(t.Recent[1:], t.Recent[0])
		}
		everyFrame.add(b.features(t.Recent[len(t.Recent)-1]))
		surveyed = append(surveyed, b.Current(f, current)...)
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	t.AtLastFrame = b.FilterState
	if t.AtLastLab.Time == 0 {
		t.AtLastLab = t.AtLastFrame
	}

	atLabs := newMoments(r.Width())
	for _, x := range rows {
		atLabs.add(x)
		everyFrame.add(x)
	}
	r.Mean, r.Gain = atLabs.mean, make([]float64, r.Width())
	for j := range r.Gain {
		seen, whole := atLabs.std(j), everyFrame.std(j)
		// The labs can teach nothing about a feature that hardly varies among them.
		least := 1e-3
		if j >= len(r.Gain)-calendarFeatures {
			// A calendar feature must also be sampled around the clock, or the week.
			least = 0.8
			whole = max(whole, math.Sqrt2/2)
		}
		if seen > least*whole && seen > 1e-9*math.Abs(r.Mean[j]) {
			r.Gain[j] = 1 / whole
		}
	}
	for _, x := range slices.Concat(rows, t.Recent) {
		r.standardise(x)
	}
	t.X, t.Experience = slices.Concat(rows...), newExperience(ctx, surveyed, len(r.Inputs))
	t.Support = levels.support(r, leadingInputs(r, rows, values))
	return t, nil
}

// moments accumulates each column's mean and variance by Welford's method.
type moments struct {
	n             float64
	mean, squares []float64
}

func newMoments(width int) *moments {
	return &moments{mean: make([]float64, width), squares: make([]float64, width)}
}

func (m *moments) add(x []float64) {
	m.n++
	share := 1 / m.n
	for j, v := range x {
		d := v - m.mean[j]
		m.mean[j] += d * share
		m.squares[j] += d * (v - m.mean[j])
	}
}

func (m *moments) std(j int) float64 { return math.Sqrt(m.squares[j] / m.n) }
