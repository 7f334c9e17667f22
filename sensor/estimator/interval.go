package estimator

import (
	"math"

	"softsensor/model/conformal"
	"softsensor/sensor"
)

const (
	// calibrationLabs is how many of the newest errors are replayed.
	calibrationLabs = 300
	// censoredLabs is how many labs a detection limit is remembered for.
	censoredLabs = 10
	// A lab is a gross miss beyond grossSpreads, if that is also grossShare of the estimate.
	grossSpreads, grossShare = 20, 0.25
)

// calibration turns an estimate's spread into an interval and a chance.
type calibration struct {
	shape conformal.Shape
	// detection is the limit of a recent censored result, or NaN. Below it labs tell nothing apart.
	detection float64
	// missed is the newer of the last two samples that was a gross miss, or nil.
	missed *sensor.Lab
}

func (c calibration) apply(e *sensor.Estimate, target sensor.Target, nonNegative bool) {
	e.Lower, e.Upper = c.shape.Interval(e.Value, e.Spread)
	if e.Value < c.detection {
		e.Lower, e.Upper = min(e.Lower, 0), max(e.Upper, c.detection)
	}
	if nonNegative {
		e.Lower = max(e.Lower, 0)
	}
	e.Exceedance = c.shape.Outside(e.Value, e.Spread, target.Floor, target.Limit)
}

// calibrate scores the estimates as they were published. Where none was, or it
// was made while a since corrected lab was in use, the forecast from today's labs stands in.
func calibrate(labs *labSet, forecasts []prediction, coverage float64) calibration {
	forecasts = newest(forecasts, calibrationLabs)
	scores := conformal.New(coverage)
	var last lastTwo
	for i, l := range newest(labs.teaching, len(forecasts)) {
		said := prediction{l.Published.Value, l.Published.Spread}
		if math.IsNaN(said.value) || labs.wasMistakenAt(l.Published.Time) {
			said = forecasts[i]
		}
		miss := l.Nearest(said.value) - said.value
		// An estimate within a censored result's bound has an unknown error, not none.
		if miss != 0 || l.Bound == sensor.Exact {
			scores.Add(miss / said.spread)
		}
		if l.Usable() {
			last.note(l.Lab, math.Abs(miss) > max(grossSpreads*said.spread, grossShare*math.Abs(said.value)))
		}
	}
	c := calibration{scores.Shape(), math.NaN(), last.missed()}
	for _, l := range newest(labs.teaching, censoredLabs) {
		if l.Bound == sensor.Below {
			c.detection = l.Value
		}
	}
	return c
}

// lastTwo holds the two newest samples, the newest first, in whatever order their results have come.
type lastTwo [2]struct {
	lab   *sensor.Lab
	gross bool
}

func (last *lastTwo) note(l *sensor.Lab, gross bool) {
	for i, known := range last {
		if known.lab == nil || !l.SampledAt.Before(known.lab.SampledAt) {
			copy(last[i+1:], last[i:])
			last[i].lab, last[i].gross = l, gross
			return
		}
	}
}

func (last *lastTwo) missed() *sensor.Lab {
	for _, known := range last {
		if known.gross {
			return known.lab
		}
	}
	return nil
}
