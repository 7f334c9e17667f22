package simd

import (
	"sync"

	"gonum.org/v1/gonum/blas"
)

// The kernel computes one tile of the product. It reads the left factor where
// it lies, and the right one from a packed block that stays in the L2 cache.
const (
	tileRows   = 8
	tileCols   = 16
	blockDepth = 192
	blockCols  = 16 * tileCols
)

// view is a matrix whose element (i, j) is data[i*down+j*across].
type view struct {
	data         []float64
	down, across int
}

func rowMajor(data []float64, stride int) view { return view{data, stride, 1} }

func (v view) from(i, j int) view  { return view{v.data[i*v.down+j*v.across:], v.down, v.across} }
func (v view) at(i, j int) float64 { return v.data[i*v.down+j*v.across] }
func (v view) transposed() view    { return view{v.data, v.across, v.down} }

// mustHold panics unless v has room for rows×cols. The assembly checks no bounds.
func (v view) mustHold(rows, cols int) {
	if v.down < 1 || v.across < 1 || (rows-1)*v.down+(cols-1)*v.across >= len(v.data) {
		panic("simd: matrix is smaller than its shape")
	}
}

// product stands for c = alpha·a·b + beta·c, with a m×k, b k×n and c row-major.
type product struct {
	m, n, k     int
	alpha, beta float64
	a, b, c     view
	// triangle, if Lower or Upper, is the only part of c that is read or written.
	triangle blas.Uplo
	// half, if Lower or Upper, says that a is square and zero outside that triangle.
	// Those zeros are read only within the tiles on its diagonal.
	half blas.Uplo
}

type workspace struct {
	packed [blockDepth * blockCols]float64
	left   [tileRows * blockDepth]float64
	edge   [tileRows * tileCols]float64
	// strips are the current block of b, tileCols columns each.
	strips [blockCols / tileCols]view
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// run needs m, n and k to be positive.
func (p *product) run() {
	p.a.mustHold(p.m, p.k)
	p.b.mustHold(p.k, p.n)
	p.c.mustHold(p.m, p.n)
	w := workspaces.Get().(*workspace)
	for j := 0; j < p.n; j += blockCols {
		for k := 0; k < p.k; k += blockDepth {
			end := min(k+blockDepth, p.k)
			w.pack(p.b.from(k, j), end-k, min(blockCols, p.n-j), p.m)
			for i := 0; i < p.m; i += tileRows {
				first, last := p.terms(i)
				if from, to := max(first, k), min(last, end); from == first && from < to {
					p.sweep(w, i, j, from, to, p.beta)
				} else if from < to {
					p.sweep(w, i, j, from, to, 1)
				}
			}
		}
	}
	clear(w.strips[:]) // the pool must not keep the caller's matrix alive
	workspaces.Put(w)
}

// pack cuts a depth×cols block of b into strips, for a product of the given rows.
func (w *workspace) pack(b view, depth, cols, rows int) {
	inPlace := b.across == 1 && (rows <= 2*tileRows || b.down <= 2*tileCols)
	for j := 0; j < cols; j += tileCols {
		src, width := b.from(0, j), min(tileCols, cols-j)
		if inPlace && width == tileCols {
			w.strips[j/tileCols] = src
			continue
		}
		strip := w.packed[j*depth:][:tileCols*depth]
		if width < tileCols {
			clear(strip)
		}
		gather(strip, tileCols, src, depth, width)
		w.strips[j/tileCols] = rowMajor(strip, tileCols)
	}
}

// gather copies rows×cols of src, which is row-major or column-major, to the row-major dst.
func gather(dst []float64, stride int, src view, rows, cols int) {
	if src.across == 1 {
		for i := range rows {
			copy(dst[i*stride:][:cols], src.data[i*src.down:])
		}
		return
	}
	column := func(j int) []float64 { return src.data[j*src.across:][:rows] }
	j := 0
	for ; j+4 <= cols; j += 4 {
		c0, c1, c2, c3 := column(j), column(j+1), column(j+2), column(j+3)
		for i, v := range c0 {
			out := (*[4]float64)(dst[i*stride+j:])
			out[0], out[1], out[2], out[3] = v, c1[i], c2[i], c3[i]
		}
	}
	for ; j < cols; j++ {
		for i, v := range column(j) {
			dst[i*stride+j] = v
		}
	}
}

// terms returns the range of a's columns that count for the row of tiles that starts at row i.
func (p *product) terms(i int) (from, to int) {
	switch p.half {
	case blas.Lower:
		return 0, i + tileRows
	case blas.Upper:
		return i, p.k
	default:
		return 0, p.k
	}
}

// sweep adds the terms k to end of the product to beta times the row of tiles that starts at (i, first).
func (p *product) sweep(w *workspace, i, first, k, end int, beta float64) {
	a, rows, depth := p.a.from(i, k), min(tileRows, p.m-i), end-k
	if rows < tileRows {
		gather(w.left[:], depth, a, rows, depth)
		clear(w.left[rows*depth : tileRows*depth])
		a = rowMajor(w.left[:], depth)
	}
	topFrom, topTo := p.columns(i)
	bottomFrom, bottomTo := p.columns(i + rows - 1)
	for j := max(first, topFrom&^(tileCols-1)); j < min(first+blockCols, bottomTo); j += tileCols {
		b := w.strips[(j-first)/tileCols].from(k%blockDepth, 0)
		if rows == tileRows && bottomFrom <= j && j+tileCols <= topTo {
			tile(depth, p.alpha, a, b, beta, p.c.from(i, j))
			continue
		}
		tile(depth, p.alpha, a, b, 0, rowMajor(w.edge[:], tileCols))
		for r := range rows {
			from, to := p.columns(i + r)
			if from, to = max(from, j), min(to, j+tileCols); from < to {
				merge(p.c.data[(i+r)*p.c.down+from:][:to-from], w.edge[r*tileCols+from-j:], beta)
			}
		}
	}
}

// columns returns the range of c's row i that the product covers.
func (p *product) columns(i int) (from, to int) {
	switch p.triangle {
	case blas.Lower:
		return 0, min(i+1, p.n)
	case blas.Upper:
		return i, p.n
	default:
		return 0, p.n
	}
}

func merge(dst, src []float64, beta float64) {
	if beta == 0 {
		copy(dst, src)
		return
	}
	for i, v := range src[:len(dst)] {
		dst[i] = beta*dst[i] + v
	}
}
