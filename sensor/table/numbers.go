package table

import (
	"math"
	"slices"
	"strings"
)

// numbers holds one series' values.
type numbers struct {
	// values is NaN for a cell that was skipped, and fault for one such as Bad.
	values  []float64
	skipped tally
	// words holds the value of the first words met, and switches the rows with one such as True, read as 1 or 0.
	words    map[string]float64
	switches rowSet
	marks    marks
}

// fault is how a sensor.Series marks a faulty reading.
var fault = math.Inf(1)

func isMeasured(value float64) bool { return value < fault }

// rowSet holds positions among a series' values, at a bit each.
type rowSet []uint64

func (s *rowSet) add(at int) {
	*s = append(*s, make(rowSet, max(0, at/64+1-len(*s)))...)
	(*s)[at/64] |= 1 << (at % 64)
}

func (s rowSet) has(at int) bool { return at/64 < len(s) && s[at/64]&(1<<(at%64)) != 0 }

// word returns the reading that a cell with no number stands for, which is added next.
func (ns *numbers) word(text string, line int) float64 {
	const maxWords = 100
	value, known := ns.words[text]
	if !known {
		if value = wordValue(text); len(ns.words) < maxWords {
			ns.words[strings.Clone(text)] = value
		}
	}
	if isMeasured(value) {
		ns.switches.add(len(ns.values))
	} else {
		ns.skipped.addCell(text, line)
	}
	return value
}

func wordValue(text string) float64 {
	if value, isSwitch := switchWords[strings.ToLower(text)]; isSwitch {
		return value
	}
	if isFault(text) {
		return fault
	}
	return math.NaN()
}

// settleSwitches takes back the words read as 1 or 0 if the column is a
// measurement after all: an analyser that is Off has not measured zero.
func (ns *numbers) settleSwitches() {
	if ns.switches == nil || !slices.ContainsFunc(ns.values, func(v float64) bool { return v != 0 && v != 1 && isMeasured(v) }) {
		return
	}
	for at := range ns.values {
		if ns.switches.has(at) {
			ns.leaveOut(at, at+1, math.NaN(), "on/off words among numbers")
		}
	}
}

// leaveOut replaces the numbers among some values, and counts them unless why is empty.
func (ns *numbers) leaveOut(from, to int, with float64, why string) {
	for i := from; i < to; i++ {
		if isMeasured(ns.values[i]) && why != "" {
			ns.skipped.add(why, 0)
		}
		ns.values[i] = with
	}
}
