package sensor

import (
	"fmt"
	"math"
	"slices"
)

const (
	// A result is judged against the last typoWindow results, once there are typoEvidence.
	typoWindow, typoEvidence = 60, 8
	// A slipped decimal point is a factor of ten. A steady series is suspect
	// from minTypoRatio times its median, a noisy one from maxTypoRatio.
	minTypoRatio, maxTypoRatio = 4.0, 7.0
	// typoMargin is how far a suspect must also lie beyond every recent result.
	typoMargin = 1.5
)

// screenLab sets the status of the last entry from those before it. A result
// far outside them is held, unless its neighbour is out on the same side: two
// in a row are a real upset, and the second releases the first.
func screenLab(entries []*labEntry) {
	e := entries[len(entries)-1]
	e.Status, e.Note = LabOK, ""
	switch {
	case e.voided:
		e.Status = LabVoid
		return
	case e.Bound != Exact:
		e.Status = LabCensored
		return
	}
	var previous *labEntry
	recent := make([]float64, 0, typoWindow)
	for _, earlier := range slices.Backward(entries[:len(entries)-1]) {
		if previous == nil && !earlier.voided {
			previous = earlier
		}
		if earlier.Usable() {
			if recent = append(recent, earlier.working()); len(recent) == typoWindow {
				break
			}
		}
	}
	if len(recent) < typoEvidence {
		return
	}
	slices.Sort(recent)
	n := len(recent)
	low, median, high := recent[0], recent[n/2], recent[n-1]
	if low < 0 || recent[n/4] <= 0 {
		return // ratios say nothing about a quantity that is often zero or negative
	}
	// The quartile ratio to the power 3.3 is about 4.5 standard deviations of a log-normal.
	ratio := min(max(math.Pow(recent[3*n/4]/recent[n/4], 3.3), minTypoRatio), maxTypoRatio)
	side := func(v, ratio float64) int {
		switch {
		case v > median*ratio:
			return 1
		case v < median/ratio:
			return -1
		}
		return 0
	}
	if run := side(e.Value, math.Sqrt(ratio)); run != 0 && run == side(previous.working(), math.Sqrt(ratio)) {
		if previous.Status == LabHeld {
			previous.Status, previous.Note = LabOK, ""
		}
		return
	}
	if !e.accepted && side(e.Value, ratio) != 0 && (e.Value > high*typoMargin || e.Value < low/typoMargin) {
		e.Status = LabHeld
		e.Note = fmt.Sprintf("%g is far from the recent results (%g to %g): correct it, or accept it if it is real", e.Value, low, high)
	}
}

// working is the number to learn from. A censored result lies half its limit
// beyond the limit, which is the usual substitution below a detection limit.
func (l Lab) working() float64 {
	switch l.Bound {
	case Below:
		return l.Value - math.Abs(l.Value)/2
	case Above:
		return l.Value + math.Abs(l.Value)/2
	default:
		return l.Value
	}
}

// nearest is the value closest to estimate that the result allows.
func (l Lab) nearest(estimate float64) float64 {
	switch l.Bound {
	case Below:
		return min(estimate, l.Value)
	case Above:
		return max(estimate, l.Value)
	default:
		return l.Value
	}
}
