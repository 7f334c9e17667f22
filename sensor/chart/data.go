package chart

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

// Data is what a trend chart draws.
type Data struct {
	Trend status.Trend `json:"trend"`
	Labs  Labs         `json:"labs"`
}

// Labs holds lab results compactly. The maps are by row, and list only the unusual.
type Labs struct {
	Times  []float64            `json:"times"`
	Values []float64            `json:"values"`
	From   map[int]float64      `json:"from"`
	Bounds map[int]sensor.Bound `json:"bounds"`
	Held   map[int]bool         `json:"held"`
	// Results are those that the rows stand for.
	Results []sensor.Result `json:"-"`
}

// LabsBetween keeps the results sampled in [from, to] that are not void.
func LabsBetween(results []sensor.Result, from, to time.Time) Labs {
	c := Labs{[]float64{}, []float64{}, map[int]float64{}, map[int]sensor.Bound{}, map[int]bool{}, nil}
	for _, r := range results {
		if r.Status == sensor.LabVoid || r.SampledAt.Before(from) || r.SampledAt.After(to) {
			continue
		}
		row := len(c.Times)
		c.Results = append(c.Results, r)
		c.Times, c.Values = append(c.Times, status.Seconds(r.SampledAt)), append(c.Values, r.Value)
		if r.IsComposite() {
			c.From[row] = status.Seconds(r.SampledFrom)
		}
		if r.Bound != sensor.Exact {
			c.Bounds[row] = r.Bound
		}
		if r.Status == sensor.LabHeld {
			c.Held[row] = true
		}
	}
	return c
}
