// Package conformal turns past errors into intervals that hold a stated share of what comes next.
package conformal

import (
	"math"
	"slices"
)

const (
	// quantileScores is how many scores each quantile is taken from.
	quantileScores = 150
	// levelStep is how far one miss moves the level of the quantile.
	levelStep = 0.02
)

// Width returns the multiple of the spread that should hold the given
// share of labs, or NaN without enough evidence. The scores are earlier errors
// in spreads, oldest first. It is adaptive conformal inference (Gibbs and
// Candès, 2021), replayed from the scores so that it keeps no state.
func Width(scores []float64, coverage float64) float64 {
	level, width := coverage, math.NaN()
	sorted := make([]float64, 0, quantileScores+1)
	for i, score := range scores {
		if !math.IsNaN(width) {
			level -= levelStep * (1 - coverage)
			if score > width {
				level += levelStep
			}
			level = min(max(level, coverage/2), 1)
		}
		at, _ := slices.BinarySearch(sorted, score)
		sorted = slices.Insert(sorted, at, score)
		if i >= quantileScores {
			at, _ = slices.BinarySearch(sorted, scores[i-quantileScores])
			sorted = slices.Delete(sorted, at, at+1)
		}
		if n := float64(len(sorted)); coverage*(n+1) <= n+1e-9 || n == quantileScores {
			width = sorted[int(min(math.Ceil(level*(n+1)), n))-1]
		}
	}
	return width
}
