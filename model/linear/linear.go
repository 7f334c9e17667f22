// Package linear fits multiple linear regression, with a ridge penalty.
package linear

import (
	"context"
	"encoding/gob"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("linear.Learner", Learner{})
	gob.RegisterName("linear", &Predictor{})
}

// LeastSquares is a Ridge that changes nothing, except to make exactly collinear columns solvable.
const LeastSquares = 1e-9

var errSingular = errors.New("the inputs are too collinear for so small a ridge")

// Learner minimises the mean squared error plus Ridge·|weights|², in standard units.
type Learner struct {
	// Ridge is the penalty. Zero means chosen by cross-validation.
	Ridge float64
}

// Predictor is a fitted regression.
type Predictor struct {
	Line
	Settings Learner
}

// Tuned implements model.Predictor.
func (p *Predictor) Tuned() model.Learner { return p.Settings }

// Fit implements model.Learner.
func (l Learner) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	return model.FitWhole(ctx, l, data)
}

// CrossFit implements model.CrossFitter.
func (l Learner) CrossFit(ctx context.Context, data model.Data, folds []model.Fold) (model.Predictor, []float64, error) {
	s, err := model.Standardise(ctx, data, l.Ridge)
	if err != nil {
		return nil, nil, err
	}
	line, ridge, heldOut, err := CrossFit(ctx, s, folds, solveRidge, model.Candidates(l.Ridge, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6))
	if err != nil {
		return nil, nil, err
	}
	return &Predictor{line, Learner{ridge}}, heldOut, nil
}

func solveRidge(x *mat.Dense, y, ridges []float64) [][]float64 {
	rows, cols := x.Dims()
	var gram mat.Dense
	gram.Mul(x.T(), x)
	xy, factor := Project(x, y), make([]float64, cols*cols)
	weights := make([][]float64, len(ridges))
	for i, ridge := range ridges {
		copy(factor, gram.RawMatrix().Data)
		for j := range cols {
			factor[j*cols+j] += ridge * float64(rows)
		}
		if simd.Cholesky(factor, cols) {
			weights[i] = slices.Clone(xy)
			simd.SolveCholesky(factor, weights[i])
		}
	}
	return weights
}
