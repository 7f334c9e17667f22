package ann

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model/simd"
)

// Network is the function Bias + Σ Output[h]·tanh(Input row h·x + Thresholds[h]).
type Network struct {
	Input, Thresholds, Output []float64
	Bias                      float64
}

// shape lays a network out in one vector: Input, Output, Thresholds, Bias.
type shape struct{ hidden, inputs int }

func (s shape) size() int { return s.weights() + s.hidden + 1 }

// weights is the number of leading parameters that decay.
func (s shape) weights() int { return s.hidden * (s.inputs + 1) }

// network shares its slices with parameters.
func (s shape) network(parameters []float64) Network {
	return Network{
		Input:      parameters[:s.hidden*s.inputs],
		Output:     parameters[s.hidden*s.inputs : s.weights()],
		Thresholds: parameters[s.weights() : s.size()-1],
		Bias:       parameters[s.size()-1],
	}
}

// random returns starting parameters small enough that no unit is saturated.
func (s shape) random(rng *rand.Rand) []float64 {
	parameters := make([]float64, s.size())
	for i := range s.size() - 1 {
		parameters[i] = 0.3 * rng.NormFloat64()
	}
	floats.Scale(1/math.Sqrt(float64(s.inputs)), s.network(parameters).Input)
	return parameters
}

// evaluate uses units, which has one element for each hidden unit, as working space.
func (n *Network) evaluate(x, units []float64) float64 {
	simd.MulVec(units, n.Input, x)
	simd.Axpy(1, n.Thresholds, units)
	tanh(units)
	return n.Bias + simd.Dot(n.Output, units)
}

func tanh(x []float64) {
	simd.Axpy(1, x, x)
	simd.Exp(x)
	for i, e := range x {
		x[i] = 1 - 2/(e+1)
	}
}

// loss is ½·(Σ error² + decay·Σ weight²) over a training set, divided by its rows.
type loss struct {
	shape
	decay float64
	// Both layouts of x are kept, so that neither product has to repack it.
	x, xT *mat.Dense
	y     []float64
	// units has a row for each hidden unit and a column for each training row.
	units  *mat.Dense
	errors []float64
}

func newLoss(s shape, x *mat.Dense, y []float64) *loss {
	return &loss{shape: s, x: x, xT: mat.DenseCopyOf(x.T()), y: y, units: mat.NewDense(s.hidden, len(y), nil), errors: make([]float64, len(y))}
}

// at returns the loss and overwrites gradient.
func (l *loss) at(parameters, gradient []float64) float64 {
	net, slope := l.network(parameters), l.network(gradient)
	l.units.Mul(mat.NewDense(l.hidden, l.inputs, net.Input), l.xT)
	for i, y := range l.y {
		l.errors[i] = net.Bias - y
	}
	for h, output := range net.Output {
		unit := l.units.RawRowView(h)
		floats.AddConst(net.Thresholds[h], unit)
		tanh(unit)
		simd.Axpy(output, unit, l.errors)
	}
	for h, output := range net.Output {
		unit := l.units.RawRowView(h)
		slope.Output[h] = simd.Dot(unit, l.errors)
		for i, e := range l.errors[:len(unit)] {
			unit[i] = output * e * (1 - unit[i]*unit[i])
		}
		slope.Thresholds[h] = floats.Sum(unit)
	}
	mat.NewDense(l.hidden, l.inputs, slope.Input).Mul(l.units, l.x)
	gradient[l.size()-1] = floats.Sum(l.errors)

	weights, rows := parameters[:l.weights()], float64(len(l.y))
	simd.Axpy(l.decay, weights, gradient)
	floats.Scale(1/rows, gradient)
	return (simd.Dot(l.errors, l.errors) + l.decay*simd.Dot(weights, weights)) / (2 * rows)
}
