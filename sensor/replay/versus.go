package replay

import (
	"math"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/score"
)

// Versus sets one target of two backtests side by side, on the labs that both have scored.
type Versus struct {
	Target        string
	First, Second sensor.Score
	// Verdict is Skilled if the second is clearly better, and Losing if it is clearly worse.
	Verdict sensor.Verdict
}

// Compare pairs the targets that have the same name and unit in both backtests.
func Compare(first, second *Backtest) (all []Versus) {
	for i, t := range first.Settings.Targets {
		k := second.Settings.TargetIndex(t.Name)
		if k < 0 || !notation.SameUnit(t.Unit, second.Settings.Targets[k].Unit) {
			continue
		}
		a, b := first.Targets[i].Comparisons, second.Targets[k].Comparisons
		a, b = alsoIn(a, b), alsoIn(b, a)
		v, level := Versus{Target: t.Name, First: score.Summarise(a), Second: score.Summarise(b)}, 0.0
		for _, c := range a {
			level = max(level, math.Abs(c.Result.Value))
		}
		beats := func(x, y sensor.Score) sensor.Verdict {
			return score.Judge(len(a), x.Model.RMSE, y.Model.RMSE, math.Inf(1), level)
		}
		if v.Verdict = beats(v.Second, v.First); beats(v.First, v.Second) == sensor.Skilled {
			v.Verdict = sensor.Losing
		}
		all = append(all, v)
	}
	return all
}

// alsoIn returns the comparisons whose labs the others have too.
func alsoIn(comparisons, others []sensor.Comparison) []sensor.Comparison {
	type sample struct {
		id string
		at int64
	}
	scored := map[sample]bool{}
	for _, c := range others {
		scored[sample{c.Result.ID, c.Result.SampledAt.UnixNano()}] = true
	}
	return slices.DeleteFunc(slices.Clone(comparisons), func(c sensor.Comparison) bool {
		return !scored[sample{c.Result.ID, c.Result.SampledAt.UnixNano()}]
	})
}
