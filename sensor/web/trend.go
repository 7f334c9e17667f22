package web

import (
	"net/http"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

// trendSlices gives a wide screen about one peak and one trough to every two pixels.
const trendSlices = 1000

// chart is what a trend chart draws.
type chart struct {
	Trend status.Trend `json:"trend"`
	Labs  labColumns   `json:"labs"`
}

// labColumns holds lab results compactly. The maps are by row, and list only the unusual.
type labColumns struct {
	Times  []float64            `json:"times"`
	Values []float64            `json:"values"`
	From   map[int]float64      `json:"from"`
	Bounds map[int]sensor.Bound `json:"bounds"`
	Held   map[int]bool         `json:"held"`
}

// labsBetween keeps the results sampled in [from, to] that are not void.
func labsBetween(results []sensor.Result, from, to time.Time) labColumns {
	c := labColumns{[]float64{}, []float64{}, map[int]float64{}, map[int]sensor.Bound{}, map[int]bool{}}
	for _, r := range results {
		if r.Status == sensor.LabVoid || r.SampledAt.Before(from) || r.SampledAt.After(to) {
			continue
		}
		row := len(c.Times)
		c.Times, c.Values = append(c.Times, status.Seconds(r.SampledAt)), append(c.Values, r.Value)
		if !r.SampledFrom.IsZero() {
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

// The store counts nanoseconds in 64 bits, so times are kept well inside their range.
var firstTime, lastTime = time.Unix(0, 0), time.Date(2201, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Server) trend(r *http.Request) (chart, error) {
	target, results, err := s.results(r.Context(), r.FormValue("target"))
	if err != nil {
		return chart{}, err
	}
	from, err := queryTime(r, "from", firstTime)
	if err != nil {
		return chart{}, err
	}
	to, err := queryTime(r, "to", lastTime)
	if err != nil {
		return chart{}, err
	}
	if err := s.trends.Acquire(r.Context(), 1); err != nil {
		return chart{}, err
	}
	defer s.trends.Release(1)
	// A step beyond each end carries the line to the chart's edges.
	trend, err := s.backend.Trend(r.Context(), target.Name, from.Add(-s.plant.Step), to.Add(s.plant.Step), trendSlices)
	return chart{trend, labsBetween(results, from, to)}, err
}

func queryTime(r *http.Request, name string, absent time.Time) (time.Time, error) {
	text := r.FormValue(name)
	if text == "" {
		return absent, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil || t.Before(firstTime) || t.After(lastTime) {
		return t, Refusef("%s=%.40q is no time from 1970 to 2200: write it like 2027-01-02T06:00:00Z", name, text)
	}
	return t, nil
}
