package alarm

import (
	"fmt"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/permit"
)

// daily reports whether one result can be set against the limit, since it may be all that its day has.
func daily(l sensor.Limit) bool { return l.Over == sensor.Day && l.Load == "" }

// beyondAny reports whether the result by itself lies beyond a limit on a sample or a day.
func beyondAny(t sensor.Target, l sensor.Lab) bool {
	return t.BrokenBy(l) || slices.ContainsFunc(t.Limits, func(limit sensor.Limit) bool { return daily(limit) && limit.Breaks(l.Value) })
}

// limitBroken words the limit that a result breaks, or is empty. For a daily one, the mean of its day's results must break it too.
func limitBroken(r rules, t sensor.Target, e *lab.Entry, entries []*lab.Entry) string {
	if t.BrokenBy(*e.Lab) {
		limit, _ := nearerLimit(t, e.Value)
		return limit
	}
	for _, limit := range t.Limits {
		if !daily(limit) || !limit.Breaks(e.Value) {
			continue
		}
		today, start := resultsOfDay(r, permit.CountsAt(*e.Lab), entries)
		yesterday, start := resultsOfDay(r, start.Add(-1), entries)
		if before, _ := resultsOfDay(r, start.Add(-1), entries); len(today) < min(len(yesterday), len(before)) {
			break // more results are to come, so it is a matter for the outlook
		}
		days, err := permit.Periods(r.plant, nil, t, limit, today, e.ReportedAt)
		if err == nil && len(days) == 1 && limit.Breaks(days[0].Figure) {
			figure := days[0].Figure
			return fmt.Sprintf("the limit of a %s; its day stands at %s", limit, withUnit(notation.Rounded(figure, math.Abs(figure-limit.Value)), t))
		}
	}
	return ""
}

// resultsOfDay returns the results that count for the day that holds t, and its start. The entries are in order of first report.
func resultsOfDay(r rules, t time.Time, entries []*lab.Entry) (results []sensor.Result, start time.Time) {
	from, to := permit.Bounds(r.plant, sensor.Day, t)
	for _, other := range slices.Backward(entries) {
		if other.FirstReported().Before(from) {
			break
		}
		if at := permit.CountsAt(*other.Lab); !at.Before(from) && at.Before(to) {
			results = append(results, other.Result())
		}
	}
	return results, from
}
