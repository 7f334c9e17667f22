// Package svr fits ε-insensitive support vector regression with an RBF kernel.
package svr

import (
	"cmp"
	"context"
	"encoding/gob"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/rbf"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("svr.Learner", Learner{})
	gob.RegisterName("svr", &Predictor{})
}

const (
	defaultEpsilon = 0.1
	// tolerance is the optimality gap at which a fit stops, in standard
	// deviations of the target. A smaller one gave no better estimates.
	tolerance = 0.03
	// searchRows is the most rows that tuning looks at.
	searchRows = 400
)

// Learner holds the settings of ε-SVR, in standard units.
type Learner struct {
	// C is the price of an error beyond Epsilon. Zero means chosen by cross-validation.
	C float64
	// Gamma makes the kernel exp(-Gamma·distance²). Zero means chosen by cross-validation.
	Gamma float64
	// Epsilon is the error that costs nothing. Zero means 0.1.
	Epsilon float64
}

// Predictor is a fitted SVR.
type Predictor struct {
	rbf.Expansion
	Settings Learner
}

// Tuned implements model.Predictor.
func (p *Predictor) Tuned() model.Learner { return p.Settings }

// Fit implements model.Learner.
func (l Learner) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	return model.FitWhole(ctx, l, data)
}

// CrossFit implements model.CrossFitter. The folds share one kernel matrix,
// and their mean is one expansion, so it costs no more to evaluate than one fold.
func (l Learner) CrossFit(ctx context.Context, data model.Data, folds []model.Fold) (model.Predictor, []float64, error) {
	s, err := model.Standardise(ctx, data, l.C, l.Gamma, l.Epsilon)
	if err != nil {
		return nil, nil, err
	}
	l.Epsilon = cmp.Or(l.Epsilon, defaultEpsilon)
	n := len(s.Y)
	work := model.Borrow(n * n)
	defer work.Return()
	kernel := work.Values
	if l.C == 0 || l.Gamma == 0 {
		if l, err = l.tune(ctx, s.Thinned(searchRows), kernel); err != nil {
			return nil, nil, err
		}
	}
	rbf.Kernel(kernel, s.X, l.Gamma)
	type solution struct {
		beta []float64
		bias float64
	}
	solutions, heldOut, err := model.FitFolds(ctx, s, folds, func(f model.Fold) (solution, []float64, error) {
		smo := newSolver(kernel, s.Y, f.Train, l.Epsilon)
		bias, err := smo.solve(ctx, l.C, tolerance)
		return solution{smo.beta, bias}, smo.predict(f.Test, bias), err
	})
	if err != nil {
		return nil, nil, err
	}
	mean, share := solution{beta: make([]float64, n)}, 1/float64(len(folds))
	for _, fold := range solutions {
		simd.Axpy(share, fold.beta, mean.beta)
		mean.bias += share * fold.bias
	}
	return &Predictor{rbf.Expand(s, l.Gamma, mean.beta, mean.bias), l}, heldOut, nil
}

func (l Learner) tune(ctx context.Context, s model.Standard, space []float64) (best Learner, err error) {
	n, prices := len(s.Y), map[float64]float64{}
	kernel, grid := space[:n*n], []float64{1.0 / 64, 1.0 / 16, 1.0 / 4, 1}
	floats.Scale(1/rbf.Variance(s.X), grid)
	gamma, _, err := model.Descend(model.Candidates(l.Gamma, grid...), func(gamma float64) (loss float64, err error) {
		rbf.Kernel(kernel, s.X, gamma)
		prices[gamma], loss, err = l.tuneC(ctx, kernel, s.Y)
		return loss, err
	})
	return Learner{C: prices[gamma], Gamma: gamma, Epsilon: l.Epsilon}, err
}

// tuneC raises C, each fold going on from its last solution. The large values are the slowest to solve.
func (l Learner) tuneC(ctx context.Context, kernel, y []float64) (best, least float64, err error) {
	folds := model.Blocks(len(y))
	solvers := make([]*solver, len(folds))
	for f, fold := range folds {
		solvers[f] = newSolver(kernel, y, fold.Train, l.Epsilon)
	}
	return model.Descend(model.Candidates(l.C, 0.25, 1, 4, 16, 64), func(c float64) (float64, error) {
		losses, err := model.Parallel(ctx, len(folds), func(f int) (float64, error) {
			bias, err := solvers[f].solve(ctx, c, tolerance)
			return folds[f].SquaredError(solvers[f].predict(folds[f].Test, bias), y), err
		})
		return floats.Sum(losses), err
	})
}
