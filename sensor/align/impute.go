package align

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"softsensor/sensor"
)

// MaxImpute is how long a failed input is imputed from the others. It is
// never less than one frame.
const MaxImpute = 48 * time.Hour

const (
	// imputeGroup is the most inputs that stand in for each other. More are
	// split into groups of neighbours, so cost grows only as their number does.
	// Like clockTerms, it shapes the stored state.
	imputeGroup = 16
	// The time constants, in frames, of an input's recent mean and of its level.
	imputeRecent = 16
	imputeLevel  = 100
	// An input takes part after imputeMinRows training rows; imputeMemory of them are remembered.
	imputeMinRows = 50
	imputeMemory  = 4000
	// imputeRidge is the share of each term's variance that is taken for noise.
	imputeRidge = 0.02
	// clockTerms is the sine and cosine of the day and of the half day.
	clockTerms = 4
	// negligible is where decaying numbers are cut off, before they turn subnormal and slow.
	negligible = 1e-30
)

// imputer estimates a failed input by ridge regression on the others' present
// values, everyone's recent means and the time of day. Values are taken as
// departures from a slowly moving level, which absorbs drift and seasons.
type imputer struct {
	// first is the group's position among the inputs.
	first  int
	inputs []imputedInput
	// moments is the packed lower triangle of the mean of terms·termsᵀ, over so many rows.
	moments []float32
	rows    uint16
	// terms holds each input's present departure and its recent one, then the clock.
	terms []float32
	step  int64
	// weights keeps each input's regression on the terms solvedFor until the next row is learnt.
	weights   [][]float64
	solvedFor []int
}

// imputedInput is stored as laid out here, so a change needs a new stateFormat.
type imputedInput struct {
	Recent, Level float64
	// Tracked is false for an input never seen, or lost for longer than MaxImpute.
	Tracked bool
	Rows    uint16
	// Lost counts the frames since it was last sound.
	Lost uint32
}

func newImputers(inputs int, step int64) []imputer {
	groups := make([]imputer, (inputs+imputeGroup-1)/imputeGroup)
	for g := range groups {
		first, end := g*inputs/len(groups), (g+1)*inputs/len(groups)
		terms := 2*(end-first) + clockTerms
		groups[g] = imputer{
			first: first, step: step, inputs: make([]imputedInput, end-first), weights: make([][]float64, end-first),
			terms: make([]float32, terms), moments: make([]float32, terms*(terms+1)/2),
		}
	}
	return groups
}

// stride is how many frames make one training row: at a short step, neighbours say the same.
func (r *imputer) stride() int64 {
	if r.step < int64(5*time.Minute) {
		return 5
	}
	return 1
}

// complete learns from a sound frame, or fills in the numbers that a frame lacks.
func (r *imputer) complete(f sensor.Frame, probes []probe) {
	values, states := f.Values[r.first:][:len(r.inputs)], f.States[r.first:][:len(r.inputs)]
	end := f.Time.UnixNano()
	sound, failed := r.track(values, states)
	switch {
	case sound == 0:
	case failed == 0:
		if end/r.step%r.stride() == 0 {
			r.describe(values, states, end)
			r.learn()
		}
	case failed == 1 || 2*failed <= sound:
		r.describe(values, states, end)
		r.impute(values, states, probes[r.first:])
	}
	for i, value := range values {
		if in := &r.inputs[i]; !math.IsNaN(value) {
			in.Recent += (value - in.Recent) * (1.0 / imputeRecent)
			in.Level += (value - in.Level) * (1.0 / imputeLevel)
			if value == 0 && math.Abs(in.Level) < negligible {
				in.Recent, in.Level = 0, 0
			}
		}
	}
}

// track counts the sound inputs and those that failed lately. One lost for
// longer is let go, so that the rest can go on learning without it.
func (r *imputer) track(values []float64, states []sensor.InputState) (sound, failed int) {
	for i := range r.inputs {
		switch in := &r.inputs[i]; {
		case states[i].Sound():
			if !in.Tracked {
				*in = imputedInput{Recent: values[i], Level: values[i], Tracked: true}
			}
			in.Lost = 0
			sound++
		case in.Tracked && int64(in.Lost) < max(1, int64(MaxImpute)/r.step):
			in.Lost++
			failed++
		default:
			*in = imputedInput{}
		}
	}
	return sound, failed
}

func (r *imputer) describe(values []float64, states []sensor.InputState, end int64) {
	for i, in := range r.inputs {
		present := 0.0
		if states[i].Sound() {
			present = values[i] - in.Level
		}
		r.terms[2*i], r.terms[2*i+1] = imputeTerm(present), imputeTerm(in.Recent-in.Level)
	}
	const day = int64(24 * time.Hour)
	sin, cos := math.Sincos(2 * math.Pi * float64(end%day) / float64(day))
	copy(r.terms[2*len(r.inputs):], []float32{float32(sin), float32(cos), float32(2 * sin * cos), float32(cos*cos - sin*sin)})
}

func imputeTerm(departure float64) float32 {
	if departure*departure < negligible {
		return 0
	}
	return float32(departure)
}

func (r *imputer) learn() {
	clear(r.weights)
	r.rows = min(r.rows+1, imputeMemory)
	rate := 1 / float32(r.rows)
	rest := r.moments
	for i, term := range r.terms {
		row := rest[:i+1]
		if term == 0 && row[i] < negligible {
			clear(row)
		}
		for j, other := range r.terms[:len(row)] {
			row[j] += rate * (term*other - row[j])
		}
		rest = rest[i+1:]
	}
	for i := range r.inputs {
		if in := &r.inputs[i]; in.Tracked {
			in.Rows = min(in.Rows+1, imputeMemory)
		}
	}
}

func (r *imputer) moment(i, j int) float64 {
	i, j = max(i, j), min(i, j)
	return float64(r.moments[i*(i+1)/2+j])
}

// known lists the terms that a regression can use in this frame.
func (r *imputer) known(states []sensor.InputState) []int {
	// The daily rhythm must have been seen twice, in frames short enough to show it.
	clock := r.step <= int64(4*time.Hour) && int64(r.rows)*r.stride()*r.step >= int64(48*time.Hour)
	known := make([]int, 0, len(r.terms))
	for term := range r.terms {
		usable := clock
		if i := term / 2; i < len(r.inputs) {
			usable = r.inputs[i].Rows >= imputeMinRows && (term%2 == 1 || states[i].Sound())
		}
		if usable && r.moment(term, term) > negligible {
			known = append(known, term)
		}
	}
	return known
}

func (r *imputer) impute(values []float64, states []sensor.InputState, probes []probe) {
	known := r.known(states)
	if !slices.Equal(known, r.solvedFor) {
		r.solvedFor = known
		clear(r.weights)
	}
	for i, in := range r.inputs {
		// An input is not imputed for longer than it was studied.
		if states[i].Sound() || in.Rows < imputeMinRows || in.Rows < imputeMemory && int64(in.Lost) > int64(in.Rows)*r.stride() {
			continue
		}
		if r.weights[i] == nil {
			if r.weights[i] = r.regress(2*i, known); r.weights[i] == nil {
				continue
			}
		}
		value := in.Level
		for a, term := range known {
			value += r.weights[i][a] * float64(r.terms[term])
		}
		p := &probes[i]
		values[i] = min(max(value, float64(p.Range.Low), p.min), float64(p.Range.High), p.max)
	}
}

// regress returns the weights of the known terms that best give the wanted one, or nil.
func (r *imputer) regress(wanted int, known []int) []float64 {
	n := len(known)
	if n == 0 {
		return nil
	}
	// The terms are scaled to unit variance, since their units differ by many powers of ten.
	scales, weights := make([]float64, n), make([]float64, n)
	correlation := mat.NewSymDense(n, nil)
	for a, term := range known {
		scales[a] = 1 / math.Sqrt(r.moment(term, term))
		weights[a] = r.moment(wanted, term) * scales[a]
		for b, other := range known[:a] {
			correlation.SetSym(a, b, r.moment(term, other)*scales[a]*scales[b])
		}
		correlation.SetSym(a, a, 1+imputeRidge)
	}
	// The ridge bounds the condition number, whose estimate would be most of mat.Cholesky's cost.
	factor, ok := lapack64.Potrf(correlation.RawSymmetric())
	if !ok {
		return nil
	}
	solution := blas64.Vector{N: n, Inc: 1, Data: weights}
	blas64.Trsv(blas.Trans, factor, solution)
	blas64.Trsv(blas.NoTrans, factor, solution)
	floats.Mul(weights, scales)
	return weights
}
