package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Warp maps the target to the standardised scale that the process models.
type Warp struct {
	Power float64
	// Shift keeps the base of the power positive, and Floor is its least value.
	Shift, Floor float64
	Mean, Std    float64
	// Ceiling is the highest training value. Beyond it, undoing the power would magnify extrapolation.
	Ceiling float64
	// Variance is that of the errors before the power is undone. It turns a median into a mean.
	Variance float64
}

func newWarp(y []float64, power float64) Warp {
	w := Warp{Power: power, Std: 1}
	if power != 1 {
		low := min(slices.Min(y), 0)
		margin := max(0.2*(stat.Mean(y, nil)-low), 1e-12)
		w.Shift, w.Floor = margin-low, margin/2
	}
	warped := w.forwardAll(y)
	w.Mean, w.Std = stat.PopMeanStdDev(warped, nil)
	w.Std = max(w.Std, 1e-6*math.Abs(w.Mean), 1e-12)
	w.Ceiling = (slices.Max(warped) - w.Mean) / w.Std
	return w
}

func (w Warp) forward(y float64) float64 {
	switch w.Power {
	case 1:
	case 0:
		y = math.Log(max(y+w.Shift, w.Floor))
	default:
		y = math.Pow(max(y+w.Shift, w.Floor), w.Power)
	}
	return (y - w.Mean) / w.Std
}

func (w Warp) forwardAll(y []float64) []float64 {
	warped := make([]float64, len(y))
	for i, v := range y {
		warped[i] = w.forward(v)
	}
	return warped
}

func (w Warp) back(z, ceiling float64) float64 {
	if w.Power == 1 {
		return z*w.Std + w.Mean
	}
	if z > ceiling {
		// Past the highest lab it goes on as a line that levels off, not as an exponential.
		top := w.back(ceiling, ceiling)
		return top + (top-w.back(ceiling-0.1, ceiling))/0.1*math.Tanh(z-ceiling)
	}
	u := z*w.Std + w.Mean
	if w.Power == 0 {
		return math.Exp(u+w.Variance/2) - w.Shift
	}
	u = max(u, 0)
	return math.Pow(u*u+(1/w.Power-1)*w.Variance, 0.5/w.Power) - w.Shift
}
