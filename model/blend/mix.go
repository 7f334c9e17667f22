package blend

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Mix turns the members' numbers into one.
type Mix struct {
	Weights []float64
	// Reach is how far from the result a member still counts in full. One that
	// extrapolates wildly pulls no harder than it would from there.
	Reach float64
}

// Of returns Huber's weighted estimate of location: the point where the members' pulls cancel.
func (m Mix) Of(numbers []float64) float64 {
	if mean := floats.Dot(m.Weights, numbers); !(floats.Max(numbers)-floats.Min(numbers) > m.Reach) {
		return mean
	}
	// The pull falls in straight pieces, so the two corners nearest its zero give that exactly.
	low, high, up, down := math.Inf(-1), math.Inf(1), 0.0, 0.0
	for _, v := range numbers {
		for _, corner := range [...]float64{v - m.Reach, v + m.Reach} {
			if corner <= low || corner >= high {
				continue
			}
			if pull := m.pull(numbers, corner); pull >= 0 {
				low, up = corner, pull
			} else {
				high, down = corner, pull
			}
		}
	}
	if math.IsInf(high, 1) { // Reach is lost in rounding
		return low
	}
	return low + (high-low)*up/(up-down)
}

func (m Mix) pull(numbers []float64, centre float64) (sum float64) {
	for i, w := range m.Weights {
		sum += w * m.reinIn(numbers[i]-centre)
	}
	return sum
}

func (m Mix) reinIn(away float64) float64 { return min(max(away, -m.Reach), m.Reach) }
