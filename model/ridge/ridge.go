// Package ridge is a ridge regression that learns row by row and slowly forgets.
//
// Several outputs share the rows, and so the costly part of the work. Features
// are standardised. Each output is solved under a few penalties, which are
// weighted by how well each has predicted rows before it learnt from them.
//
// There is no intercept: an average row predicts zero. The outputs are meant to be changes.
package ridge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/simd"
)

// strengths are the penalties tried, in rows' worth of evidence that a coefficient is zero.
var strengths = [...]float64{30, 240, 2000}

// Trials is the number of penalties.
const Trials = len(strengths)

const (
	firstSolve = 8
	// growth is the share by which the remembered rows grow between two solves.
	growth = 0.05
	// reach is how many standard deviations from its mean a feature may lie.
	reach = 8
	// settled is the count of rows from which that also holds in learning.
	settled = 100
	// trust is how much a penalty's weight falls, as an exponent, for each share by which its loss exceeds the best.
	trust = 50
)

// Regression is not safe for concurrent use.
type Regression struct {
	// penalties scales the strength for each feature.
	penalties []float64
	memory    float64

	// The fading sums are taken about origin, the first row, to keep their digits.
	origin, sums, gram []float64
	weight             float64
	outputs            []output
	rows, solvedAt     int

	// mean, low and high are as of the last solve.
	mean, low, high []float64
	centred         []float64
}

type output struct {
	sum      float64
	products []float64
	losses   [Trials]float64
	trials   [Trials][]float64
	// coefficients is the weighted mean of the trials.
	coefficients []float64
}

// New returns a regression with one feature for each penalty, whose memory is about that many rows.
func New(penalties []float64, outputs int, memory float64) *Regression {
	p := len(penalties)
	vector := func() []float64 { return make([]float64, p) }
	r := &Regression{penalties: penalties, memory: memory, sums: vector(), gram: make([]float64, p*p), outputs: make([]output, outputs),
		mean: vector(), low: vector(), high: vector(), centred: vector()}
	for k := range r.outputs {
		o := &r.outputs[k]
		o.products, o.coefficients = vector(), vector()
		for i := range o.trials {
			o.trials[i] = vector()
		}
	}
	return r
}

func (r *Regression) centre(x []float64) []float64 {
	z, low, high, mean := r.centred[:len(x)], r.low[:len(x)], r.high[:len(x)], r.mean[:len(x)]
	for i, v := range x {
		if v < low[i] {
			v = low[i]
		} else if v > high[i] {
			v = high[i]
		}
		z[i] = v - mean[i]
	}
	return z
}

// Predict writes each output's prediction into y. Unless trials is nil it also
// gets those under each penalty, Trials for each output, for Add to judge later.
func (r *Regression) Predict(x, y, trials []float64) {
	z := r.centre(x)
	for k := range r.outputs {
		o := &r.outputs[k]
		y[k] = simd.Dot(o.coefficients, z)
		for i := 0; trials != nil && i < Trials; i++ {
			trials[k*Trials+i] = simd.Dot(o.trials[i], z)
		}
	}
}

// Shares returns each feature's part in one output's prediction. It is valid until the next call of any method.
func (r *Regression) Shares(x []float64, output int) []float64 {
	z := r.centre(x)
	floats.Mul(z, r.outputs[output].coefficients)
	return z
}

// shifted is the row about the origin, with a wild value reined in so that it cannot swamp the sums.
func (r *Regression) shifted(x []float64) []float64 {
	z := r.centre(x)
	for i, v := range x {
		if r.rows >= settled && r.low[i] < r.high[i] {
			v = z[i] + r.mean[i]
		}
		z[i] = v - r.origin[i]
	}
	return z
}

// Add learns from a row. Trials is what Predict gave for it before y was known.
// An output that is NaN counts as if it had been as predicted.
func (r *Regression) Add(x, y, trials []float64) {
	if r.origin == nil {
		r.origin = slices.Clone(x)
	}
	for k := range r.outputs {
		if o := &r.outputs[k]; !math.IsNaN(y[k]) {
			for i, said := range trials[k*Trials : (k+1)*Trials] {
				o.losses[i] += (said - y[k]) * (said - y[k])
			}
		}
	}
	z, p := r.shifted(x), len(x)
	for i, v := range z {
		simd.Axpy(v, z[:i+1], r.gram[i*p:])
	}
	simd.Axpy(1, z, r.sums)
	for k, v := range y {
		o := &r.outputs[k]
		if math.IsNaN(v) {
			v = trials[k*Trials+floats.MinIdx(o.losses[:])]
		}
		o.sum += v
		simd.Axpy(v, z, o.products)
	}
	r.weight++
	if r.rows++; r.rows >= firstSolve && float64(r.rows-r.solvedAt) >= growth*min(float64(r.rows), r.memory) {
		r.solve()
		r.fade(math.Exp(-float64(r.rows-r.solvedAt) / r.memory))
		r.solvedAt = r.rows
	}
}

func (r *Regression) fade(factor float64) {
	r.weight *= factor
	floats.Scale(factor, r.sums)
	floats.Scale(factor, r.gram)
	for k := range r.outputs {
		o := &r.outputs[k]
		o.sum *= factor
		floats.Scale(factor, o.products)
		floats.Scale(factor, o.losses[:])
	}
}

func (r *Regression) solve() {
	p := len(r.sums)
	// scale is the inverse of each standard deviation, and zero for a feature that has not varied.
	work := model.Borrow(p * p)
	defer work.Return()
	scale, system := make([]float64, p), work.Values
	clear(system)
	for i := range p {
		mean, square := r.sums[i]/r.weight, r.gram[i*p+i]/r.weight
		deviation := 0.0
		if variance := square - mean*mean; variance > 1e-10*square+1e-24 {
			deviation = math.Sqrt(variance)
			scale[i] = 1 / deviation
		}
		r.mean[i] = r.origin[i] + mean
		r.low[i], r.high[i] = r.mean[i]-reach*deviation, r.mean[i]+reach*deviation
	}
	for trial, strength := range strengths {
		for i := range p {
			row, gram, mean := system[i*p:i*p+i+1], r.gram[i*p:i*p+i+1], r.sums[i]/r.weight
			for j := range row {
				row[j] = (gram[j] - mean*r.sums[j]) * scale[i] * scale[j]
			}
			row[i] += strength * r.penalties[i]
		}
		solvable := simd.Cholesky(system, p)
		for k := range r.outputs {
			o := &r.outputs[k]
			c := o.trials[trial]
			if clear(c); solvable {
				floats.AddScaledTo(c, o.products, -o.sum/r.weight, r.sums)
				floats.Mul(c, scale)
				simd.SolveCholesky(system, c)
				floats.Mul(c, scale)
			}
		}
	}
	for k := range r.outputs {
		r.outputs[k].weigh(trust * min(float64(r.rows)/settled, 1))
	}
}

func (o *output) weigh(trust float64) {
	clear(o.coefficients)
	best, total := floats.Min(o.losses[:]), 0.0
	for i, loss := range o.losses {
		weight := math.Exp(-trust * (loss - best) / (best + math.SmallestNonzeroFloat64))
		floats.AddScaled(o.coefficients, weight, o.trials[i])
		total += weight
	}
	floats.Scale(1/total, o.coefficients)
}
