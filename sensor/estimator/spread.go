package estimator

import (
	"math"

	"softsensor/model/blend"
)

const (
	// spreadFade is how much of the recent error each lab leaves in the spread.
	spreadFade = 0.97
	// Before there are errors to go by, the labs' range is taken for rangeSpreads
	// spreads. That guess is worth one lab, and fades by guessFade with each.
	rangeSpreads, guessFade = 4, 0.9
	// A concentration's variance follows its level, up to levelRatio times either way.
	levelRatio = 4.0
	// A spread is never zero, since errors are divided by it.
	minRelativeSpread, minSpread = 1e-9, 1e-30
)

// blendState is what the blend has learnt from the labs up to some point.
type blendState struct {
	mix blend.Mix
	// squares and labs are the fading sum and count of the blend's squared errors.
	squares, labs float64
	// low and high span the labs, and mean is their mean.
	low, high, mean float64
}

// combine blends the members' numbers. The spread grows with the recent error,
// with the members' disagreement and, for a concentration, with its level.
func (state blendState) combine(said []float64) (value, spread float64) {
	value = state.mix.Of(said)
	variance := 0.0
	for k, w := range state.mix.Weights {
		variance += w * (said[k] - value) * (said[k] - value)
	}
	guess := (state.high - state.low) / rangeSpreads
	usual := (state.squares + guess*guess*math.Pow(guessFade, state.labs)) / (state.labs + 1)
	if state.low >= 0 {
		value = max(value, 0)
		if state.mean > 0 {
			usual *= min(max(value/state.mean, 1/levelRatio), levelRatio)
		}
	}
	return value, max(math.Sqrt(usual+variance), minRelativeSpread*math.Abs(value), minSpread)
}
