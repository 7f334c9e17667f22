package simd

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"
)

// panelCols is how many columns are factorised or inverted at a time. Only the
// small block on the diagonal is left to scalar code.
const panelCols = tileCols

// panel is the scratch space for one group of columns.
type panel struct {
	inverse [panelCols * panelCols]float64 // of the diagonal block
	below   []float64
}

var panels = sync.Pool{New: func() any { return new(panel) }}

func getPanel(n int) *panel {
	p := panels.Get().(*panel)
	p.below = slices.Grow(p.below[:0], n*panelCols)[:n*panelCols]
	return p
}

// Cholesky replaces the lower triangle of the n×n matrix a with its factor L,
// where a = L·Lᵀ. It reports whether a is finite and positive definite. The
// upper triangle is neither read nor written.
func Cholesky(a []float64, n int) bool {
	if !accelerated {
		ok := gonum.Implementation{}.Dpotrf(blas.Lower, n, a, max(n, 1))
		for i := 0; ok && i < n; i++ {
			ok = usablePivot(a[i*n+i])
		}
		return ok
	}
	p := getPanel(n)
	defer panels.Put(p)
	l, inverse, below := rowMajor(a, n), rowMajor(p.inverse[:], panelCols), rowMajor(p.below, panelCols)
	for j := 0; j < n; j += panelCols {
		width, done, corner := min(panelCols, n-j), l.from(j, 0), l.from(j, j)
		if j > 0 {
			(&product{m: n - j, n: width, k: j, alpha: -1, a: done, b: done.transposed(), beta: 1, c: corner, triangle: blas.Lower}).run()
		}
		if !factoriseBlock(corner, width) {
			return false
		}
		if rest := n - j - width; rest > 0 {
			p.invertBlock(corner, width)
			gather(p.below, panelCols, corner.from(width, 0), rest, width)
			(&product{m: rest, n: width, k: width, alpha: 1, a: below, b: inverse.transposed(), c: corner.from(width, 0)}).run()
		}
	}
	return true
}

// InvertCholesky replaces the factor left by Cholesky with the lower triangle
// of the inverse of the original matrix. It overwrites part of the upper triangle.
func InvertCholesky(a []float64, n int) {
	if !accelerated {
		gonum.Implementation{}.Dpotri(blas.Lower, n, a, max(n, 1))
		return
	}
	p := getPanel(n)
	defer panels.Put(p)
	p.invertTriangle(rowMajor(a, n), n)
	p.squareTriangle(rowMajor(a, n), n)
}

// InverseDiagonal returns the diagonal of what InvertCholesky would leave, in half the time. It overwrites the factor.
func InverseDiagonal(a []float64, n int) []float64 {
	if accelerated {
		p := getPanel(n)
		p.invertTriangle(rowMajor(a, n), n)
		panels.Put(p)
	} else {
		gonum.Implementation{}.Dtrtri(blas.Lower, blas.NonUnit, n, a, max(n, 1))
	}
	diagonal := make([]float64, n)
	for i := range n {
		for j, v := range a[i*n:][:i+1] {
			diagonal[j] += v * v
		}
	}
	return diagonal
}

// invertTriangle replaces the lower triangle l with its inverse, last columns first. It leaves zeros above the diagonal of each panel.
func (p *panel) invertTriangle(l view, n int) {
	inverse, scratch := rowMajor(p.inverse[:], panelCols), rowMajor(p.below, panelCols)
	for j := (n - 1) &^ (panelCols - 1); j >= 0; j -= panelCols {
		width, corner := min(panelCols, n-j), l.from(j, j)
		p.invertBlock(corner, width)
		for i := range width {
			copy(corner.from(i, 0).data[:width], p.inverse[i*panelCols:])
		}
		if rest := n - j - width; rest > 0 {
			below := corner.from(width, 0)
			(&product{m: rest, n: width, k: rest, alpha: 1, a: corner.from(width, width), half: blas.Lower, b: below, c: scratch}).run()
			(&product{m: rest, n: width, k: width, alpha: -1, a: scratch, b: inverse, c: below}).run()
		}
	}
}

// squareTriangle replaces what invertTriangle left with the lower triangle of lᵀ·l, first columns first.
func (p *panel) squareTriangle(l view, n int) {
	columns := rowMajor(p.below, panelCols)
	for j := 0; j < n; j += panelCols {
		width, corner := min(panelCols, n-j), l.from(j, j)
		gather(p.below, panelCols, corner, n-j, width)
		(&product{m: width, n: width, k: n - j, alpha: 1, a: columns.transposed(), b: columns, c: corner, triangle: blas.Lower}).run()
		if rest := n - j - width; rest > 0 {
			(&product{m: rest, n: width, k: rest, alpha: 1, a: corner.from(width, width).transposed(), half: blas.Upper, b: columns.from(width, 0), c: corner.from(width, 0)}).run()
		}
	}
}

// SolveCholesky replaces b with a⁻¹·b, given the len(b)×len(b) factor of a left by Cholesky.
func SolveCholesky(l, b []float64) {
	n := len(b)
	for i := range b {
		b[i] = (b[i] - Dot(b[:i], l[i*n:])) / l[i*n+i]
	}
	for i := n - 1; i >= 0; i-- {
		b[i] /= l[i*n+i]
		Axpy(-b[i], l[i*n:][:i], b)
	}
}

func usablePivot(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

func factoriseBlock(a view, size int) bool {
	for j := range size {
		row := a.data[j*a.down:][:j+1]
		pivot := row[j]
		for _, v := range row[:j] {
			pivot -= v * v
		}
		if !usablePivot(pivot) {
			return false
		}
		row[j] = math.Sqrt(pivot)
		scale := 1 / row[j]
		for i := j + 1; i < size; i++ {
			other := a.data[i*a.down:][:j+1]
			sum := other[j]
			for k, v := range row[:j] {
				sum -= v * other[k]
			}
			other[j] = sum * scale
		}
	}
	return true
}

// invertBlock sets p.inverse to the inverse of the lower triangle of l.
func (p *panel) invertBlock(l view, size int) {
	clear(p.inverse[:])
	for i := range size {
		row, scale := p.inverse[i*panelCols:][:panelCols], 1/l.at(i, i)
		for k := range i {
			axpy(-scale*l.at(i, k), p.inverse[k*panelCols:][:panelCols], row)
		}
		row[i] = scale
	}
}
