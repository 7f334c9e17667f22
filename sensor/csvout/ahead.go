package csvout

import (
	"io"

	"softsensor/sensor"
)

// ForecastWriter writes made_at,time,target,value,lower,upper,exceedance,quality.
type ForecastWriter struct{ csvWriter }

// NewForecastWriter writes the header.
func NewForecastWriter(w io.Writer) *ForecastWriter {
	return &ForecastWriter{newCSVWriter(w, "made_at", "time", "target", "value", "lower", "upper", "exceedance", "quality")}
}

// Write adds a row.
func (w *ForecastWriter) Write(f sensor.Forecast) {
	w.time(f.MadeAt)
	w.time(f.Time)
	w.text(f.Target)
	for _, value := range [...]float64{f.Value, f.Lower, f.Upper, f.Exceedance} {
		w.number(value)
	}
	w.text(string(f.Quality))
	w.endRow()
}

// OutlookWriter writes time,target,limit,from,to,so_far,value,lower,upper,exceedance,headroom.
type OutlookWriter struct{ csvWriter }

// NewOutlookWriter writes the header.
func NewOutlookWriter(w io.Writer) *OutlookWriter {
	return &OutlookWriter{newCSVWriter(w, "time", "target", "limit", "from", "to", "so_far", "value", "lower", "upper", "exceedance", "headroom")}
}

// Write adds a row.
func (w *OutlookWriter) Write(o sensor.Outlook) {
	w.time(o.Time)
	w.text(o.Target)
	w.number(o.Limit.Value)
	w.time(o.From)
	w.time(o.To)
	for _, value := range [...]float64{o.SoFar, o.Value, o.Lower, o.Upper, o.Exceedance, o.Headroom} {
		w.number(value)
	}
	w.endRow()
}
