package alarm

import (
	"fmt"
	"math"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

const (
	// At most namedDrivers inputs are named, each with at least driverShare of the forecast change.
	namedDrivers = 3
	driverShare  = 0.15
)

// Ahead is what is known of a target's future at one frame.
type Ahead struct {
	Estimate sensor.Estimate
	// Forecasts is by horizon, shortest first.
	Forecasts []sensor.Forecast
	// Drivers explain the one that Concern picks.
	Drivers []sensor.Driver
}

// Concern returns the position of the forecast that exceedance_ahead would speak
// of, or -1: the first that would raise it, or else the likeliest that would keep it raised.
// It may be called side by side with the other methods.
func (p *Panel) Concern(forecasts []sensor.Forecast) int {
	concern, highest := -1, clearShare*p.settings.Probability
	for i := range forecasts {
		if chance := forecasts[i].Exceedance; chance >= p.settings.Probability {
			return i
		} else if chance >= highest {
			concern, highest = i, chance
		}
	}
	return concern
}

// CheckAhead takes a target's next forecasts, and returns exceedance_ahead if it was raised or cleared.
func (p *Panel) CheckAhead(a Ahead) []sensor.Alarm {
	e := &a.Estimate
	i := p.plant.TargetIndex(e.Target)
	if i < 0 || len(a.Forecasts) == 0 {
		return nil
	}
	return p.follow(sensor.ExceedanceAhead, e.Target, e.Time, p.settings.Delay-p.plant.Step, func(was sensor.Alarm) call {
		k, t := p.Concern(a.Forecasts), p.plant.Targets[i]
		switch {
		case e.Quality == sensor.Bad && was.Active:
			return call{message: t.Name + " was forecast to go beyond its limit, and there is now no forecast. Take a sample"}
		case k < 0:
			return call{clear: true}
		}
		// What is likely already is likely_exceedance's to tell.
		c := call{raise: a.Forecasts[k].Exceedance >= p.settings.Probability && !(e.Exceedance >= p.settings.Probability)}
		if c.raise || was.Active {
			c.message = describeForecast(p.rules, a, a.Forecasts[k], t)
		}
		return c
	})
}

func describeForecast(r rules, a Ahead, f sensor.Forecast, t sensor.Target) string {
	limit, side := nearerLimit(t, f.Value)
	text := fmt.Sprintf("%s is forecast at %s for %s, %s ahead, against %s; the chance of being %s it is %s", t.Name,
		withUnit(notation.Rounded(f.Value, f.Upper-f.Lower), t), r.localTime(f.Time), notation.FormatHorizon(f.Horizon()),
		limit, side, notation.Chance(f.Exceedance))
	sign, change := 1.0, math.Abs(f.Value-a.Estimate.Value)
	if side == "below" {
		sign = -1
	}
	var names []string
	for _, d := range a.Drivers {
		if sign*d.Effect > driverShare*change {
			names = append(names, d.Input)
		}
	}
	if len(names) == 0 {
		return text + ". No input stands out: it follows from the recent level and the plant's usual pattern"
	}
	return text + ". Inputs that point that way: " + strings.Join(names[:min(len(names), namedDrivers)], ", ")
}
