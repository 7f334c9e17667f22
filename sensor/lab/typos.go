package lab

import (
	"fmt"
	"math"
	"slices"

	"softsensor/sensor"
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

// screenLab sets the status of the last entry from those before it.
func screenLab(entries []*Entry) {
	e, analysed := entries[len(entries)-1], fromAnalyser(entries)
	e.Status, e.note, e.vague, e.Thinned, e.stuck = sensor.LabOK, "", false, false, stuck(entries)
	e.calm = len(entries) > 1 && entries[len(entries)-2].calm && entries[len(entries)-2].Status != sensor.LabHeld
	switch {
	case e.voided:
		e.Status = sensor.LabVoid
		return
	case analysed && e.stuck:
		e.drop("it repeats the analyser's last result: accept it if it is a new measurement")
		return
	case e.Bound != sensor.Exact:
		e.Status = sensor.LabCensored
	}
	if screenTypo(entries); analysed && e.Status == sensor.LabHeld && e.Value <= 0 {
		e.drop("the analyser's other results are well above zero: accept it if it is real")
	} else if analysed {
		thin(entries)
	}
}

// screenTypo judges the last entry by those before it. A result
// far outside them is held. It is real after all, and releases its like, if its
// neighbour is also well out on that side or if such results keep coming.
func screenTypo(entries []*Entry) {
	e := entries[len(entries)-1]
	var previous *Entry
	var held []*Entry
	low, high := math.Inf(1), math.Inf(-1)
	usable, noneHeld := make([]*Entry, 0, typoWindow), true
	for _, earlier := range slices.Backward(entries[:len(entries)-1]) {
		if previous == nil && earlier.Status != sensor.LabVoid {
			previous = earlier
		}
		if noneHeld = noneHeld && earlier.Status != sensor.LabHeld; earlier.Status == sensor.LabHeld && alike(earlier, e) {
			held = append(held, earlier)
		} else if earlier.informs() {
			low, high = min(low, earlier.Working()), max(high, earlier.Working())
			// Most results lie among the last few, and bear on none that is held.
			if e.calm && e.Bound == sensor.Exact && low <= e.Value && e.Value <= high {
				return
			}
			if usable = append(usable, earlier); len(usable) == typoWindow {
				break
			}
		}
	}
	if e.calm = noneHeld && len(usable) == typoWindow; len(usable) < typoEvidence {
		return
	}
	if len(usable) == typoEvidence {
		// The first results had nothing to be judged by, until now.
		for i, early := range usable {
			usualOf(slices.Concat(usable[:i], usable[i+1:])).judge(early)
		}
		usable = slices.DeleteFunc(usable, func(e *Entry) bool { return !e.informs() })
	}
	u := usualOf(usable)
	u.judge(e)
	if len(entries) <= typoWindow/2 {
		// What was held on thin evidence gets a second look as the range fills in.
		for _, early := range entries {
			if early.Status == sensor.LabHeld {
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
func alike(a, b *Entry) bool {
	return math.Abs(a.Working()-b.Working()) <= (minTypoRatio-1)*min(math.Abs(a.Working()), math.Abs(b.Working()))
}

func release(entries ...*Entry) {
	for _, e := range entries {
		if e.Status == sensor.LabHeld {
			e.Status, e.note = sensor.LabOK, ""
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

func usualOf(entries []*Entry) usualResults {
	values := make([]float64, len(entries))
	for i, e := range entries {
		values[i] = e.Working()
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

func (u usualResults) side(e *Entry, ratio float64) int {
	switch v := e.Working(); {
	case v > u.median*ratio:
		return 1
	case v < u.median/ratio:
		return -1
	}
	return 0
}

func (u usualResults) judge(e *Entry) {
	switch v := e.Working(); {
	case e.Bound != sensor.Exact:
		e.vague = e.Bound == sensor.Below && v > u.high || e.Bound == sensor.Above && v < u.low
	case !e.accepted && u.side(e, u.ratio) != 0 && (v > u.high*typoMargin || v < u.low/typoMargin):
		e.Status = sensor.LabHeld
		e.note = fmt.Sprintf("%g is far from the other results (%g to %g): correct it, or accept it if it is real", v, u.low, u.high)
	}
}
