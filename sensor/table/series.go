package table

import (
	"cmp"
	"math"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// series gathers what one table has for one input or target.
type series struct {
	scanner *scanner
	want    int
	// value is its column, and title what the file calls it.
	value *column
	title string
	how   closeness
	// unit is the one that its header states. place, if set, is the Slug of the place whose rows it takes from a wide table.
	unit, place string

	numbers
	labels labels
	// times holds a reading's token for each value, and samples what goes with each lab.
	times   []int64
	samples []sample

	// counted lists the labels whose numbers count.
	counted []*label
	sum     ColumnSummary
}

// add appends the row's cell, and returns the bound written before a lab's number. unit is that in the row's name.
func (s *series) add(r *row, changes int, unit string, labs bool) (bound sensor.Bound) {
	text, value := r.cell(s.value.at), math.NaN()
	n, ok := notation.ParseNumber(text)
	if !ok && text != "" {
		number, ownUnit := notation.CutValueUnit(text)
		if unit = cmp.Or(ownUnit, unit); labs {
			bound, number = notation.CutBound(number)
		}
		n, ok = notation.ParseNumber(strings.TrimSpace(number))
	}
	switch {
	case ok:
		value = s.marks.read(n, len(s.values), example{text, r.line}, r.isStored(s.value.at))
	case text == "":
	case labs:
		s.skipped.addCell(text, r.line)
	default:
		value = s.word(text, r.line)
	}
	l := s.labels.current
	if l == nil || changes != s.labels.changes || unit != l.unit {
		l = s.labels.note(len(s.values), changes, unit)
	}
	if s.values = append(s.values, value); isMeasured(value) {
		if l.numbers++; l.numbers == 1 {
			l.line = r.line
		}
		if value == 0 {
			l.zeros++
		} else if n := len(s.values); n > 1 && value == s.values[n-2] {
			l.held++
		}
	}
	return bound
}

// name is what a message calls it.
func (s *series) name() string {
	name, _ := notation.CutUnit(s.title)
	return name
}

// statedUnit is the unit of its first number that has one.
func (s *series) statedUnit() string {
	for _, l := range s.counted {
		if l.unit != "" {
			return l.unit
		}
	}
	return s.unit
}

// applyLabels leaves out the rows of other places and of quality control, and converts the rest.
// It gives doubted the runs that are faulty or only a bound.
func (s *series) applyLabels(doubted func(m meaning, from, to int)) {
	for at, run := range s.labels.runs {
		l, from, to := run.label, run.from, len(s.values)
		if at+1 < len(s.labels.runs) {
			to = s.labels.runs[at+1].from
		}
		switch {
		case l.elsewhere:
			s.leaveOut(from, to, math.NaN(), "")
		case l.meaning == control:
			s.leaveOut(from, to, math.NaN(), "of quality control (blanks, spikes, duplicates)")
		case l.meaning != sound:
			doubted(l.meaning, from, to)
		}
		for i := from; i < to && l.conversion != (notation.Conversion{}); i++ {
			s.values[i] = l.conversion.Apply(s.values[i])
		}
	}
}
