package drift

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

var errSingular = errors.New("the covariance matrix is not positive definite")

// Evaluations of the likelihood that a tuning may spend. More make no better estimates.
// Once the rows no longer grow, the previous kernel is nearly right already.
const coldBudget, warmBudget, settledBudget = 30, 12, 4

// settledRows is the fewest rows that pin a kernel down so well.
const settledRows = 500

// Tune finds the variant's most probable kernel. It starts from previous, which
// may be nil, and then needs far fewer steps.
func (v Variant) Tune(ctx context.Context, rows *Rows, previous *Kernel) (*Kernel, error) {
	return v.search(ctx, rows, previous, settledBudget)
}

// Carry is Tune for rows that are much like the previous kernel's. If that has settled, it is only rescaled to them.
func (v Variant) Carry(ctx context.Context, rows *Rows, previous *Kernel) (*Kernel, error) {
	return v.search(ctx, rows, previous, 1)
}

func (v Variant) search(ctx context.Context, rows *Rows, previous *Kernel, ifSettled int) (*Kernel, error) {
	if len(rows.Y) < 2 {
		return nil, errors.New("tuning needs at least two rows")
	}
	if !finite(rows.X) || !finite(rows.added) || !finite(rows.T) || !finite(rows.Y) {
		return nil, errors.New("the rows hold a value that is not finite")
	}
	warp := newWarp(rows.Y, v.Power)
	var basis Basis
	if v.Contrasts {
		basis = newBasis(rows)
	}
	e := newEvidence(v, basis, rows, warp.forwardAll(rows.Y))
	defer e.work.Return()
	at := &optimize.Location{X: make([]float64, e.size()), Gradient: make([]float64, e.size())}
	budget := coldBudget
	if previous != nil && len(previous.Theta) == e.size() {
		copy(at.X, previous.Theta)
		if budget = warmBudget; previous.Rows >= max(len(rows.Y), settledRows) {
			budget = ifSettled
		}
	}

	// Driving the search by hand keeps it on this goroutine and bounds its evaluations.
	search := optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: 15}, Linesearcher: &optimize.MoreThuente{CurvatureFactor: 0.9}}
	var best *Kernel
	least := math.Inf(1)
	for evaluation := range budget {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		at.F = e.evaluate(at.X, at.Gradient)
		if math.IsInf(at.F, 0) || !finite(at.Gradient) {
			break
		}
		if at.F < least {
			least, best = at.F, e.kernel(slices.Clone(at.X))
			best.Warp, best.Basis, best.Rows = warp, basis, len(rows.Y)
			best.Warp.Variance = e.looVariance * warp.Std * warp.Std
		}
		next := search.Iterate
		if evaluation == 0 {
			next = search.Init
		}
		op, err := next(at)
		for err == nil && op == optimize.MajorIteration {
			op, err = search.Iterate(at)
		}
		if err != nil {
			break // no further progress is possible
		}
	}
	if best == nil {
		return nil, errSingular
	}
	return best, nil
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
