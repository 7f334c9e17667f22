package table

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"softsensor/sensor/notation"
)

// labels records, for one series, what each value's row said of it. Values that differ in
// anything that is not understood must never make one series.
type labels struct {
	qualifiers []*qualifier
	all        []*label
	byKey      map[string]*label
	// runs says from which value on each label holds. current is the last one's, as of a count of the qualifiers' changes.
	runs       []labelRun
	current    *label
	changes    int
	key        []byte
	overflowed bool
}

// maxLabelCells bounds the memory of a series' labels.
const maxLabelCells = 1 << 20

// label is one combination of the qualifiers' cells, and of a unit in the value's own cell or name.
type label struct {
	cells []int32
	unit  string
	// line is that of its first number.
	line int
	valueCounts

	// meaning and conversion are what settle makes of it. elsewhere is set if it is of a place that was not chosen.
	meaning    meaning
	elsewhere  bool
	conversion notation.Conversion
}

type labelRun struct {
	from  int
	label *label
}

// note labels the value at a position, whose label may not be the current one.
func (ls *labels) note(at, changes int, unit string) *label {
	if ls.overflowed {
		return ls.current
	}
	ls.changes, ls.key = changes, ls.key[:0]
	for _, q := range ls.qualifiers {
		ls.key = binary.LittleEndian.AppendUint16(ls.key, uint16(q.now))
	}
	ls.key = append(ls.key, unit...)
	l := ls.byKey[string(ls.key)]
	if l == nil && len(ls.all)*len(ls.qualifiers) > maxLabelCells {
		ls.overflowed = true
		return ls.current
	}
	if l == nil {
		l = &label{unit: strings.Clone(unit)}
		for _, q := range ls.qualifiers {
			l.cells = append(l.cells, q.now)
		}
		ls.all, ls.byKey[string(ls.key)] = append(ls.all, l), l
	}
	if l != ls.current {
		ls.current, ls.runs = l, append(ls.runs, labelRun{at, l})
	}
	return l
}

// share tells the qualifiers which values came with their cells.
func (ls *labels) share() {
	for _, l := range ls.all {
		for i, q := range ls.qualifiers {
			c := &q.cells[l.cells[i]]
			c.valueCounts = valueCounts{c.numbers + l.numbers, c.zeros + l.zeros, c.held + l.held}
		}
	}
}

// settle gives each label its meaning and its unit, and returns those whose numbers count.
// If place is set, that is the Slug of the only one to take.
func (ls *labels) settle(place, unit string) (counted []*label) {
	for _, l := range ls.all {
		l.meaning = sound
		for i, q := range ls.qualifiers {
			switch cell := q.cells[l.cells[i]]; {
			case q.role == RoleUnit:
				l.unit = cmp.Or(l.unit, cell.text)
			case q.role == RolePlace && place != "":
				l.elsewhere = l.elsewhere || Slug(cell.text) != place
			case cell.meaning == control || cell.meaning == faulty && l.meaning != control || cell.meaning >= below && l.meaning == sound:
				l.meaning = cell.meaning
			}
		}
		if l.unit = cmp.Or(l.unit, unit); l.numbers > 0 && !l.elsewhere && l.meaning != faulty && l.meaning != control {
			counted = append(counted, l)
		}
	}
	return counted
}

// checkExplained refuses a series whose values differ in a cell that is not understood.
func (ls *labels) checkExplained(name string, counted []*label) error {
	const shown = 3
	var wordy, coded []error
	for i, q := range ls.qualifiers {
		var texts []string
		var lines []int
		seen, puzzling := map[string]bool{}, false
		for _, l := range counted {
			cell := q.cells[l.cells[i]]
			if key := cmp.Or(Slug(cell.text), cell.text); !seen[key] && cell.meaning < below && (l.meaning < below || !remarkHints.within(q.slug)) {
				seen[key], puzzling = true, puzzling || cell.meaning == unknown
				texts, lines = append(texts, cmp.Or(cell.text, emptyCell)), append(lines, l.line)
			}
		}
		switch {
		case !puzzling || len(texts) < 2:
		case q.numbers > 0:
			coded = append(coded, q.varies(name, texts, lines))
		default:
			wordy = append(wordy, q.varies(name, texts, lines))
		}
	}
	all := slices.Concat(wordy, coded)
	if ls.overflowed && all == nil {
		return fmt.Errorf("the rows of %s differ in too many ways: give the columns that have no bearing the role ignore with %s", name, roleSetting)
	}
	return errors.Join(all[:min(len(all), shown)]...)
}

// varies words the refusal of a series that has these different texts in the column, first on these lines.
func (q *qualifier) varies(name string, texts []string, lines []int) error {
	key, usual := q.key(), texts[0]
	keep := fmt.Sprintf("--keep %q (in the config, files: {keep: {%q: %q}})", key+"="+usual, key, usual)
	if q.role == RolePlace {
		return fmt.Errorf("line %d: %s is from %q here and from %q on line %d: choose one by setting its column to a name like %q, or with %s",
			lines[1], name, texts[1], usual, lines[0], texts[1]+" "+name, keep)
	}
	label, sensor := "column "+strings.TrimPrefix(q.String(), "column "), ""
	if q.doubted {
		sensor = "; if it is one more sensor, give it the role value"
	}
	return fmt.Errorf("line %d: the rows of %s differ in %s, which has %s, and it is not clear what that means: keep the rows that you want with %s, "+
		"or, if the column has no bearing, say so with --role %q (files: {roles: {%q: ignore}})%s", lines[1], name, label, quoteList(texts), keep, key+"=ignore", key, sensor)
}

// unitSource is a unit, and where it was stated.
type unitSource struct {
	unit, where string
	// fixed is set for the config's, to which others are converted.
	fixed bool
}

// convert finds each label's way to the series' unit. Where the config gives none, that is the first that a file states.
func convert(counted []*label, name, file string, to *unitSource) (from []string, err error) {
	var unstated *label
	for _, l := range counted {
		switch {
		case !notation.StatesUnit(l.unit):
			unstated = l
			continue
		case !notation.StatesUnit(to.unit):
			*to = unitSource{unit: l.unit, where: fmt.Sprintf("on line %d of %s", l.line, file)}
		}
		l.conversion, err = notation.Convert(l.unit, to.unit)
		switch same := notation.SameUnit(l.unit, to.unit); {
		case err != nil && to.fixed:
			return nil, fmt.Errorf("line %d: the unit of %s here is not the config's, and %w: correct the one that is wrong, or spell them alike if they are the same", l.line, name, err)
		case !same && !to.fixed:
			return nil, fmt.Errorf("line %d: %s is in %q here and in %q %s: give it a unit in the config to have them converted, or choose one by setting its column to a name like %q",
				l.line, name, l.unit, to.unit, to.where, name+" ("+to.unit+")")
		case !same && !slices.Contains(from, l.unit):
			from = append(from, l.unit)
		}
	}
	if unstated != nil && from != nil {
		return nil, fmt.Errorf("line %d: %s has no unit here, and is in %q elsewhere: fill in its unit", unstated.line, name, from[0])
	}
	return from, nil
}
