package score

import (
	"slices"

	"softsensor/sensor"
)

const (
	// stretches is how many equal parts a history is cut into, to see whether one carries its verdict.
	stretches = 6
	// level is how near two errors are when neither is the smaller.
	level = 0.03
)

// RestsOn returns the one stretch of the comparisons without which estimates that are
// skilled, or losing, would be level with the yardsticks. It is nil if there is none.
func RestsOn(comparisons []sensor.Comparison) *sensor.Period {
	verdict, n := Summarise(comparisons).Verdict, len(comparisons)
	for i := 0; i < stretches && (verdict == sensor.Skilled || verdict == sensor.Losing); i++ {
		from, to := i*n/stretches, (i+1)*n/stretches
		rest := Summarise(slices.Concat(comparisons[:from], comparisons[to:]))
		if verdict == sensor.Skilled && rest.Model.RMSE > (1-level)*min(rest.LastLab.RMSE, rest.MeanRMSE) ||
			verdict == sensor.Losing && rest.Model.RMSE < (1+level)*rest.LastLab.RMSE {
			return &sensor.Period{From: comparisons[from].Result.SampledAt, To: comparisons[to-1].Result.SampledAt}
		}
	}
	return nil
}
