package estimator

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"softsensor/model/conformal"
	"softsensor/sensor"
)

const (
	// calibrationLabs is how many of the newest errors are replayed.
	calibrationLabs = 300
	// After a run of equal labs the spread is near zero, and a score could be anything. These bound the width.
	minScore, maxScore = 0.1, 10
	// censoredLabs is how many labs a detection limit is remembered for.
	censoredLabs = 10
)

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
func calibrate(labs *labSet, forecasts []forecast, coverage float64) calibration {
	forecasts = newest(forecasts, calibrationLabs)
	scores := make([]float64, 0, len(forecasts))
	for i, l := range newest(labs.teaching, len(forecasts)) {
		value, spread := l.Published.Value, l.Published.Spread
		if math.IsNaN(value) || labs.wasMistakenAt(l.Published.Time) {
			value, spread = forecasts[i].value, forecasts[i].spread
		}
		// An estimate within a censored result's bound has an unknown error, not none.
		if score := math.Abs(l.Nearest(value)-value) / spread; score > 0 || score == 0 && l.Bound == sensor.Exact {
			scores = append(scores, min(max(score, minScore), maxScore))
		}
	}
	c := calibration{conformal.Width(scores, coverage), errorShape.Quantile((1 + coverage) / 2), math.NaN()}
	for _, l := range newest(labs.teaching, censoredLabs) {
		if l.Bound == sensor.Below {
			c.detection = l.Value
		}
	}
	return c
}
