package alarm

import (
	"fmt"
	"math"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// clearShare is the share of the raising chance under which the alarm clears. On real
// plants, an alarm that lingers longer adds far more false warnings than true ones.
const clearShare = 0.85

func exceedance(r rules, was sensor.Alarm, e sensor.Estimate, t sensor.Target) call {
	if e.Quality == sensor.Bad {
		if !was.Active {
			return call{}
		}
		// Losing the estimate is no sign that the effluent has recovered.
		return call{message: fmt.Sprintf("%s was likely beyond its limit, and there is now no estimate to show that it has recovered. Take a sample", t.Name)}
	}
	calibrated := !math.IsNaN(e.Exceedance)
	unlikely := !calibrated || e.Exceedance < clearShare*r.settings.Probability
	c := call{
		raise: e.Exceedance >= r.settings.Probability || !calibrated && t.Breaks(e.Value),
		clear: unlikely && wellWithin(r, t, e.Value),
	}
	if c.raise || was.Active {
		limit, side := nearerLimit(t, e.Value)
		c.message = fmt.Sprintf("%s is estimated at %s against %s", t.Name, withUnit(notation.Rounded(e.Value, e.Upper-e.Lower), t), limit)
		if calibrated {
			c.message += fmt.Sprintf("; the chance of being %s it is %s", side, notation.Chance(e.Exceedance))
		}
		c.message += ". Take a sample to confirm"
	}
	return c
}

// wellWithin reports whether the value is clear of the limits by the deadband.
func wellWithin(r rules, t sensor.Target, value float64) bool {
	margin := func(limit *float64) float64 {
		if t.Limit != nil && t.Floor != nil {
			// A narrow band, as for pH, must keep a middle in which the alarm clears.
			return min(r.settings.Deadband*math.Abs(*limit), (*t.Limit-*t.Floor)/4)
		}
		return r.settings.Deadband * math.Abs(*limit)
	}
	return (t.Limit == nil || value <= *t.Limit-margin(t.Limit)) && (t.Floor == nil || value >= *t.Floor+margin(t.Floor))
}
