// Package svr fits ε-insensitive support vector regression with an RBF kernel.
package svr

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"

	"softsensor/model"
	"softsensor/model/rbf"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("svr.Learner", Learner{})
	gob.RegisterName("svr", &Predictor{})
}

var (
	defaultEpsilon = 0.1
	// Optimality gaps, in standard deviations of the target.
	fitTolerance    = 1e-2
	searchTolerance = 5e-2
	maxStepsPerRow  = 1000
	searchRows      = 400
	Gammas          = []float64{0.03, 0.2, 1}
	Cs              = []float64{0.3, 3, 30}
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
	kernel := make([]float64, n*n)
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
		bias, gap, err := smo.solve(ctx, l.C, fitTolerance)
		if gap >= fitTolerance {
			err = fmt.Errorf("the SVR did not converge with C = %g: its optimality gap is %.2g", l.C, gap)
		}
		return solution{smo.beta, bias}, smo.predict(f.Test, s.Y, bias), err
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

// tune searches a grid. Each fold climbs through the values of C from its last solution.
func (l Learner) tune(ctx context.Context, s model.Standard, space []float64) (Learner, error) {
	n, unit := len(s.Y), 1/rbf.Variance(s.X)
	kernel, prices := space[:n*n], model.Candidates(l.C, Cs...)
	var gs []float64
	for _, g := range Gammas {
		gs = append(gs, g*unit)
	}
	gammas := model.Candidates(l.Gamma, gs...)
	var errs []float64
	for _, gamma := range gammas {
		rbf.Kernel(kernel, s.X, gamma)
		byPrice, err := model.Validate(ctx, n, func(f model.Fold) ([]float64, error) {
			smo, errs := newSolver(kernel, s.Y, f.Train, l.Epsilon), make([]float64, len(prices))
			for i, c := range prices {
				bias, _, err := smo.solve(ctx, c, searchTolerance)
				if err != nil {
					return nil, err
				}
				errs[i] = f.SquaredError(smo.predict(f.Test, s.Y, bias), s.Y)
			}
			return errs, nil
		})
		if err != nil {
			return l, err
		}
		errs = append(errs, byPrice...)
	}
	best, err := model.Least(errs)
	l.Gamma, l.C = gammas[best/len(prices)], prices[best%len(prices)]
	return l, err
}
