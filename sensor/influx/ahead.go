package influx

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

const (
	forecastMeasurement = "effluent_forecast"
	outlookMeasurement  = "effluent_outlook"
)

// ForecastPoint is the row for a forecast, at the time that it is for, so that it lies beside the estimate and the lab of that time.
func ForecastPoint(f sensor.Forecast) Point {
	p := Point{measurement: forecastMeasurement, kind: tag{"horizon", notation.FormatHorizon(f.Horizon())}, target: f.Target, time: f.Time}
	p.number("value", f.Value)
	p.number("lower", f.Lower)
	p.number("upper", f.Upper)
	p.number("exceedance", f.Exceedance)
	p.text("quality", string(f.Quality))
	p.text("skill", string(f.Skill))
	p.text("made_at", f.MadeAt.UTC().Format(time.RFC3339))
	return p
}

// OutlookPoint is the row for an outlook, at the time that it was made.
func OutlookPoint(o sensor.Outlook) Point {
	p := Point{measurement: outlookMeasurement, kind: tag{"limit", o.Limit.Name()}, target: o.Target, time: o.Time}
	p.number("permitted", o.Limit.Value)
	p.number("so_far", o.SoFar)
	p.number("value", o.Value)
	p.number("lower", o.Lower)
	p.number("upper", o.Upper)
	p.number("exceedance", o.Exceedance)
	p.number("headroom", o.Headroom)
	p.text("from", o.From.UTC().Format(time.RFC3339))
	p.text("to", o.To.UTC().Format(time.RFC3339))
	return p
}
