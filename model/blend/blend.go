// Package blend learns an ensemble's weights from errors made ahead of time.
//
// The weights w are non-negative, sum to one and minimise
//
//	Σ forgetting^age · (wᵀe)²  +  λ · |w - prior|²
//
// where e holds the members' errors on one lab. An unconstrained regression on
// so few, so correlated forecasts does far worse.
package blend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	forgetting = 0.99
	// priorLabs is how many labs' worth of evidence the prior counts for.
	priorLabs = 15
	// A miss counts as no more than outlier typical misses, or one upset would set the weights for months.
	outlier = 3.0
	// surprise is the size, in typical misses, of those that begin a run.
	surprise = 2.5
	// typicalLabs is how many misses make up the typical one; runs count once there are shiftEvidence.
	typicalLabs, shiftEvidence = 50, 10
	// ShiftLabs is the length of run that is taken for a step change.
	ShiftLabs = 4
)

// Blend holds the evidence so far. It is not safe for concurrent use.
type Blend struct {
	prior, weights []float64
	// products is the m×m matrix of fading sums of error products, and labs their fading count.
	products []float64
	labs     float64
	// squares holds the fading sums of squared errors, with outliers counted in full.
	squares, gradient []float64
	// typical is the blend's recent mean absolute miss, and before what it was when the run began.
	typical, before float64
	// run counts the latest misses on one side, which is +1 for labs above the blend.
	run  int
	side float64
}

// New starts a blend at the prior weights, which need not sum to one.
func New(prior []float64) *Blend {
	m := len(prior)
	prior = slices.Clone(prior)
	floats.Scale(1/floats.Sum(prior), prior)
	return &Blend{prior: prior, weights: slices.Clone(prior), products: make([]float64, m*m), squares: make([]float64, m), gradient: make([]float64, m)}
}

// Weights returns the current weights. Observe replaces the slice and never changes it.
func (b *Blend) Weights() []float64 { return b.weights }

// RMSE returns member i's recent error, or NaN before any lab.
func (b *Blend) RMSE(i int) float64 { return math.Sqrt(b.squares[i] / b.labs) }

// Observe learns from each member's forecast of one lab.
func (b *Blend) Observe(forecasts []float64, lab float64) {
	m := len(b.prior)
	miss := lab - floats.Dot(b.weights, forecasts)
	b.watch(miss)
	b.labs = forgetting*b.labs + 1
	b.typical += (math.Abs(miss) - b.typical) / min(b.labs, typicalLabs)
	weight := 1.0
	if limit := outlier * b.typical; math.Abs(miss) > limit {
		weight = limit * limit / (miss * miss)
	}
	for i, fi := range forecasts {
		b.squares[i] = forgetting*b.squares[i] + (fi-lab)*(fi-lab)
		for j, fj := range forecasts {
			b.products[i*m+j] = forgetting*b.products[i*m+j] + weight*(fi-lab)*(fj-lab)
		}
	}
	b.solve()
}

// watch follows runs of misses on one side. A run takes large misses to begin
// and lasts until a miss is no larger than was typical before it.
func (b *Blend) watch(miss float64) {
	needed := surprise
	if b.Shifted() {
		needed = 1
	}
	if miss*b.side > needed*b.before {
		b.run++
		return
	}
	b.run, b.side, b.before = 0, 0, b.typical
	if b.labs > shiftEvidence && math.Abs(miss) > surprise*b.typical {
		b.run, b.side = 1, math.Copysign(1, miss)
	}
}

// Shifted reports whether the latest ShiftLabs labs or more have all surprised
// the blend on the same side, as they do after a step change in the plant.
func (b *Blend) Shifted() bool { return b.run >= ShiftLabs }

// solve moves weight between the pair of members that most violates
// optimality, until none does.
func (b *Blend) solve() {
	m := len(b.prior)
	best := math.Inf(1)
	for i := range m {
		best = min(best, b.products[i*m+i])
	}
	ridge := priorLabs * best / b.labs
	w, g := slices.Clone(b.weights), b.gradient
	for i := range m {
		g[i] = floats.Dot(b.products[i*m:(i+1)*m], w) + ridge*(w[i]-b.prior[i])
	}
	for range 50 * m {
		to, from := floats.MinIdx(g), -1
		for i := range m {
			if w[i] > 0 && (from < 0 || g[i] > g[from]) {
				from = i
			}
		}
		gap := g[from] - g[to]
		curvature := b.products[to*m+to] + b.products[from*m+from] - 2*b.products[to*m+from] + 2*ridge
		if !(gap > 1e-4*ridge && curvature > 0) {
			break
		}
		move := min(gap/curvature, w[from])
		w[to], w[from] = w[to]+move, w[from]-move
		for i := range m {
			g[i] += move * (b.products[to*m+i] - b.products[from*m+i])
		}
		g[to], g[from] = g[to]+move*ridge, g[from]-move*ridge
	}
	b.weights = w
}
