package estimator

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/drift"
)

// memberSpec describes one member of a method's ensemble. It is a drift-aware
// process, or a learner under a lab bias update, or that update alone.
type memberSpec struct {
	name    string
	variant *drift.Variant
	learner model.Learner
	// gain fixes the bias update's gain; zero tunes it.
	gain float64
	// prior is its weight before any evidence, and rows the labs that it needs.
	prior float64
	rows  int
	// newest limits a learner to that many of the newest labs; zero means all.
	newest int
}

// memberFit is a fitted member, as it is stored.
type memberFit struct {
	Name      string
	Prior     float64
	Kernel    *drift.Kernel
	Predictor model.Predictor
	Gain      float64
}

// training is the labs of a fit, with their rows.
type training struct {
	// turnedOver is set once as many labs have left the rows as are in them.
	turnedOver bool
	samples    []sample
	rows       *drift.Rows
}

func newTraining(m *Model, samples []sample) *training {
	rows := &drift.Rows{Columns: m.Recipe.Columns(), X: m.X}
	for _, s := range samples {
		rows.T, rows.Y = append(rows.T, m.Recipe.LabTime(s.Window)), append(rows.Y, s.y)
	}
	return &training{samples: samples, rows: rows}
}

// fit starts from previous, which may be empty. A learner searches for its settings only if retune is set.
func (m memberSpec) fit(ctx context.Context, t *training, previous memberFit, retune bool) (fit memberFit, err error) {
	defer recoverAs(&err)
	fit = memberFit{Name: m.name, Prior: m.prior, Gain: m.gain}
	switch {
	case m.variant != nil && t.turnedOver && !retune:
		fit.Kernel, err = m.variant.Carry(ctx, t.rows, previous.Kernel)
	case m.variant != nil:
		fit.Kernel, err = m.variant.Tune(ctx, t.rows, previous.Kernel)
	case m.learner != nil:
		learner := m.learner
		if previous.Predictor != nil && !retune {
			learner = previous.Predictor.Tuned()
		}
		y, d := newest(t.rows.Y, cmp.Or(m.newest, len(t.rows.Y))), len(t.rows.Columns)
		x := mat.NewDense(len(y), d, newest(t.rows.X, len(y)*d))
		if fit.Predictor, err = learner.Fit(ctx, model.Data{X: x, Y: y, Seed: fitSeed}); err == nil {
			fit.Gain, err = tuneGain(fit.Predictor, t)
		}
	}
	return fit, err
}

const fitSeed = 1

// tuneGain picks the bias update's gain that would have forecast the residuals best.
func tuneGain(p model.Predictor, t *training) (float64, error) {
	b := &biased{predictor: p, rows: t.rows}
	best, least := 0.0, math.Inf(1)
	for _, b.gain = range []float64{0.03, 0.1, 0.2, 0.3, 0.5, 0.8} {
		b.bias = nil
		b.Absorb()
		squares := 0.0
		for i, s := range t.samples {
			miss := b.Forecast(i, knownBy(t.samples, s.To)) - s.y
			squares += miss * miss
		}
		if squares < least {
			best, least = b.gain, squares
		}
	}
	if best == 0 {
		return 0, errors.New("its output is not finite")
	}
	return best, nil
}

// follower is a member at work, following a growing set of rows.
type follower interface {
	// Absorb takes in the rows appended since the last call.
	Absorb()
	Predict(x []float64, t float64) float64
	// Forecast is what it would have said of row i knowing only the first known rows.
	Forecast(i, known int) float64
}

func (m memberFit) follow(rows *drift.Rows) (follower, error) {
	if m.Kernel != nil {
		return m.Kernel.Condition(rows)
	}
	b := &biased{predictor: m.Predictor, gain: m.Gain, rows: rows}
	b.Absorb()
	return b, nil
}

// biased adds the smoothed residuals of the labs to a predictor. Without a
// predictor it smooths the labs themselves.
type biased struct {
	predictor model.Predictor
	gain      float64
	rows      *drift.Rows
	// plain holds the predictor's output for each row, and bias[k] the bias after k rows.
	plain, bias []float64
	// latest is the time of the newest of those rows.
	latest float64
}

func (b *biased) unbiased(x []float64) float64 {
	if b.predictor == nil {
		return 0
	}
	return b.predictor.Predict(x)
}

func (b *biased) Absorb() {
	for i := len(b.plain); i < len(b.rows.Y); i++ {
		b.plain = append(b.plain, b.unbiased(b.rows.Row(i)))
	}
	if b.bias == nil {
		b.bias, b.latest = []float64{0}, math.Inf(-1)
	}
	for i := len(b.bias) - 1; i < len(b.plain); i++ {
		gain := max(b.gain, 1/float64(i+1))
		// A lab that comes out of order counts as little as it would by now had it come in time.
		if b.latest = max(b.latest, b.rows.T[i]); b.rows.T[i] < b.latest {
			for _, t := range b.rows.T[:i] {
				if t > b.rows.T[i] {
					gain *= 1 - b.gain
				}
			}
		}
		b.bias = append(b.bias, b.bias[i]+gain*(b.rows.Y[i]-b.plain[i]-b.bias[i]))
	}
}

func (b *biased) Predict(x []float64, _ float64) float64 {
	return b.unbiased(x) + b.bias[len(b.plain)]
}

func (b *biased) Forecast(i, known int) float64 { return b.plain[i] + b.bias[known] }
