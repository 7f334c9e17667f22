package status

import (
	"time"

	"softsensor/sensor"
)

// Outlook is a sensor.Outlook as it is shown and published.
type Outlook struct {
	Time time.Time `json:"time"`
	// Name tells a target's limits apart, such as month_max_60, and Figure says what is limited: "monthly mean load".
	Name   string  `json:"name"`
	Figure string  `json:"figure"`
	Limit  float64 `json:"limit"`
	// Floor makes Limit the least that is allowed, and not the most.
	Floor bool        `json:"floor,omitempty"`
	Over  sensor.Span `json:"over"`
	Unit  string      `json:"unit,omitempty"`
	// From starts the period, and To starts the next.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// SoFar is the figure from the labs alone, of which there are some on Days days.
	SoFar      *float64 `json:"so_far,omitempty"`
	Days       int      `json:"days"`
	Value      *float64 `json:"value,omitempty"`
	Lower      *float64 `json:"lower,omitempty"`
	Upper      *float64 `json:"upper,omitempty"`
	Exceedance *float64 `json:"exceedance,omitempty"`
	Headroom   *float64 `json:"headroom,omitempty"`
}

// OutlooksOf shows a target's outlooks.
func OutlooksOf(outlooks []sensor.Outlook) []Outlook {
	var shown []Outlook
	for _, o := range outlooks {
		l := o.Limit
		shown = append(shown, Outlook{
			Time: o.Time.UTC(), Name: l.Name(), Figure: l.Figure(), Limit: l.Value, Floor: l.Floor, Over: l.Over, Unit: l.Unit,
			From: o.From.UTC(), To: o.To.UTC(), SoFar: Number(o.SoFar), Days: o.Days, Value: Number(o.Value),
			Lower: Number(o.Lower), Upper: Number(o.Upper), Exceedance: Number(o.Exceedance), Headroom: Number(o.Headroom),
		})
	}
	return shown
}
