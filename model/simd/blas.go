package simd

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
)

// AccelerateGonum makes gonum multiply matrices with these kernels, in the whole process.
// Call it once, before any goroutine uses gonum. Without it, fits are slower and round differently.
func AccelerateGonum() {
	if accelerated {
		blas64.Use(tiledBLAS{})
	}
}

// tiledBLAS is gonum's BLAS with the matrix-matrix routines on the tile kernel.
// Empty and malformed shapes are left to gonum.
type tiledBLAS struct{ gonum.Implementation }

func operand(t blas.Transpose, data []float64, stride int) view {
	if t == blas.NoTrans {
		return rowMajor(data, stride)
	}
	return rowMajor(data, stride).transposed()
}

func (g tiledBLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if min(m, n, k) < 1 || alpha == 0 {
		g.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	(&product{m: m, n: n, k: k, alpha: alpha, a: operand(tA, a, lda), b: operand(tB, b, ldb), beta: beta, c: rowMajor(c, ldc)}).run()
}

func (g tiledBLAS) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if min(n, k) < 1 || alpha == 0 {
		g.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	left := operand(tA, a, lda)
	(&product{m: n, n: n, k: k, alpha: alpha, a: left, b: left.transposed(), beta: beta, c: rowMajor(c, ldc), triangle: ul}).run()
}

// MulLower sets the n×cols dst to l·x, where l is the lower triangle of an n×n matrix. It overwrites part of the upper one.
func MulLower(dst, l, x []float64, n, cols int) {
	if !accelerated {
		copy(dst, x[:n*cols])
		gonum.Implementation{}.Dtrmm(blas.Left, blas.Lower, blas.NoTrans, blas.NonUnit, n, cols, 1, l, n, dst, cols)
		return
	}
	for i := range n {
		clear(l[i*n:][i+1 : min(i-i%tileRows+tileRows, n)])
	}
	(&product{m: n, n: cols, k: n, alpha: 1, a: rowMajor(l, n), half: blas.Lower, b: rowMajor(x, cols), c: rowMajor(dst, cols)}).run()
}
