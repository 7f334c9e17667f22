package estimator

import "math"

const (
	// The spread is a mean of a slow and a quick memory of the errors, which fade by these shares a lab.
	slowFade, quickFade = 0.98, 0.6
	quickShare          = 0.6
	// normalMiss is the standard deviation of normal errors whose mean size is one.
	normalMiss = 1.25
	// Before there are errors to go by, the labs' range is taken for rangeSpreads
	// spreads. That guess is worth one lab, and fades by guessFade with each.
	rangeSpreads, guessFade = 4, 0.9
	// A concentration's variance follows its level, up to levelRatio times either way.
	levelRatio = 4.0
	// A spread is never zero, since errors are divided by it.
	minRelativeSpread, minSpread = 1e-9, 1e-30
)

// missSize follows the recent size of the errors, as they would be at the labs' mean level.
// It takes their mean size and not their squares, which one spike would rule for months.
type missSize struct {
	slow, slowLabs, quick, quickLabs float64
}

func (m missSize) after(miss, level float64) missSize {
	size := normalMiss * math.Abs(miss) / level
	return missSize{slowFade*m.slow + size, slowFade*m.slowLabs + 1, quickFade*m.quick + size, quickFade*m.quickLabs + 1}
}

// unit is the usual error in the slow memory.
func (m missSize) unit(labs blendState) float64 {
	guess := math.Pow(guessFade, m.slowLabs) * (labs.high - labs.low) / rangeSpreads
	return max((m.slow+guess)/(m.slowLabs+1), minRelativeSpread*math.Abs(labs.mean), minSpread)
}

// spread grows with the recent error, with the members' disagreement and, for a concentration, with its level.
func (m missSize) spread(value, disagreement float64, labs blendState) float64 {
	usual := m.unit(labs)
	if m.quickLabs > 0 {
		usual += quickShare * (m.quick/m.quickLabs - usual)
	}
	usual *= labs.level(value)
	return max(math.Sqrt(usual*usual+disagreement), minRelativeSpread*math.Abs(value), minSpread)
}

// level is how much larger errors are at this value than at the labs' mean.
func (state blendState) level(value float64) float64 {
	if state.low < 0 || !(state.mean > 0) {
		return 1
	}
	return math.Sqrt(min(max(value/state.mean, 1/levelRatio), levelRatio))
}
