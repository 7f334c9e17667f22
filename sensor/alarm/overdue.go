package alarm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// A target's usual wait for a lab is learnt from the reports of five weeks,
// so that weekends recur in it, and from no fewer than overdueReports.
const (
	overdueWindow  = 35 * 24 * time.Hour
	overdueReports = 12
	// mostReports bounds them for an analyser, which knows no weekends.
	mostReports = 500
	// overdueMinGaps is how many waits make a habit.
	overdueMinGaps = 3
	// overdueWeekends is a record long enough to hold two weekends.
	overdueWeekends = 15 * 24 * time.Hour
)

// labRhythm is how a target's results have lately come.
type labRhythm struct {
	// first and last are the oldest and the newest report that it rests on, or zero.
	first, last time.Time
	// wait is the second longest between reports, which passes over one holiday, plus a margin. It is zero while there are too few.
	wait time.Duration
}

func rhythmOf(entries []*lab.Entry) labRhythm {
	if len(entries) == 0 {
		return labRhythm{}
	}
	last := entries[len(entries)-1].FirstReported()
	r := labRhythm{first: last, last: last}
	var gaps []time.Duration
	for i, e := range slices.Backward(entries) {
		if n := len(entries) - i; n > mostReports || n > overdueReports && last.Sub(e.FirstReported()) > overdueWindow {
			break
		}
		if gap := r.first.Sub(e.FirstReported()); gap >= oneDelivery {
			gaps = append(gaps, gap)
		}
		r.first = e.FirstReported()
	}
	if len(gaps) >= overdueMinGaps {
		slices.Sort(gaps)
		// The margin lets one ordinary sample be skipped, after a weekend too.
		r.wait = gaps[len(gaps)-2] + gaps[len(gaps)/2]*3/2
	}
	return r
}

func overdue(r rules, was sensor.Alarm, now time.Time, labs labRhythm) call {
	if labs.last.IsZero() {
		return call{clear: true}
	}
	set := r.settings.LabOverdueAfter
	allowed := cmp.Or(set, labs.wait)
	if set == 0 && allowed > 0 && labs.last.Sub(labs.first) < overdueWeekends && reachesWeekend(labs.last.In(r.zone()), now) {
		allowed += 72 * time.Hour // from Friday morning to Monday morning, until the record shows whether the lab works weekends
	}
	if allowed == 0 || now.Sub(labs.last) <= allowed {
		// Only a new lab clears the alarm, not an allowance that grows at the weekend.
		return call{clear: set != 0 || labs.last.After(was.Since)}
	}
	return call{raise: true, message: fmt.Sprintf("no %s lab has arrived since %s: enter the latest results, or the estimates will drift", was.Target, r.localTime(labs.last))}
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
