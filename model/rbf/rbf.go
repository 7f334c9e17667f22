// Package rbf holds what the kernel learners share: the radial basis function
// exp(-gamma·|a-b|²), and weighted sums of it.
package rbf

import (
	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/simd"
)

// Kernel overwrites the n×n dst with the kernel between each pair of x's n rows.
func Kernel(dst []float64, x *mat.Dense, gamma float64) {
	n, _ := x.Dims()
	mat.NewDense(n, n, dst).Mul(x, x.T())
	norms := make([]float64, n)
	for i := range norms {
		norms[i] = dst[i*n+i]
	}
	for i, norm := range norms {
		fromProducts(dst[i*n:][:n], norms, norm, gamma)
	}
}

// fromProducts turns the inner products of one point with others into kernel values.
func fromProducts(products, norms []float64, norm, gamma float64) {
	for j, other := range norms[:len(products)] {
		products[j] = gamma * (2*products[j] - (norm + other))
	}
	simd.Exp(products)
}

// Variance returns the total variance of x's centred columns, or 1 if they are
// constant. It is half the mean squared distance between rows, and so sets the scale of gamma.
func Variance(x *mat.Dense) float64 {
	raw := x.RawMatrix()
	if squares := simd.Dot(raw.Data, raw.Data); squares > 0 {
		return squares / float64(raw.Rows)
	}
	return 1
}

// Expansion is the function Bias + Σ Weights[i]·kernel(x, centre i), in standard units.
type Expansion struct {
	Scaling     model.Scaling
	Gamma, Bias float64
	// Centres has a row for each weight, and Norms has its squared length.
	Centres, Norms, Weights []float64
}

// Expand keeps the rows of s whose weight is not zero.
func Expand(s model.Standard, gamma float64, weights []float64, bias float64) Expansion {
	e := Expansion{Scaling: s.Scaling, Gamma: gamma, Bias: bias}
	var kept []int
	for i, weight := range weights {
		if weight != 0 {
			row := s.X.RawRowView(i)
			kept, e.Norms, e.Weights = append(kept, i), append(e.Norms, simd.Dot(row, row)), append(e.Weights, weight)
		}
	}
	if len(kept) > 0 {
		e.Centres = s.Rows(kept).X.RawMatrix().Data
	}
	return e
}

// Predict evaluates the expansion, in the caller's units.
func (e *Expansion) Predict(x []float64) float64 {
	scratch := model.Borrow(len(x) + len(e.Weights))
	defer scratch.Return()
	z, kernel := scratch.Values[:len(x)], scratch.Values[len(x):]
	e.Scaling.Inputs(z, x)
	simd.MulVec(kernel, e.Centres, z)
	fromProducts(kernel, e.Norms, simd.Dot(z, z), e.Gamma)
	return e.Scaling.Target(e.Bias + simd.Dot(kernel, e.Weights))
}
