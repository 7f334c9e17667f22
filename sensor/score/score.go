// Package score compares published estimates with the labs that came later.
package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

const (
	// BoardLabs is how many of the newest labs the running scoreboard covers.
	BoardLabs = 100
	// verdictLabs is the fewest labs that a verdict rests on.
	verdictLabs = 10
)

// Compare sets each usable result beside the estimate published for its sample
// time. It leaves out those with no estimate, and those taken while the plant
// was not running. The results are in order of sample time.
func Compare(s sensor.Settings, h History, results []sensor.Result) ([]sensor.Comparison, error) {
	return compare(nil, results, 0, func(l sensor.Lab) (*Join, error) { return JoinLab(s, h, l) })
}

func scores(r sensor.Result) bool { return r.Usable() && !r.Thinned }

// compare appends the comparisons of the results from a position on.
func compare(comparisons []sensor.Comparison, results []sensor.Result, from int, join func(sensor.Lab) (*Join, error)) ([]sensor.Comparison, error) {
	reported := make([]*sensor.Result, 0, len(results))
	for i := range results {
		if scores(results[i]) {
			reported = append(reported, &results[i])
		}
	}
	slices.SortStableFunc(reported, func(a, b *sensor.Result) int { return a.FirstReported.Compare(b.FirstReported) })
	comparisons = slices.Grow(comparisons, len(results)-from)
	last := &sensor.Result{}
	sum, known := 0.0, 0
	for _, r := range results[from:] {
		if !scores(r) {
			continue
		}
		for ; known < len(reported) && !reported[known].FirstReported.After(r.SampledAt) && reported[known].SampledAt.Before(r.SampledAt); known++ {
			if sum += reported[known].Working(); !reported[known].SampledAt.Before(last.SampledAt) {
				last = reported[known]
			}
		}
		j, err := join(r.Lab)
		if err != nil {
			return nil, err
		}
		if known > 0 && j.Trainable && !math.IsNaN(j.Published.Value) {
			comparisons = append(comparisons, sensor.Comparison{Result: r, Estimate: j.Published, LastLab: last.Working(), MeanLab: sum / float64(known)})
		}
	}
	return comparisons, nil
}

// Summarise scores the comparisons. A censored result counts against a number
// only by how far the number lies on the wrong side of its bound.
func Summarise(comparisons []sensor.Comparison) sensor.Score {
	accuracy := func(number func(*sensor.Comparison) float64) sensor.Accuracy {
		said, labs := make([]float64, len(comparisons)), make([]float64, len(comparisons))
		for i := range comparisons {
			said[i] = number(&comparisons[i])
			labs[i] = comparisons[i].Result.Nearest(said[i])
		}
		n := float64(len(labs))
		return sensor.Accuracy{RMSE: floats.Distance(said, labs, 2) / math.Sqrt(n), MAE: floats.Distance(said, labs, 1) / n, R: stat.Correlation(said, labs, nil)}
	}
	score := sensor.Score{
		Labs:     len(comparisons),
		Model:    accuracy(func(c *sensor.Comparison) float64 { return c.Estimate.Value }),
		LastLab:  accuracy(func(c *sensor.Comparison) float64 { return c.LastLab }),
		MeanRMSE: accuracy(func(c *sensor.Comparison) float64 { return c.MeanLab }).RMSE,
	}
	var inside, intervals float64
	for _, c := range comparisons {
		if c.Estimate.Replayed {
			score.Replayed++
		}
		if e := c.Estimate; !math.IsNaN(e.Lower) {
			intervals++
			if lab := c.Result.Nearest(e.Value); e.Lower <= lab && lab <= e.Upper {
				inside++
			}
		}
	}
	score.Coverage = inside / intervals
	score.Verdict = sensor.TooFewLabs
	if score.Labs > 0 {
		score.Verdict = Judge(score.Labs, score.Model.RMSE, score.LastLab.RMSE, score.MeanRMSE, comparisons[0].MeanLab)
	}
	if score.Verdict == sensor.Losing && score.Model.RMSE < farWorse*score.LastLab.RMSE && !worseThroughout(comparisons) {
		score.Verdict = sensor.NoSkill
	}
	return score
}

// Losing withdraws "good" from every estimate. Short of farWorse times the last lab's error, one or two spikes must not decide it.
const farWorse = 2

// worseThroughout is Diebold and Mariano's test (1995), one-sided at 5%, that the estimates' squared errors exceed the last lab's.
func worseThroughout(comparisons []sensor.Comparison) bool {
	excess := make([]float64, len(comparisons))
	for i, c := range comparisons {
		model, lastLab := c.Result.Nearest(c.Estimate.Value)-c.Estimate.Value, c.Result.Nearest(c.LastLab)-c.LastLab
		excess[i] = model*model - lastLab*lastLab
	}
	mean, deviation := stat.MeanStdDev(excess, nil)
	return mean > 1.645*stat.StdErr(deviation, float64(len(excess)))
}

// Judge sets an error on some labs beside those of holding a number and of the labs' mean. Level is the size of a lab.
func Judge(labs int, rmse, heldRMSE, meanRMSE, level float64) sensor.Verdict {
	// With few labs a model can look better or worse by chance, so the margin is wider.
	margin, rounding := max(0.03, 0.6/math.Sqrt(float64(labs))), 1e-6*math.Abs(level)+1e-12
	switch {
	case labs < verdictLabs:
		return sensor.TooFewLabs
	case rmse > (1+2*margin)*heldRMSE+rounding:
		return sensor.Losing
	case rmse < (1-margin)*min(heldRMSE, meanRMSE)-rounding:
		return sensor.Skilled
	}
	return sensor.NoSkill
}

// Board is the running scoreboard: the published estimates against the newest results. It keeps only room to work in.
type Board struct {
	newest      []sensor.Result
	comparisons []sensor.Comparison
}

// Score takes a book's entries by sample time.
func (b *Board) Score(byTime []*lab.Entry, join func(sensor.Lab) (*Join, error)) (sensor.Score, error) {
	// Twice as many give the first scored lab a last lab and a mean to be compared with.
	newest := b.newest[:0]
	for i := len(byTime) - 1; i >= 0 && len(newest) < 2*BoardLabs; i-- {
		if e := byTime[i]; e.Counts() {
			newest = append(newest, e.Result())
		}
	}
	slices.Reverse(newest)
	comparisons, err := compare(b.comparisons[:0], newest, max(len(newest)-BoardLabs, 0), join)
	b.newest, b.comparisons = newest, comparisons
	board := Summarise(comparisons)
	if later := comparisons[len(comparisons)/2:]; board.Verdict == sensor.Losing && len(later) >= verdictLabs {
		// The misses of models long replaced must not count against the present one once it has caught up.
		if since := Summarise(later); since.Model.RMSE <= since.LastLab.RMSE {
			board = since
		}
	}
	return board, err
}
