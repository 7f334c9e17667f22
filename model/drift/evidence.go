package drift

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"softsensor/model/simd"
)

// Positions in Theta of the parameters that every variant has, all logarithms.
const (
	pCurved = iota
	pDistance
	pSlope
	pFast
	pFastTime
	pSlow
	pNoise
	globals
)

// The priors of those parameters, for a standardised target.
var (
	priorMean = [globals]float64{math.Log(0.5), math.Log(0.3), math.Log(0.2), math.Log(0.1), math.Log(4), math.Log(0.1), math.Log(0.2)}
	priorStd  = [globals]float64{1.5, 1.5, 1.5, 1.5, 1, 1.5, 1.5}
)

// globalUnit shortens the optimiser's steps in the global parameters, which
// the data pins down far more tightly than it does any relevance.
var globalUnit = 0.4

// evidence is the negative log posterior of a variant's parameters.
type evidence struct {
	variant        Variant
	rows           *Rows
	y              []float64
	inputs, scales int
	// Work space: two n×n matrices and one n×d.
	k, decay, scaled []float64
	// looVariance is the mean leave-one-out variance at the last evaluation.
	looVariance float64
}

func newEvidence(v Variant, rows *Rows, y []float64) *evidence {
	n := len(y)
	e := &evidence{variant: v, rows: rows, y: y, k: make([]float64, n*n), scaled: make([]float64, len(rows.X))}
	if v.Curved != nil {
		e.decay = make([]float64, n*n)
	}
	for _, c := range rows.Columns {
		e.inputs, e.scales = max(e.inputs, c.Input+1), max(e.scales, c.Scale+1)
	}
	return e
}

// size is the length of Theta: the globals, then each part's relevances by input, scale and feature.
func (e *evidence) size() int { return globals + 2*e.relevances() }

func (e *evidence) relevances() int { return e.inputs + e.scales + len(e.rows.Columns) }

func (e *evidence) split(theta []float64) (curved, linear []float64) {
	return theta[globals : globals+e.relevances()], theta[globals+e.relevances():]
}

func (e *evidence) kernel(theta []float64) *Kernel {
	global := func(i int) float64 { return bounded(priorMean[i] + globalUnit*theta[i]) }
	curved, linear := e.split(theta)
	return &Kernel{
		Theta:    theta,
		Distance: e.weights(e.variant.Curved, curved, 3*global(pDistance)),
		Slope:    e.weights(e.variant.Linear, linear, global(pSlope)),
		Curved:   global(pCurved), Fast: global(pFast), FastTime: global(pFastTime), Slow: global(pSlow),
		Noise: global(pNoise) + noiseFloor,
	}
}

// noiseFloor keeps the covariance well conditioned when rows repeat.
const noiseFloor = 1e-4

// bounded is the exponential, kept finite for a line search that overshoots.
func bounded(x float64) float64 { return math.Exp(min(max(x, -25), 12)) }

func (e *evidence) weights(f *Freedom, theta []float64, total float64) []float64 {
	if f == nil {
		return nil
	}
	w := make([]float64, len(e.rows.Columns))
	for j, c := range e.rows.Columns {
		w[j] = total / float64(len(w)) *
			bounded(f.Input*theta[c.Input]+f.Scale*theta[e.inputs+c.Scale]+f.Feature*theta[e.inputs+e.scales+j])
	}
	return w
}

// spread hands the gradient by each log weight on to the parameters behind it, and returns its sum.
func (e *evidence) spread(f *Freedom, byWeight, grad []float64) (total float64) {
	for j, c := range e.rows.Columns {
		g := byWeight[j]
		grad[c.Input] += f.Input * g
		grad[e.inputs+c.Scale] += f.Scale * g
		grad[e.inputs+e.scales+j] += f.Feature * g
		total += g
	}
	return total
}

// evaluate returns the objective at theta and fills grad, or returns +Inf.
// With W = K⁻¹ - ααᵀ, the derivative by any parameter is ½ Σ W∘∂K.
func (e *evidence) evaluate(theta, grad []float64) float64 {
	n, c, w := len(e.y), e.kernel(theta), e.k
	c.covariance(w, e.decay, e.rows, e.scaled)
	if !simd.Cholesky(w, n) {
		return math.Inf(1)
	}
	alpha := append([]float64(nil), e.y...)
	row := func(i int) []float64 { return w[i*n : i*n+i+1] }
	solveLower(row, alpha)
	fit := simd.Dot(alpha, alpha) / 2
	value := fit
	solveUpper(row, alpha)
	for i := range n {
		value += math.Log(w[i*n+i])
	}
	simd.InvertCholesky(w, n)

	clear(grad)
	e.looVariance = 0
	var halfTrace, halfTotal float64
	for i := range n {
		e.looVariance += 1 / w[i*n+i] / float64(n)
		simd.Axpy(-alpha[i], alpha[:i+1], row(i))
		halfTrace += w[i*n+i] / 2
		halfTotal += floats.Sum(row(i)) - w[i*n+i]/2
	}
	grad[pNoise] = halfTrace * (c.Noise - noiseFloor)
	e.timeGradient(c, grad)
	curved, linear := e.split(grad)
	if c.Slope != nil {
		byWeight := e.quadratics(w)
		for j := range byWeight {
			byWeight[j] *= c.Slope[j] / 2
		}
		grad[pSlope] = e.spread(e.variant.Linear, byWeight, linear)
	}
	if c.Distance != nil {
		grad[pDistance] = e.spread(e.variant.Curved, e.distanceGradient(c), curved)
		// Σ W∘K = n - yᵀα, so the curved part's share is what the others leave.
		grad[pCurved] = float64(n)/2 - fit - grad[pSlope] - grad[pFast] - grad[pSlow] - c.Noise*halfTrace - level*halfTotal
	}

	for i, t := range theta {
		precision := 1.0
		if i < globals {
			grad[i] *= globalUnit
			precision = globalUnit * globalUnit / (priorStd[i] * priorStd[i])
		}
		value += precision * t * t / 2
		grad[i] += precision * t
	}
	return value
}

// halfSum is ½ Σ a∘b over a symmetric matrix's row and column, given the row up to the diagonal.
func halfSum(a, b []float64) float64 {
	last := len(a) - 1
	return simd.Dot(a, b) - a[last]*b[last]/2
}

func (e *evidence) timeGradient(c *Kernel, grad []float64) {
	n, times := len(e.y), e.rows.T
	scratch := make([]float64, n)
	for i, t := range times {
		w := e.k[i*n : i*n+i+1]
		grad[pSlow] += c.Slow * halfSum(w, fading(scratch[:i+1], times, t, slowTime))
		fast := fading(scratch[:i+1], times, t, c.FastTime)
		grad[pFast] += c.Fast * halfSum(w, fast)
		for j := range fast {
			fast[j] *= math.Abs(t - times[j])
		}
		grad[pFastTime] += c.Fast / c.FastTime * halfSum(w, fast)
	}
}

// distanceGradient returns the gradient by each log distance weight. It overwrites the stored exp(-r).
func (e *evidence) distanceGradient(c *Kernel) []float64 {
	n := len(e.y)
	// ∂K/∂r² = -Curved·exp(-r)/2, so the weights' gradient is a quadratic form
	// in the graph Laplacian of G = W∘exp(-r).
	sums := make([]float64, n)
	for i := range n {
		g := e.decay[i*n : i*n+i+1]
		sum := 0.0
		for j, w := range e.k[i*n : i*n+i] {
			g[j] *= w
			sum += g[j]
			sums[j] += g[j]
		}
		sums[i] += sum
	}
	for i, sum := range sums {
		e.decay[i*n+i] = -sum
	}
	byWeight := e.quadratics(e.decay)
	for j := range byWeight {
		byWeight[j] *= c.Curved * c.Distance[j] / 2
	}
	return byWeight
}

// quadratics returns xᵀ·M·x for each feature column x, given M's lower triangle.
func (e *evidence) quadratics(m []float64) []float64 {
	n, d := len(e.y), len(e.rows.Columns)
	blas64.Symm(blas.Left, 1, blas64.Symmetric{N: n, Stride: n, Data: m, Uplo: blas.Lower},
		blas64.General{Rows: n, Cols: d, Stride: d, Data: e.rows.X},
		0, blas64.General{Rows: n, Cols: d, Stride: d, Data: e.scaled})
	out := make([]float64, d)
	for i := range n {
		product := e.scaled[i*d : (i+1)*d]
		for j, x := range e.rows.Row(i) {
			out[j] += x * product[j]
		}
	}
	return out
}

// solveLower replaces b with L⁻¹b, where row(i) is L's row i up to the diagonal.
func solveLower(row func(int) []float64, b []float64) {
	for i := range b {
		l := row(i)
		b[i] = (b[i] - simd.Dot(l[:i], b)) / l[i]
	}
}

// solveUpper replaces b with L⁻ᵀb.
func solveUpper(row func(int) []float64, b []float64) {
	for i := len(b) - 1; i >= 0; i-- {
		l := row(i)
		b[i] /= l[i]
		simd.Axpy(-b[i], l[:i], b)
	}
}
