package estimator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"softsensor/sensor"
)

const (
	// calibrationLabs is how many of the newest errors are replayed, and
	// quantileLabs how many each quantile is taken from.
	calibrationLabs, quantileLabs = 300, 150
	// adaptation is how far one miss moves the level of the quantile.
	adaptation = 0.02
	// After a run of equal labs the spread is near zero, and a score could be anything. These bound the width.
	minScore, maxScore = 0.1, 10
	// censoredLabs is how many labs a detection limit is remembered for.
	censoredLabs = 10
)

// conformalWidth returns the multiple of the spread that should hold the given
// share of labs, or NaN without enough evidence. The scores are earlier errors
// in spreads, oldest first. It is adaptive conformal inference (Gibbs and
// Candès, 2021), replayed from the scores so that it keeps no state.
func conformalWidth(scores []float64, coverage float64) float64 {
	level, width := coverage, math.NaN()
	sorted := make([]float64, 0, quantileLabs+1)
	for i, score := range scores {
		if !math.IsNaN(width) {
			level -= adaptation * (1 - coverage)
			if score > width {
				level += adaptation
			}
			level = min(max(level, coverage/2), 1)
		}
		at, _ := slices.BinarySearch(sorted, score)
		sorted = slices.Insert(sorted, at, score)
		if i >= quantileLabs {
			at, _ = slices.BinarySearch(sorted, scores[i-quantileLabs])
			sorted = slices.Delete(sorted, at, at+1)
		}
		if n := float64(len(sorted)); coverage*(n+1) <= n+1e-9 || n == quantileLabs {
			width = sorted[int(min(math.Ceil(level*(n+1)), n))-1]
		}
	}
	return width
}

// errorShape has the heavy tails that lab errors show.
var errorShape = distuv.StudentsT{Sigma: 1, Nu: 4}

// calibration turns an estimate's spread into an interval and a chance.
type calibration struct {
	// width is the interval's half-width in spreads, or NaN; reach is the same point of errorShape.
	width, reach float64
	// detection is the limit of a recent censored result, or NaN. Below it labs tell nothing apart.
	detection float64
}

func (c calibration) apply(e *sensor.Estimate, limit *float64, nonNegative bool) {
	half := c.width * e.Spread
	e.Lower, e.Upper = e.Value-half, e.Value+half
	if e.Value < c.detection {
		e.Lower, e.Upper = min(e.Lower, 0), max(e.Upper, c.detection)
	}
	if nonNegative {
		e.Lower = max(e.Lower, 0)
	}
	if limit != nil && !math.IsNaN(half) {
		e.Exceedance = errorShape.Survival((*limit - e.Value) / max(half, 1e-30) * c.reach)
	}
}

// calibrate scores the estimates as they were published. Where none was, or it
// was made while a since corrected lab was in use, the ensemble's own forecast
// from today's labs stands in.
func (e *Estimator) calibrate() {
	var tainted []window
	for _, entry := range e.book.Entries() {
		if !entry.Revised.IsZero() {
			tainted = append(tainted, window{entry.FirstReported.UnixNano() - 1, entry.Revised.Add(2 * e.settings.Step).UnixNano()})
		}
	}
	ledger := newest(e.working.ledger, calibrationLabs)
	scores := make([]float64, 0, len(ledger))
	for i, entry := range newest(e.entries, len(ledger)) {
		published := e.joins[windowOf(e.settings, entry.Lab)].published
		value, spread, at := published.Value, published.Spread, published.Time.UnixNano()
		if math.IsNaN(value) || slices.ContainsFunc(tainted, func(w window) bool { return w.From < at && at <= w.To }) {
			value, spread = ledger[i].value, ledger[i].spread
		}
		// An estimate within a censored result's bound has an unknown error, not none.
		if score := math.Abs(entry.Nearest(value)-value) / spread; score > 0 || score == 0 && entry.Bound == sensor.Exact {
			scores = append(scores, min(max(score, minScore), maxScore))
		}
	}
	e.calibration.detection = math.NaN()
	for _, entry := range newest(e.entries, censoredLabs) {
		if entry.Bound == sensor.Below {
			e.calibration.detection = entry.Value
		}
	}
	e.calibration.width = conformalWidth(scores, e.settings.Model.Coverage)
}
