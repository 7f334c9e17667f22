// Package pls fits partial least squares regression of one target.
package pls

import (
	"context"
	"encoding/gob"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/linear"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("pls.Learner", Learner{})
	gob.RegisterName("pls", &Predictor{})
}

// Learner holds the settings of PLS.
type Learner struct {
	// Components is the number of latent variables; a fit uses fewer if the
	// data hold fewer. Zero means chosen by cross-validation.
	Components int
}

// Predictor is a fitted PLS model.
type Predictor struct {
	linear.Line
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
	s, err := model.Standardise(ctx, data, float64(l.Components))
	if err != nil {
		return nil, nil, err
	}
	counts := model.Candidates(float64(l.Components), 1, 2, 3, 4, 5, 6, 8, 10, 12, 16)
	line, count, heldOut, err := linear.CrossFit(ctx, s, folds, solve, counts)
	if err != nil {
		return nil, nil, err
	}
	return &Predictor{line, Learner{int(count)}}, heldOut, nil
}

// solve returns the weights for each of the ascending component counts. It is
// the first improved kernel algorithm of Dayal and MacGregor (1997), which
// deflates xᵀ·y and leaves x alone.
func solve(x *mat.Dense, y, counts []float64) [][]float64 {
	rows, cols := x.Dims()
	covariance := linear.Project(x, y)
	exhausted := 1e-20 * simd.Dot(covariance, covariance)
	weights, scores := make([]float64, cols), make([]float64, rows)
	var directions, loadings, results [][]float64
	for _, count := range counts {
		for len(directions) < min(int(count), rows-1, cols) && simd.Dot(covariance, covariance) > exhausted {
			direction := slices.Clone(covariance)
			for i, loading := range loadings {
				simd.Axpy(-simd.Dot(loading, covariance), directions[i], direction)
			}
			simd.MulVec(scores, x.RawMatrix().Data, direction)
			variance := simd.Dot(scores, scores)
			if variance <= 1e-14*simd.Dot(direction, direction) { // only rounding error is left
				break
			}
			loading, explained := linear.Project(x, scores), simd.Dot(covariance, direction)
			floats.Scale(1/variance, loading)
			simd.Axpy(explained/variance, direction, weights)
			simd.Axpy(-explained, loading, covariance)
			directions, loadings = append(directions, direction), append(loadings, loading)
		}
		results = append(results, slices.Clone(weights))
	}
	return results
}
