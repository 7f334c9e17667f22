package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/simd"
)

// blockRows is the longest run of rows whose likelihood is taken jointly. Treating
// the runs as independent makes tuning linear in the rows, for 0.2% more error.
const blockRows = 300

// evidence is the negative log posterior of a variant's parameters.
type evidence struct {
	layout
	blocks []block
	work   *model.Scratch
	// Work space for a block: two n×n matrices, a packed triangle and one n×d.
	k, slopes, fast, scaled []float64
	// looVariance is the mean leave-one-out variance at the last evaluation.
	looVariance float64
}

// block is a run of rows, with a warped target.
type block struct {
	*Rows
	// apart and slow are lower triangles, packed: the time between rows, and the slow part's correlation.
	apart, slow []float64
}

func packedRow(m []float64, i int) []float64 { return m[i*(i+1)/2:][:i+1] }

// newEvidence borrows its work space, which the caller returns.
func newEvidence(v Variant, basis Basis, rows *Rows, y []float64) *evidence {
	count := (len(y) + blockRows - 1) / blockRows
	n := (len(y) + count - 1) / count
	triangle := n * (n + 1) / 2
	e := &evidence{layout: newLayout(v, rows.Columns), work: model.Borrow(2*n*n + (1+2*count)*triangle + n*len(rows.Columns))}
	free := e.work.Values
	take := func(size int) (part []float64) {
		part, free = free[:size:size], free[size:]
		return part
	}
	e.k, e.slopes, e.fast, e.scaled = take(n*n), take(n*n), take(triangle), take(n*len(rows.Columns))
	for i := range count {
		b := block{Rows: basis.view(rows, i*len(y)/count, (i+1)*len(y)/count, y), apart: take(triangle)[:0]}
		for i, t := range b.T {
			for _, earlier := range b.T[:i+1] {
				b.apart = append(b.apart, math.Abs(t-earlier))
			}
		}
		b.slow = b.fading(take(triangle), slowTime)
		e.blocks = append(e.blocks, b)
	}
	return e
}

func (b block) fading(dst []float64, memory float64) []float64 {
	dst = floats.ScaleTo(dst[:len(b.apart)], -1/memory, b.apart)
	simd.Exp(dst)
	return dst
}

// evaluate returns the objective at theta and fills grad, or returns +Inf.
func (e *evidence) evaluate(theta, grad []float64) (value float64) {
	c, part := e.kernel(theta), make([]float64, len(grad))
	clear(grad)
	e.looVariance = 0
	for _, b := range e.blocks {
		clear(part)
		value += e.likelihood(b, c, part)
		floats.Add(grad, part)
	}
	return value + addPrior(theta, grad)
}

// likelihood returns the block's negative log likelihood, or +Inf, and sets its gradient by
// each logarithm. With W = K⁻¹ - ααᵀ, the derivative by any parameter is ½ Σ W∘∂K.
func (e *evidence) likelihood(b block, c *Kernel, grad []float64) float64 {
	n := len(b.Y)
	w := e.k[:n*n]
	row := func(i int) []float64 { return w[i*n : i*n+i+1] }
	c.covariance(w, e.slopes, b.Rows, e.scaled)
	fast := b.fading(e.fast, c.FastTime)
	for i := range n {
		simd.Axpy(c.Fast, packedRow(fast, i), row(i))
		simd.Axpy(c.Slow, packedRow(b.slow, i), row(i))
	}
	if !simd.Cholesky(w, n) {
		return math.Inf(1)
	}
	alpha := slices.Clone(b.Y)
	simd.SolveCholesky(w, alpha)
	fit := simd.Dot(alpha, b.Y) / 2
	value := fit
	for i := range n {
		value += math.Log(w[i*n+i])
	}
	simd.InvertCholesky(w, n)

	// Sums over the lower triangle with half the diagonal are half the sums over the whole.
	var halfTrace, halfTotal float64
	for i := range n {
		e.looVariance += 1 / w[i*n+i] / float64(n*len(e.blocks))
		simd.Axpy(-alpha[i], alpha[:i+1], row(i))
		half := w[i*n+i] / 2
		halfTrace, halfTotal = halfTrace+half, halfTotal+floats.Sum(row(i))-half
		correlation := packedRow(fast, i)
		grad[pSlow] += c.Slow * (simd.Dot(row(i), packedRow(b.slow, i)) - half)
		grad[pFast] += c.Fast * (simd.Dot(row(i), correlation) - half)
		floats.Mul(correlation, packedRow(b.apart, i))
		grad[pFastTime] += c.Fast / c.FastTime * simd.Dot(row(i), correlation)
		w[i*n+i] = half
	}
	grad[pNoise] = halfTrace * (c.Noise - noiseFloor)
	curved, linear := e.split(grad)
	if c.Slope != nil {
		grad[pSlope] = e.spread(e.variant.Linear, e.quadratics(b, w, c.Slope, 1), linear)
	}
	grad[pAgeing] = -c.Curved * c.Ageing / 2 * e.laplacian(b)
	grad[pDistance] = e.spread(e.variant.Curved, e.quadratics(b, e.slopes, c.Distance, c.Curved), curved)
	// Σ W∘K = n - yᵀα, so the curved part's share is what the others leave.
	grad[pCurved] = float64(n)/2 - fit - grad[pSlope] - grad[pFast] - grad[pSlow] - c.Noise*halfTrace - level*halfTotal
	return value
}

// laplacian replaces the slopes with the negative graph Laplacian of G = W∘slopes, its diagonal halved,
// whose quadratic forms give the gradients by the distance weights. It returns
// the sum over pairs of G times their squared distance in time.
func (e *evidence) laplacian(b block) (overTime float64) {
	n := len(b.Y)
	sums := make([]float64, n)
	for i := range n {
		g, apart, earlier := e.slopes[i*n:][:i], packedRow(b.apart, i)[:i], sums[:i]
		sum := 0.0
		for j, w := range e.k[i*n:][:i] {
			v := g[j] * w
			g[j], earlier[j], sum, overTime = v, earlier[j]+v, sum+v, overTime+v*apart[j]*apart[j]
		}
		sums[i] = sum
	}
	for i, sum := range sums {
		e.slopes[i*n+i] = -sum / 2
	}
	return overTime
}

// quadratics returns scale·weight·xᵀMx/2 for each feature column x, given M's lower triangle with its diagonal halved.
func (e *evidence) quadratics(b block, m, weights []float64, scale float64) []float64 {
	n, d := len(b.Y), len(weights)
	simd.MulLower(e.scaled, m, b.X, n, d)
	out := make([]float64, d)
	for i := range n {
		product := e.scaled[i*d:][:d]
		for j, x := range b.Row(i)[:d] {
			out[j] += x * product[j]
		}
	}
	floats.Mul(out, weights)
	floats.Scale(scale, out)
	return out
}
