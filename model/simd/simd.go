// Package simd holds the dense kernels that the learners spend their time in.
// Matrices are row-major.
package simd

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// Cholesky replaces the lower triangle of the n×n matrix a with its factor L,
// where a = L·Lᵀ. It reports whether a is positive definite.
func Cholesky(a []float64, n int) bool {
	return gonum.Implementation{}.Dpotrf(blas.Lower, n, a, max(n, 1))
}

// InvertCholesky replaces the factor left by Cholesky with the lower triangle
// of the inverse of the original matrix.
func InvertCholesky(a []float64, n int) {
	gonum.Implementation{}.Dpotri(blas.Lower, n, a, max(n, 1))
}

// Exp replaces each element with its exponential.
func Exp(x []float64) {
	for i, v := range x {
		x[i] = math.Exp(v)
	}
}

// Sqrt replaces each element with its square root.
func Sqrt(x []float64) {
	for i, v := range x {
		x[i] = math.Sqrt(v)
	}
}

// Dot returns the inner product of a and b[:len(a)].
func Dot(a, b []float64) float64 { return floats.Dot(a, b[:len(a)]) }

// Axpy adds alpha·x to y[:len(x)].
func Axpy(alpha float64, x, y []float64) { floats.AddScaled(y[:len(x)], alpha, x) }

// MulVec sets dst to a·x, where a is len(dst)×len(x).
func MulVec(dst, a, x []float64) {
	for i := range dst {
		dst[i] = Dot(x, a[i*len(x):])
	}
}
