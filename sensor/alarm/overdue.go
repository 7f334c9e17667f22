package alarm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
)

// A target's usual wait for a lab is learnt from the reports of five weeks,
// so that weekends recur in it, and from no fewer than overdueReports.
const (
	overdueWindow  = 35 * 24 * time.Hour
	overdueReports = 12
	// overdueMinGaps is how many waits make a habit.
	overdueMinGaps = 3
	// overdueWeekends is a record long enough to hold two weekends.
	overdueWeekends = 15 * 24 * time.Hour
	// overdueBatch is how close reports are when they came as one delivery.
	overdueBatch = time.Minute
)

func (a *Panel) overdue(e sensor.Estimate, results []sensor.Result) alarmCall {
	reports := recentReports(results)
	if len(reports) == 0 {
		return alarmCall{clear: true}
	}
	last := reports[len(reports)-1]
	allowed := a.settings.LabOverdueAfter
	if allowed == 0 {
		allowed = usualLabWait(reports, e.Time, cmp.Or(a.plant.Location, time.UTC))
	}
	if allowed == 0 || e.Time.Sub(last) <= allowed {
		// Only a new lab clears the alarm, not an allowance that grows at the weekend.
		return alarmCall{clear: a.settings.LabOverdueAfter != 0 || last.After(a.find(sensor.LabOverdue, e.Target).Since)}
	}
	return alarmCall{raise: fmt.Sprintf("no %s lab has arrived since %s: enter the latest results, or the estimates will drift", e.Target, a.localTime(last))}
}

// recentReports returns when the latest samples were first reported, in order.
func recentReports(results []sensor.Result) []time.Time {
	var reports []time.Time
	for _, r := range slices.Backward(results) {
		if len(reports) >= overdueReports && results[len(results)-1].SampledAt.Sub(r.SampledAt) > overdueWindow {
			break
		}
		reports = append(reports, r.FirstReported)
	}
	slices.SortFunc(reports, time.Time.Compare)
	return reports
}

// usualLabWait returns the second longest wait between reports, which passes
// over one holiday, plus a margin. It is zero while there are too few.
func usualLabWait(reports []time.Time, now time.Time, plant *time.Location) time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(reports); i++ {
		if gap := reports[i].Sub(reports[i-1]); gap >= overdueBatch {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) < overdueMinGaps {
		return 0
	}
	slices.Sort(gaps)
	// The margin lets one ordinary sample be skipped, after a weekend too.
	wait := gaps[len(gaps)-2] + gaps[len(gaps)/2]*3/2
	last := reports[len(reports)-1]
	if last.Sub(reports[0]) < overdueWeekends && reachesWeekend(last.In(plant), now) {
		wait += 72 * time.Hour // from Friday morning to Monday morning, until the record shows whether the lab works weekends
	}
	return wait
}

// reachesWeekend reports whether the time from one moment to another reaches a
// weekend, or the Friday before it.
func reachesWeekend(from, to time.Time) bool {
	if from.Weekday() == time.Sunday {
		return true
	}
	days := max(0, int(time.Friday-from.Weekday()))
	return !to.Before(time.Date(from.Year(), from.Month(), from.Day()+days, 0, 0, 0, 0, from.Location()))
}
