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
	// recurring is how many like results held within the window show that they are real.
	recurring = 4
)

// screenLab sets the status of the last entry from those before it. A result
// far outside them is held. It is real after all, and releases its like, if its
// neighbour is also well out on that side or if such results keep coming.
func screenLab(entries []*labEntry) {
	e := entries[len(entries)-1]
	e.Status, e.Note, e.vague = LabOK, "", false
	if e.voided {
		e.Status = LabVoid
		return
	} else if e.Bound != Exact {
		e.Status = LabCensored
	}
	var previous *labEntry
	var held []*labEntry
	usable := make([]*labEntry, 0, typoWindow)
	for _, earlier := range slices.Backward(entries[:len(entries)-1]) {
		if previous == nil && !earlier.voided {
			previous = earlier
		}
		if earlier.Status == LabHeld && alike(earlier, e) {
			held = append(held, earlier)
		} else if earlier.teaches() {
			if usable = append(usable, earlier); len(usable) == typoWindow {
				break
			}
		}
	}
	if len(usable) < typoEvidence {
		return
	}
	if len(usable) == typoEvidence {
		// The first results had nothing to be judged by, until now.
		for i, early := range usable {
			usualOf(slices.Concat(usable[:i], usable[i+1:])).judge(early)
		}
		usable = slices.DeleteFunc(usable, func(e *labEntry) bool { return !e.teaches() })
	}
	u := usualOf(usable)
	u.judge(e)
	if len(entries) <= typoWindow/2 {
		// What was held on thin evidence gets a second look as the range fills in.
		for _, early := range entries {
			if early.Status == LabHeld {
				release(early)
				u.judge(early)
			}
		}
	}
	if side := u.side(e, math.Sqrt(u.ratio)); side != 0 && side == u.side(previous, math.Sqrt(u.ratio)) && alike(previous, e) {
		release(e, previous)
	} else if len(held)+1 >= recurring {
		release(append(held, e)...)
	}
}

// alike tells two results of one upset from a real result and a typo.
func alike(a, b *labEntry) bool {
	return math.Abs(a.working()-b.working()) <= (minTypoRatio-1)*min(math.Abs(a.working()), math.Abs(b.working()))
}

func release(entries ...*labEntry) {
	for _, e := range entries {
		if e.Status == LabHeld {
			e.Status, e.Note = LabOK, ""
		}
	}
}

// usualResults describes recent results.
type usualResults struct {
	low, median, high float64
	// ratio to the median makes a result suspect. It is NaN for a quantity that
	// is often zero or negative, of which ratios say nothing.
	ratio float64
}

func usualOf(entries []*labEntry) usualResults {
	values := make([]float64, len(entries))
	for i, e := range entries {
		values[i] = e.working()
	}
	slices.Sort(values)
	n := len(values)
	u := usualResults{values[0], values[n/2], values[n-1], math.NaN()}
	if u.low >= 0 && values[n/4] > 0 {
		// The quartile ratio to the power 3.3 is about 4.5 standard deviations of a log-normal.
		u.ratio = min(max(math.Pow(values[3*n/4]/values[n/4], 3.3), minTypoRatio), maxTypoRatio)
	}
	return u
}

func (u usualResults) side(e *labEntry, ratio float64) int {
	switch v := e.working(); {
	case v > u.median*ratio:
		return 1
	case v < u.median/ratio:
		return -1
	}
	return 0
}

func (u usualResults) judge(e *labEntry) {
	switch v := e.working(); {
	case e.Bound != Exact:
		e.vague = e.Bound == Below && v > u.high || e.Bound == Above && v < u.low
	case !e.accepted && u.side(e, u.ratio) != 0 && (v > u.high*typoMargin || v < u.low/typoMargin):
		e.Status = LabHeld
		e.Note = fmt.Sprintf("%g is far from the other results (%g to %g): correct it, or accept it if it is real", v, u.low, u.high)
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
