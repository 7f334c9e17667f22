package estimator

import (
	"context"
	"errors"
	"math"
	"slices"

	"softsensor/model/drift"
	"softsensor/sensor"
)

// training is what one pass over the history yields for a fit.
type training struct {
	recipe  *recipe
	samples []sample
	windows []window
	rows    *drift.Rows
	// trail and live are the filters' memory at the last lab and the last frame.
	trail, live bankState
	// surveyed holds the inputs of frames spread over the period, row-major.
	surveyed []float64
	// recent holds the standardised features of the last of those frames.
	recent [][]float64
}

const (
	surveyFrames = 2000
	recentFrames = 32
)

// newTraining builds the rows of the samples, reading frames up to until.
func newTraining(ctx context.Context, s sensor.Settings, h History, samples []sample, until int64, parent *recipe) (*training, error) {
	r, err := newRecipe(s, h, samples, parent)
	if err != nil {
		return nil, err
	}
	t := &training{recipe: r, samples: samples, rows: &drift.Rows{Columns: r.columns()}}
	span := samples[0].window
	for _, sample := range samples {
		t.windows = append(t.windows, sample.window)
		span = window{min(span.From, sample.From), max(span.To, sample.To)}
	}

	// Features are scaled by all frames, not only the labs': a lab always taken
	// at eight in the morning, or averaged over a day, shows too little of their range.
	b, everyFrame := newBank(s, r, bankState{}), newMoments(r.width())
	// An odd stride does not lock on to the time of day.
	stride, count := (until-span.From)/int64(s.Step)/surveyFrames|1, int64(0)
	for stride > 1 && (stride%3 == 0 || stride%5 == 0) {
		stride += 2
	}
	rows, err := b.gather(h, span.From-r.warmUp(), until, t.windows, func(f sensor.Frame) {
		if b.Time == span.To {
			t.trail = b.clone()
		}
		if count++; count%stride != 0 || b.Time <= span.From || !trainable(s, f) {
			return
		}
		x := b.features(make([]float64, r.width()))
		everyFrame.add(x)
		t.recent = append(t.recent[max(len(t.recent)-recentFrames+1, 0):], x)
		for i := range r.Inputs {
			t.surveyed = append(t.surveyed, b.current(f, i))
		}
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	t.live = b.bankState
	if t.trail.Time == 0 {
		t.trail = t.live
	}

	atLabs := newMoments(r.width())
	for _, x := range rows {
		atLabs.add(x)
		everyFrame.add(x)
	}
	r.Mean, r.Gain = atLabs.mean, make([]float64, r.width())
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
	for _, x := range slices.Concat(rows, t.recent) {
		r.standardise(x)
	}
	t.rows.X = slices.Concat(rows...)
	for _, sample := range samples {
		t.rows.T, t.rows.Y = append(t.rows.T, r.labTime(sample.window)), append(t.rows.Y, sample.y)
	}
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
