package estimator

import (
	"math"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// newestHeld returns the run of held results with which the samples end, oldest first. It may hold void ones too.
func (ls *labSet) newestHeld() []*lab.Entry {
	results := ls.book.ByTime()
	end := len(results)
	for end > 0 && results[end-1].Status == sensor.LabVoid {
		end--
	}
	start := end
	for start > 0 && !results[start-1].Usable() {
		start--
	}
	return results[start:end]
}

// doubting returns the newest of the held results that speaks against the estimate, or nil. One that lies
// a little under it does not: it is far from the others only as a ratio, and being real would change nothing.
func doubting(held []*lab.Entry, e *sensor.Estimate, target sensor.Target) *lab.Entry {
	for _, r := range slices.Backward(held) {
		if under := e.Value - r.Value; r.Status == sensor.LabHeld && (target.Breaks(r.Value) || !(under >= 0 && under <= harmlessSpreads*e.Spread)) {
			return r
		}
	}
	return nil
}

const harmlessSpreads = 2

// typoOdds is how many held results are typos for each that is real. Each further one in a row counts as much for their being real.
const typoOdds = 2

// allowFor widens the estimate's interval to hold the results, and raises its chance by that of their being real.
func allowFor(held []*lab.Entry, e *sensor.Estimate, target sensor.Target) {
	var count, breaking float64
	for _, r := range held {
		if r.Status != sensor.LabHeld {
			continue
		}
		e.Lower, e.Upper = min(e.Lower, r.Value), max(e.Upper, r.Value)
		if count++; target.Breaks(r.Value) {
			breaking++
		}
	}
	if count > 0 && !math.IsNaN(e.Exceedance) {
		// A doubtful result within the limits is no reason to lower the chance.
		e.Exceedance += (1 - e.Exceedance) * breaking / (count + typoOdds)
	}
}
