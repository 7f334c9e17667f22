package drift

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"softsensor/model/simd"
)

// covariance fills the lower triangle of the n×n matrix k with all but the time
// parts. If slopes is not nil, it gets what curve leaves. scaled is n×d work space.
func (c *Kernel) covariance(k, slopes []float64, rows *Rows, scaled []float64) {
	n := len(rows.T)
	gram(k, 0, rows, c.Distance, scaled)
	norms, scratch := make([]float64, n), make([]float64, n)
	var slope []float64
	for i, t := range rows.T {
		if norms[i] = k[i*n+i]; slopes != nil {
			slope = slopes[i*n:]
		}
		c.curve(k[i*n:i*n+i+1], norms, norms[i], rows.T, t, slope, scratch)
		k[i*n+i] += c.Noise
	}
	if c.Slope != nil {
		gram(k, 1, rows, c.Slope, scaled)
	}
}

// gram sets the lower triangle of k to keep·k + X·diag(weights)·Xᵀ.
func gram(k []float64, keep float64, rows *Rows, weights, scaled []float64) {
	n, d := len(rows.T), len(weights)
	roots := make([]float64, d)
	for j, w := range weights {
		roots[j] = math.Sqrt(w)
	}
	for i := range n {
		floats.MulTo(scaled[i*d:(i+1)*d], rows.Row(i), roots)
	}
	blas64.Syrk(blas.NoTrans, 1, blas64.General{Rows: n, Cols: d, Stride: d, Data: scaled},
		keep, blas64.Symmetric{N: n, Stride: n, Data: k, Uplo: blas.Lower})
}

// nugget is added to each squared distance. It outweighs rounding, and keeps the rough kernel's slope finite.
const nugget = 1e-4

// curve turns one point's weighted inner products with the rows into the curved and constant parts of their
// covariances, in place. Unless slope is nil, it gets their derivative by the squared distance, divided by -Curved/2.
func (c *Kernel) curve(products, norms []float64, norm float64, times []float64, t float64, slope, scratch []float64) {
	decay, rise := scratch[:len(products)], 1.0
	simd.Distances(products, decay, norms, times, norm+nugget, t, c.Ageing)
	simd.Exp(decay)
	if c.Rough {
		rise = 0
	}
	if slope != nil && c.Rough {
		floats.DivTo(slope[:len(products)], decay, products)
	} else {
		copy(slope, decay)
	}
	simd.Taper(products, decay, c.Curved, rise, level)
}

// addTime adds the time parts of the covariances of time t with the rows' times.
func (c *Kernel) addTime(k, times []float64, t float64, scratch []float64) {
	simd.Axpy(c.Fast, fading(scratch[:len(k)], times, t, c.FastTime), k)
	simd.Axpy(c.Slow, fading(scratch[:len(k)], times, t, slowTime), k)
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
