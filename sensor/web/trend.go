package web

import (
	"cmp"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/chart"
	"softsensor/sensor/status"
)

// trendSlices gives a wide screen about one peak and one trough to every two pixels.
const trendSlices = 1000

// The store counts nanoseconds in 64 bits, so times are kept well inside their range.
var firstTime, lastTime = time.Unix(0, 0), time.Date(2201, 1, 1, 0, 0, 0, 0, time.UTC)

// pastView serves the trend and the reports.
type pastView struct {
	plant   sensor.Settings
	admin   *admin.Admin
	backend Backend
	scans   *semaphore.Weighted
}

func (v pastView) trend(r *http.Request) (chart.Data, error) {
	target, err := analyteNamed(v.plant, r.FormValue("target"))
	if err != nil {
		return chart.Data{}, err
	}
	results, err := v.admin.Results(target)
	if err != nil {
		return chart.Data{}, err
	}
	from, err := queryTime(r, "from", firstTime)
	if err != nil {
		return chart.Data{}, err
	}
	to, err := queryTime(r, "to", lastTime)
	if err != nil {
		return chart.Data{}, err
	}
	if err := v.scans.Acquire(r.Context(), 1); err != nil {
		return chart.Data{}, err
	}
	defer v.scans.Release(1)
	// A step beyond each end carries the line to the chart's edges.
	trend, err := v.admin.Past.Trend(target, from.Add(-v.plant.Step), to.Add(v.plant.Step), trendSlices)
	return chart.Data{Trend: trend, Labs: chart.LabsBetween(results, from, to)}, err
}

// scored gives the estimate for the sample that was taken at a time, or from one to that time.
func (v pastView) scored(r *http.Request) (*status.Estimate, error) {
	target, targetErr := analyteNamed(v.plant, r.FormValue("target"))
	at, atErr := queryTime(r, "at", firstTime)
	from, fromErr := queryTime(r, "from", at)
	if err := cmp.Or(targetErr, atErr, fromErr); err != nil {
		return nil, err
	}
	if from.After(at) || at.Sub(from) > sensor.MaxComposite {
		return nil, admin.Refusef("from must lie in the 31 days before at")
	}
	estimate, err := v.admin.Past.Scored(sensor.Lab{Target: target, SampledFrom: from, SampledAt: at})
	return status.EstimateOf(estimate, at), err
}

func queryTime(r *http.Request, name string, absent time.Time) (time.Time, error) {
	text := r.FormValue(name)
	if text == "" {
		return absent, nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil || t.Before(firstTime) || t.After(lastTime) {
		return t, admin.Refusef("%s=%.40q is no time from 1970 to 2200: write it like 2027-01-02T06:00:00Z", name, text)
	}
	return t, nil
}
