package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/simd"
)

// Process is a kernel conditioned on rows. It is not safe for concurrent use.
type Process struct {
	kernel *Kernel
	rows   *Rows
	// factor is that of the covariance, or nil after Shed. Its first so many rows were made at once.
	factor      factor
	conditioned int
	// innovation is L⁻¹y, and alpha the covariance's inverse times y.
	innovation, alpha []float64
	// norms holds each row's weighted squared length.
	norms []float64
	// The linear and time parts collapse to these sums over alpha.
	// The time parts are as at the latest row.
	slope                []float64
	fast, slow, latest   float64
	ceiling              float64
	weighted, k, scratch []float64
}

// Condition returns the process that has seen the rows. It keeps them, to follow their growth.
func (c *Kernel) Condition(rows *Rows) (*Process, error) { return c.condition(rows, len(rows.Y)) }

// condition is Condition on the first n rows.
func (c *Kernel) condition(rows *Rows, n int) (*Process, error) {
	d := len(rows.Columns)
	work := model.Borrow(n * (n + d))
	defer work.Return()
	k := work.Values[:n*n]
	c.covariance(k, nil, c.Basis.view(rows, 0, n, rows.Y), work.Values[n*n:])
	scratch := make([]float64, n)
	for i, t := range rows.T[:n] {
		c.addTime(k[i*n:i*n+i+1], rows.T, t, scratch)
		k[i*n+i] += jitter(k[i*n+i], c.Noise)
	}
	if !simd.Cholesky(k, n) {
		return nil, errSingular
	}
	p := &Process{kernel: c, rows: rows, conditioned: n, innovation: c.Warp.forwardAll(rows.Y[:n]), ceiling: c.Warp.Ceiling,
		slope: make([]float64, d), weighted: make([]float64, d)}
	for i := range n {
		p.factor.extend(k[i*n : i*n+i+1])
		p.note(i)
	}
	p.factor.solveFrom(0, p.innovation)
	return p, nil
}

// note does the bookkeeping for row i.
func (p *Process) note(i int) {
	x := p.rows.Row(i)
	p.norms = append(p.norms, simd.Dot(p.weigh(x, p.kernel.Distance), x))
	p.k, p.scratch = append(p.k, 0), append(p.scratch, 0)
	p.ceiling = max(p.ceiling, p.kernel.Warp.forward(p.rows.Y[i]))
}

// weigh returns the vector whose plain inner product with a row is the weighted product of x and that row.
func (p *Process) weigh(x []float64, weights []float64) []float64 {
	p.kernel.Basis.apply(p.weighted, x)
	floats.Mul(p.weighted, weights)
	p.kernel.Basis.transpose(p.weighted)
	return p.weighted
}

// curved turns k, the rows' products with x as weighed by distance, into the curved part's covariances.
func (p *Process) curved(x []float64, t float64) []float64 {
	p.kernel.curve(p.k, p.norms, simd.Dot(p.weighted, x), p.rows.T, t, nil, p.scratch)
	return p.k
}

// Absorb takes in the rows appended since the last call, by extending the factor.
func (p *Process) Absorb() { p.absorb(len(p.rows.Y)) }

func (p *Process) absorb(n int) {
	c := p.kernel
	for i := len(p.innovation); i < n; i++ {
		p.refactor()
		p.note(i)
		x, l := p.rows.Row(i), make([]float64, i+1)
		if c.Slope != nil {
			p.rows.products(l, p.weigh(x, c.Slope))
		}
		p.rows.products(p.k, p.weigh(x, c.Distance))
		simd.Axpy(1, p.curved(x, p.rows.T[i]), l)
		c.addTime(l, p.rows.T, p.rows.T[i], p.scratch)
		noise := c.Noise + jitter(l[i]+c.Noise, c.Noise)
		p.factor.solveFrom(0, l[:i])
		l[i] = math.Sqrt(max(l[i]-simd.Dot(l[:i], l), 0) + noise)
		p.factor.extend(l)
		p.innovation = append(p.innovation, c.Warp.forward(p.rows.Y[i]))
		p.factor.solveFrom(i, p.innovation)
	}
}

// FactorBytes is what Shed would free.
func (p *Process) FactorBytes() int { return 2 * len(p.factor) * len(p.factor) }

// Shed frees the factor, which Predict does not need. The next Absorb or Forecast makes it again, digit for digit.
func (p *Process) Shed() {
	p.solve()
	p.factor = nil
}

func (p *Process) refactor() {
	if p.factor == nil {
		again, _ := p.kernel.condition(p.rows, p.conditioned) // it has succeeded on these rows before
		again.absorb(len(p.innovation))
		p.factor = again.factor
	}
}

// solve brings alpha up to date.
func (p *Process) solve() {
	if len(p.alpha) == len(p.innovation) {
		return
	}
	c := p.kernel
	p.alpha = append(p.alpha[:0], p.innovation...)
	p.factor.solveTransposed(p.alpha)
	p.latest = slices.Max(p.rows.T)
	p.fast, p.slow = p.timeParts(p.latest)
	if c.Slope != nil {
		clear(p.slope)
		for i, a := range p.alpha {
			simd.Axpy(a, p.rows.Row(i), p.slope)
		}
		copy(p.slope, p.weigh(p.slope, c.Slope))
	}
}

func (p *Process) timeParts(t float64) (fast, slow float64) {
	c := p.kernel
	fast = c.Fast * simd.Dot(fading(p.scratch, p.rows.T, t, c.FastTime), p.alpha)
	return fast, c.Slow * simd.Dot(fading(p.scratch, p.rows.T, t, slowTime), p.alpha)
}

// Predict estimates the target for features x at time t. It does not allocate.
func (p *Process) Predict(x []float64, t float64) float64 {
	p.solve()
	p.rows.products(p.k, p.weigh(x, p.kernel.Distance))
	return p.fromProducts(x, t)
}

// PredictEach is Predict for processes that have absorbed the same Rows. Three take little longer than one.
func PredictEach(said []float64, processes []*Process, x []float64, t float64) {
	if len(processes) != 3 {
		for i, p := range processes {
			said[i] = p.Predict(x, t)
		}
		return
	}
	var products, weighted [3][]float64
	for i, p := range processes {
		p.solve()
		products[i], weighted[i] = p.k, p.weigh(x, p.kernel.Distance)
	}
	processes[0].rows.products3(products, weighted)
	for i, p := range processes {
		said[i] = p.fromProducts(x, t)
	}
}

func (p *Process) fromProducts(x []float64, t float64) float64 {
	z := simd.Dot(p.slope, x)
	if age := t - p.latest; age >= 0 {
		z += p.fast*math.Exp(-age/p.kernel.FastTime) + p.slow*math.Exp(-age/slowTime)
	} else {
		fast, slow := p.timeParts(t)
		z += fast + slow
	}
	z += simd.Dot(p.curved(x, t), p.alpha)
	return p.kernel.Warp.back(z, p.ceiling)
}

// Forecast returns what the process would have said of row i knowing only the first known rows.
func (p *Process) Forecast(i, known int) float64 {
	p.refactor()
	return p.kernel.Warp.back(simd.DotNarrow(p.factor[i][:known], p.innovation, nil), p.kernel.Warp.Ceiling)
}
