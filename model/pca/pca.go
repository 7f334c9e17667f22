// Package pca finds the principal components of standardised columns, measures
// how far a row lies from them, and fits learners on them.
package pca

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/simd"
)

const defaultShare = 0.95

// Settings say how many components to keep. At least one is kept.
type Settings struct {
	// Count is their number, or fewer if the data hold fewer. Zero leaves it to Share.
	Count int
	// Share is the part of the variance that they must explain. Zero means 0.95.
	Share float64
}

// Components is a fitted PCA. It is immutable, and its methods do not allocate.
type Components struct {
	Scaling model.Scaling
	// Loadings has one unit row for each component, largest variance first.
	Loadings []float64
	// Variances are those of the training rows' scores (over n, not n-1).
	Variances []float64
}

// Fit finds the components of x's columns.
func Fit(ctx context.Context, x *mat.Dense, settings Settings) (*Components, error) {
	data := model.Data{X: x}
	if x != nil {
		data.Y = make([]float64, x.RawMatrix().Rows)
	}
	s, err := model.Standardise(ctx, data, float64(settings.Count), settings.Share)
	if err != nil {
		return nil, err
	}
	rows, cols := s.X.Dims()
	var covariance mat.SymDense
	covariance.SymOuterK(1/float64(rows), s.X.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return nil, errors.New("the principal components did not converge")
	}
	variances, vectors := eigen.Values(nil), new(mat.Dense)
	eigen.VectorsTo(vectors)
	slices.Reverse(variances)
	c := &Components{Scaling: s.Scaling, Variances: variances[:settings.keep(variances)]}
	for k := range c.Variances {
		c.Loadings = append(c.Loadings, mat.Col(nil, cols-1-k, vectors)...)
	}
	c.Variances[0] = max(c.Variances[0], negligible) // all columns may be constant
	return c, nil
}

// negligible is a variance that rounding error can explain.
const negligible = 1e-10

func (s Settings) keep(variances []float64) int {
	if s.Share == 0 {
		s.Share = defaultShare
	}
	count, missing := 1, s.Share*floats.Sum(variances)-variances[0]
	for count < len(variances) && variances[count] > negligible && (count < s.Count || s.Count == 0 && missing > 0) {
		missing -= variances[count]
		count++
	}
	return count
}

// Scores writes x's coordinate on each component to dst.
func (c *Components) Scores(dst, x []float64) {
	z := model.Borrow(len(x))
	defer z.Return()
	c.Scaling.Inputs(z.Values, x)
	simd.MulVec(dst[:len(c.Variances)], c.Loadings, z.Values)
}

// Distance returns Hotelling's T², which is x's squared distance from the mean
// along the components in standard deviations, and the residual (Q, or SPE),
// its squared distance from their span. Columns that were constant count in neither.
//
// Unless nil, t2Parts and residualParts receive each column's contribution.
// These are never negative, and they sum to the totals.
func (c *Components) Distance(x, t2Parts, residualParts []float64) (t2, residual float64) {
	cols := len(x)
	scratch := model.Borrow(2*cols + len(c.Variances))
	defer scratch.Return()
	rest, whitened, scores := scratch.Values[:cols], scratch.Values[cols:2*cols], scratch.Values[2*cols:]
	c.Scaling.Inputs(rest, x)
	simd.MulVec(scores, c.Loadings, rest)
	clear(whitened)
	for k, score := range scores {
		loading := c.Loadings[k*cols:][:cols]
		simd.Axpy(-score, loading, rest)
		simd.Axpy(score/math.Sqrt(c.Variances[k]), loading, whitened)
	}
	return squares(t2Parts, whitened), squares(residualParts, rest)
}

func squares(parts, x []float64) float64 {
	for j := range parts {
		parts[j] = x[j] * x[j]
	}
	return simd.Dot(x, x)
}
