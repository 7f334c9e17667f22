// Package blend learns an ensemble's weights from errors made ahead of time.
//
// The weights w are non-negative, sum to one and minimise
//
//	Σ memory(age) · (wᵀe)²  +  λ · |w - prior|²
//
// where e holds the members' errors on one lab, once a Mix has reined them in.
// An unconstrained regression on so few, so correlated forecasts does far worse.
package blend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// The memory has a slow part, which ranks the members precisely, and a
	// quick one, which lets go of a member as soon as the plant leaves it behind.
	forgetting, quickForgetting = 0.998, 0.8
	// quickShare is how much a lab counts in the quick part, beside one in the slow.
	quickShare = 0.4
	// sizePower is how far errors count relative to their recent size, from 0 to 1. At 0 one upset would set the weights for months.
	sizePower = 0.75
	// priorLabs is how many labs' worth of evidence the prior counts for.
	priorLabs = 20
	// reach is a Mix's Reach in typical misses, once there are reachEvidence of them.
	reach, reachEvidence = 1.0, 3
	// surprise is the size, in typical misses, of those that begin a run.
	surprise = 2.5
	// typicalLabs is how many misses make up the typical one; runs count once there are shiftEvidence.
	typicalLabs, shiftEvidence = 50, 10
	// ShiftLabs is the length of run that is taken for a step change.
	ShiftLabs = 4
)

// Blend holds the evidence so far. It is not safe for concurrent use.
type Blend struct {
	prior []float64
	mix   Mix
	// products is the m×m matrix of fading sums of error products, and quick its quickly fading part.
	products, quick []float64
	// labs and quickLabs are the fading counts of the two parts.
	labs, quickLabs float64
	// size is the quickly fading mean length of the vector of errors.
	size float64
	// squares holds the slowly fading sums of each member's own squared errors.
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
	return &Blend{prior: prior, mix: Mix{prior, math.Inf(1)}, products: make([]float64, m*m), quick: make([]float64, m*m),
		squares: make([]float64, m), gradient: make([]float64, m)}
}

// Mix returns the current mix. Observe replaces its weights and never changes them.
func (b *Blend) Mix() Mix { return b.mix }

// RMSE returns member i's recent error, or NaN before any lab.
func (b *Blend) RMSE(i int) float64 { return math.Sqrt(b.squares[i] / b.labs) }

// Observe learns from each member's forecast of one lab.
func (b *Blend) Observe(forecasts []float64, lab float64) {
	m := len(b.prior)
	centre, errors := b.mix.Of(forecasts), make([]float64, m)
	for i, f := range forecasts {
		errors[i] = centre + b.mix.reinIn(f-centre) - lab
		b.squares[i] = forgetting*b.squares[i] + (f-lab)*(f-lab)
	}
	b.labs, b.quickLabs = forgetting*b.labs+1, quickForgetting*b.quickLabs+1
	if b.size += (floats.Norm(errors, 2) - b.size) / b.quickLabs; b.size > 0 {
		floats.Scale(math.Pow(b.size, -sizePower), errors)
	}
	for i, ei := range errors {
		for j, ej := range errors {
			k := i*m + j
			slow := forgetting*(b.products[k]-b.quick[k]) + ei*ej
			b.quick[k] = quickForgetting*b.quick[k] + quickShare*ei*ej
			b.products[k] = slow + b.quick[k]
		}
	}
	b.watch(lab - centre)
	b.typical += (math.Abs(lab-centre) - b.typical) / min(b.labs, typicalLabs)
	b.mix = Mix{b.solve(), math.Inf(1)}
	if b.labs > reachEvidence && b.typical > 0 {
		b.mix.Reach = reach * b.typical
	}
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
func (b *Blend) solve() []float64 {
	m := len(b.prior)
	best := math.Inf(1)
	for i := range m {
		best = min(best, b.products[i*m+i])
	}
	ridge := priorLabs * best / (b.labs + quickShare*b.quickLabs)
	w, g := slices.Clone(b.mix.Weights), b.gradient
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
	return w
}
