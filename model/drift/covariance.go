package drift

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"softsensor/model/simd"
)

// covariance fills the lower triangle of the n×n matrix k for the rows. If
// parts is not nil, its lower triangle gets the curved part's exp(-r).
func (c *Kernel) covariance(k, parts []float64, rows *Rows, scaled []float64) {
	n := len(rows.T)
	r, e := make([]float64, n), make([]float64, n)
	if c.Distance != nil {
		gram(k, 0, rows, c.Distance, scaled)
		norms := make([]float64, n)
		for i := range n {
			norms[i] = k[i*n+i]
		}
		for i := range n {
			row := k[i*n : i*n+i+1]
			if parts != nil {
				e = parts[i*n:]
			}
			c.matern(row, norms, norms[i], e[:i+1])
		}
	} else {
		clear(k)
	}
	if c.Slope != nil {
		gram(k, 1, rows, c.Slope, scaled)
	}
	for i := range n {
		row := k[i*n : i*n+i+1]
		c.addTime(row, rows.T, rows.T[i], r)
		row[i] += c.Noise
	}
}

// gram sets the lower triangle of k to keep·k + X·diag(weights)·Xᵀ.
func gram(k []float64, keep float64, rows *Rows, weights, scaled []float64) {
	n, d := len(rows.T), len(weights)
	roots := append([]float64(nil), weights...)
	simd.Sqrt(roots)
	for i := range n {
		out := scaled[i*d : (i+1)*d]
		for j, x := range rows.Row(i) {
			out[j] = x * roots[j]
		}
	}
	blas64.Syrk(blas.NoTrans, 1, blas64.General{Rows: n, Cols: d, Stride: d, Data: scaled},
		keep, blas64.Symmetric{N: n, Stride: n, Data: k, Uplo: blas.Lower})
}

// matern turns weighted inner products with one point into covariances, in
// place, and leaves exp(-r) in decay.
func (c *Kernel) matern(products, norms []float64, norm float64, decay []float64) {
	norms, decay = norms[:len(products)], decay[:len(products)]
	for j, p := range products {
		// Rounding can leave a tiny negative square.
		products[j] = math.Abs(norm + norms[j] - 2*p)
	}
	simd.Sqrt(products)
	for j, r := range products {
		decay[j] = -r
	}
	simd.Exp(decay)
	amplitude := c.Curved
	for j, r := range products {
		products[j] = amplitude * (1 + r) * decay[j]
	}
}

// addTime adds the covariances that depend on time alone.
func (c *Kernel) addTime(k, times []float64, t float64, scratch []float64) {
	scratch = scratch[:len(k)]
	simd.Axpy(c.Fast, fading(scratch, times, t, c.FastTime), k)
	fading(scratch, times, t, slowTime)
	slow := c.Slow
	for j, e := range scratch {
		k[j] += slow*e + level
	}
}

// fading sets dst to exp(-|t - times| / memory).
func fading(dst, times []float64, t, memory float64) []float64 {
	rate := -1 / memory
	for j, other := range times[:len(dst)] {
		dst[j] = math.Abs(t-other) * rate
	}
	simd.Exp(dst)
	return dst
}
