// Package lssvm fits a least-squares support vector machine with an RBF kernel.
package lssvm

import (
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/rbf"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("lssvm.Learner", Learner{})
	gob.RegisterName("lssvm", &Predictor{})
}

// searchRows is the most rows that tuning looks at.
const searchRows = 400

// Learner solves [0 1ᵀ; 1 K+I/Penalty]·[b; α] = [0; y] in standard units. A
// setting left at zero minimises the leave-one-out squared error.
type Learner struct {
	// Width is σ in the kernel exp(-distance²/2σ²).
	Width float64
	// Penalty is γ, the price of an error.
	Penalty float64
	// SameUnits says that the columns share a unit, as principal components do.
	// They are then scaled by one factor, which keeps their relative sizes.
	SameUnits bool
}

// Predictor is a fitted LSSVM.
type Predictor struct {
	rbf.Expansion
	Settings Learner
}

// Tuned implements model.Predictor.
func (p *Predictor) Tuned() model.Learner { return p.Settings }

// Fit implements model.Learner.
func (l Learner) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	s, err := model.Standardise(ctx, data, l.Width, l.Penalty)
	if err != nil {
		return nil, err
	}
	if l.SameUnits {
		shareGain(s)
	}
	if l.Width == 0 || l.Penalty == 0 {
		if l, err = l.tune(ctx, s.Thinned(searchRows)); err != nil {
			return nil, err
		}
	}
	kernel := model.Borrow(len(s.Y) * len(s.Y))
	defer kernel.Return()
	rbf.Kernel(kernel.Values, s.X, gamma(l.Width))
	fit, ok := solve(kernel.Values, s.Y, l.Penalty)
	if !ok {
		return nil, fmt.Errorf("the LSSVM has no solution with width %g and penalty %g", l.Width, l.Penalty)
	}
	return &Predictor{rbf.Expand(s, gamma(l.Width), fit.alpha, fit.bias), l}, nil
}

func gamma(width float64) float64 { return 1 / (2 * width * width) }

// shareGain rescales s so that all columns have one gain and their variances sum to 1.
func shareGain(s model.Standard) {
	spreads := make([]float64, len(s.Scaling.Gain))
	for j, gain := range s.Scaling.Gain {
		if gain > 0 {
			spreads[j] = 1 / gain
		}
	}
	if total := floats.Norm(spreads, 2); total > 0 {
		floats.Scale(1/total, spreads)
	}
	floats.Mul(s.Scaling.Gain, spreads)
	for i := range s.Y {
		floats.Mul(s.X.RawRowView(i), spreads)
	}
}

func (l Learner) tune(ctx context.Context, s model.Standard) (Learner, error) {
	n, unit := len(s.Y), math.Sqrt(rbf.Variance(s.X))
	widths := model.Candidates(l.Width, 8*unit, 4*unit, 2*unit, unit)
	penalties := model.Candidates(l.Penalty, 0.3, 1, 3, 10, 30, 100, 300, 1000)
	errs, err := model.Parallel(ctx, len(widths), func(w int) ([]float64, error) {
		space := model.Borrow(2 * n * n)
		defer space.Return()
		kernel, work := space.Values[:n*n], space.Values[n*n:]
		rbf.Kernel(kernel, s.X, gamma(widths[w]))
		errs := make([]float64, len(penalties))
		for p, penalty := range penalties {
			copy(work, kernel)
			errs[p] = leaveOneOut(work, s.Y, penalty)
		}
		return errs, nil
	})
	if err != nil {
		return l, err
	}
	best, err := model.Least(slices.Concat(errs...))
	l.Width, l.Penalty = widths[best/len(penalties)], penalties[best%len(penalties)]
	return l, err
}

type solution struct {
	alpha []float64
	bias  float64
	// unit is (K+I/γ)⁻¹·1.
	unit []float64
}

// solve leaves the Cholesky factor of K+I/γ in kernel.
func solve(kernel, y []float64, penalty float64) (fit solution, ok bool) {
	n := len(y)
	for i := range n {
		kernel[i*n+i] += 1 / penalty
	}
	if !simd.Cholesky(kernel, n) {
		return fit, false
	}
	fit.alpha, fit.unit = slices.Clone(y), slices.Repeat([]float64{1}, n)
	simd.SolveCholesky(kernel, fit.alpha)
	simd.SolveCholesky(kernel, fit.unit)
	fit.bias = floats.Sum(fit.alpha) / floats.Sum(fit.unit)
	simd.Axpy(-fit.bias, fit.unit, fit.alpha)
	return fit, true
}

// leaveOneOut returns the sum of squared errors that n fits, each without one
// row, would make on that row. Row i's error is αᵢ over the matching diagonal
// element of the whole system's inverse (Cawley and Talbot, 2004). It overwrites kernel.
func leaveOneOut(kernel, y []float64, penalty float64) float64 {
	fit, ok := solve(kernel, y, penalty)
	if !ok {
		return math.Inf(1)
	}
	n, total := len(y), floats.Sum(fit.unit)
	diagonal := simd.InverseDiagonal(kernel, n)
	var sum float64
	for i, alpha := range fit.alpha {
		e := alpha / (diagonal[i] - fit.unit[i]*fit.unit[i]/total)
		sum += e * e
	}
	return sum
}
