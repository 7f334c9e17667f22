// Package residual learns a model's errors from side information, as they come.
//
// It is a ridge regression with fading memory. Its output is scaled by how well
// its own earlier outputs, made ahead of time, foretold the errors: it starts
// at nothing, and information that has not helped stays without effect.
package residual

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model/simd"
)

const (
	fade = 0.999
	// ridge is how many rows' worth of evidence holds each slope at zero.
	ridge = 60
	// Features and errors are clipped at so many times their usual sizes, so that one upset does not set the slopes.
	reach, missReach = 5, 3
	// doubt is the sum of squared outputs at which a flawless record earns half the weight.
	doubt = 2
)

// Rule is what a Regression had learnt at some point. The zero Rule gives zero.
type Rule struct {
	// Weight is the share of the regression's output that has been earned, from 0 to 1.
	Weight float64
	// gains holds one over each feature's usual size.
	gains, slopes []float64
}

func scaled(x, gain float64) float64 { return min(max(x*gain, -reach), reach) }

func (r Rule) unweighted(x []float64) (sum float64) {
	for j, slope := range r.slopes {
		sum += slope * scaled(x[j], r.gains[j])
	}
	return sum
}

// Of returns the error to expect with these features.
func (r Rule) Of(x []float64) float64 { return r.Weight * r.unweighted(x) }

// Regression holds the evidence so far, as fading sums.
type Regression struct {
	rows                       float64
	squares, products, moments []float64
	// hits sums its outputs times the errors that followed, and outputs their squares.
	hits, outputs float64
	factor        []float64
}

// New returns a regression on so many features.
func New(d int) *Regression {
	return &Regression{squares: make([]float64, d), products: make([]float64, d*d), moments: make([]float64, d), factor: make([]float64, d*d)}
}

// Observe learns from an error, in units of its usual size, with its features
// and the rule that was in force before it was known. It returns the new rule.
func (g *Regression) Observe(x []float64, miss float64, then Rule) Rule {
	d := len(x)
	g.rows = fade*g.rows + 1
	gains, row := make([]float64, d), make([]float64, d)
	for j, v := range x {
		if g.squares[j] = fade*g.squares[j] + v*v; g.squares[j] > 0 {
			gains[j] = math.Sqrt(g.rows / g.squares[j])
		}
		row[j] = scaled(v, gains[j])
	}
	output, miss := then.unweighted(x), min(max(miss, -missReach), missReach)
	g.hits, g.outputs = fade*g.hits+output*miss, fade*g.outputs+output*output
	floats.Scale(fade, g.products)
	for j, v := range row {
		floats.AddScaled(g.products[j*d:][:j+1], v, row[:j+1])
		g.moments[j] = fade*g.moments[j] + v*miss
	}
	copy(g.factor, g.products)
	for j := range d {
		g.factor[j*d+j] += ridge
	}
	if !simd.Cholesky(g.factor, d) {
		return Rule{}
	}
	slopes := slices.Clone(g.moments)
	simd.SolveCholesky(g.factor, slopes)
	return Rule{min(max(g.hits/(g.outputs+doubt), 0), 1), gains, slopes}
}
