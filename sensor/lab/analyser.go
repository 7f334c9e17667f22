package lab

import (
	"slices"
	"time"

	"softsensor/sensor"
)

const (
	// Results are an online analyser's once there are analyserResults, and the last paceResults came at least hourly.
	analyserResults, paceResults = 200, 100
	// From thinFrom results on, a model learns from about keptResults of a history, and from one in each longestGap at least.
	// With the default limit on rows, it then remembers four months.
	thinFrom, keptResults = 1500, 1000
	longestGap            = 175 * time.Minute // no whole part of a day, so that the results go round the clock
)

// fromAnalyser reports whether the last entry comes at an analyser's pace. What a person has typed or accepted never does.
func fromAnalyser(entries []*Entry) bool {
	n := len(entries)
	e := entries[n-1]
	return n >= analyserResults && !e.accepted && !e.By.Typed() &&
		e.SampledAt.Sub(entries[n-1-paceResults].SampledAt).Abs() <= paceResults*time.Hour
}

// stuck reports whether the last entry repeats a value that used to move, as an analyser's output does while it is down.
// What has been accepted or voided meanwhile does not end the run.
func stuck(entries []*Entry) bool {
	if len(entries) < 3 {
		return false
	}
	e, previous, before := entries[len(entries)-1], entries[len(entries)-2], entries[len(entries)-3]
	return e.Bound == sensor.Exact && sameValue(*e.Lab, *previous.Lab) && (previous.stuck || !sameValue(*previous.Lab, *before.Lab))
}

// drop takes a result out of use as if it were voided, until someone accepts it.
func (e *Entry) drop(why string) { e.Status, e.note = sensor.LabVoid, why }

// thin marks the last entry if it follows too closely on the last that a model learns from.
func thin(entries []*Entry) {
	e := entries[len(entries)-1]
	if len(entries) < thinFrom || !e.Teaches() {
		return
	}
	gap := min(e.SampledAt.Sub(entries[0].SampledAt).Abs()/keptResults, longestGap)
	for _, earlier := range slices.Backward(entries[:len(entries)-1]) {
		if e.SampledAt.Sub(earlier.SampledAt).Abs() >= gap {
			return
		} else if earlier.Teaches() {
			e.Thinned = true
			return
		}
	}
}
