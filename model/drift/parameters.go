package drift

import "math"

// Positions in Theta of the parameters that every variant has, all logarithms.
const (
	pCurved = iota
	pDistance
	pAgeing
	pSlope
	pFast
	pFastTime
	pSlow
	pNoise
	globals
)

// priors holds the median and the standard deviation of the logarithm of each, for a standardised target.
var priors = [globals]struct{ median, std float64 }{
	pCurved: {0.25, 1.5}, pDistance: {0.9, 1.5}, pAgeing: {1.0 / (400 * 400), 2.5}, pSlope: {0.1, 1.5},
	pFast: {0.15, 1}, pFastTime: {3, 1}, pSlow: {0.1, 1.5}, pNoise: {0.4, 1.5},
}

const (
	// globalUnit shortens the optimiser's steps in the global parameters, which
	// the data pins down far more tightly than it does any relevance.
	globalUnit = 0.4
	// roughDistance scales the rough kernel's distances, as it falls off faster.
	roughDistance = 0.1
	// noiseFloor keeps the covariance well conditioned when rows repeat.
	noiseFloor = 1e-4
)

// layout maps Theta to a kernel. Theta holds the globals, then the curved
// part's relevances by input, scale and feature, then the linear part's.
// All zeros is the prior's mode.
type layout struct {
	variant        Variant
	columns        []Column
	inputs, scales int
}

func newLayout(v Variant, columns []Column) layout {
	l := layout{variant: v, columns: columns}
	for _, c := range columns {
		l.inputs, l.scales = max(l.inputs, c.Input+1), max(l.scales, c.Scale+1)
	}
	return l
}

func (l layout) size() int { return globals + 2*l.relevances() }

func (l layout) relevances() int { return l.inputs + l.scales + len(l.columns) }

func (l layout) split(theta []float64) (curved, linear []float64) {
	return theta[globals : globals+l.relevances()], theta[globals+l.relevances():]
}

func (l layout) kernel(theta []float64) *Kernel {
	global := func(i int) float64 { return priors[i].median * bounded(globalUnit*theta[i]) }
	curved, linear := l.split(theta)
	distance := global(pDistance)
	if l.variant.Rough {
		distance *= roughDistance
	}
	return &Kernel{
		Theta: theta, Rough: l.variant.Rough,
		Distance: l.weights(l.variant.Curved, curved, distance), Slope: l.weights(l.variant.Linear, linear, global(pSlope)),
		Curved: global(pCurved), Ageing: global(pAgeing), Fast: global(pFast), FastTime: global(pFastTime), Slow: global(pSlow),
		Noise: global(pNoise) + noiseFloor,
	}
}

// bounded is the exponential, kept moderate for a line search that overshoots.
func bounded(x float64) float64 { return math.Exp(min(max(x, -25), 12)) }

func (l layout) weights(f *Freedom, theta []float64, total float64) []float64 {
	if f == nil {
		return nil
	}
	w := make([]float64, len(l.columns))
	for j, c := range l.columns {
		w[j] = total / float64(len(w)) *
			bounded(f.Input*theta[c.Input]+f.Scale*theta[l.inputs+c.Scale]+f.Feature*theta[l.inputs+l.scales+j])
	}
	return w
}

// spread hands the gradient by each log weight on to the relevances behind it, and returns its sum.
func (l layout) spread(f *Freedom, byWeight, grad []float64) (total float64) {
	for j, c := range l.columns {
		g := byWeight[j]
		grad[c.Input] += f.Input * g
		grad[l.inputs+c.Scale] += f.Scale * g
		grad[l.inputs+l.scales+j] += f.Feature * g
		total += g
	}
	return total
}

// addPrior returns the negative log prior of theta, and turns the likelihood's
// gradient by the logarithms into the posterior's gradient by theta.
func addPrior(theta, grad []float64) (value float64) {
	for i, t := range theta {
		precision := 1.0
		if i < globals {
			grad[i] *= globalUnit
			precision = globalUnit * globalUnit / (priors[i].std * priors[i].std)
		}
		value += precision * t * t / 2
		grad[i] += precision * t
	}
	return value
}
