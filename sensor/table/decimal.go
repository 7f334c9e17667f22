package table

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"softsensor/sensor/notation"
)

// example is a cell to quote in a message; its line is zero if there is none.
type example struct {
	text string
	line int
}

// note keeps the earliest cell.
func (e *example) note(text string, line int) {
	if line > 0 && (e.line == 0 || line < e.line) {
		*e = example{strings.Clone(text), line}
	}
}

// marks is what some numbers show of their decimal mark.
type marks struct {
	// point and comma are the first that need each mark, and doubt the first such as 1,234, which fits both.
	point, comma, doubt example
	// withPoint and withComma hold the rows of those. Until they are settled, their mark is read as the decimal one.
	withPoint, withComma rowSet
}

// read returns the value of the number at a position. stored is set for a workbook's own numbers.
func (m *marks) read(n notation.Number, at int, cell example, stored bool) float64 {
	switch {
	case n.Point == n.Comma || stored && n.FitsPoint():
		return n.Point
	case !n.FitsComma():
		m.point.note(cell.text, cell.line)
		return n.Point
	case !n.FitsPoint():
		m.comma.note(cell.text, cell.line)
		return n.Comma
	}
	m.doubt.note(cell.text, cell.line)
	if math.Abs(n.Point) < math.Abs(n.Comma) {
		m.withPoint.add(at)
		return n.Point
	}
	m.withComma.add(at)
	return n.Comma
}

func (m *marks) shown() bool { return m.point.line > 0 || m.comma.line > 0 }

// only returns the one mark seen, if just one was.
func (m *marks) only() Decimal {
	switch {
	case m.point.line > 0 && m.comma.line == 0:
		return Point
	case m.comma.line > 0 && m.point.line == 0:
		return Comma
	}
	return ""
}

// fileMarks gathers what the series show or, if that is nothing, what the head's other columns do.
func (s *sheet) fileMarks() (file marks) {
	for _, one := range s.series {
		file.point.note(one.marks.point.text, one.marks.point.line)
		file.comma.note(one.marks.comma.text, one.marks.comma.line)
	}
	timeless := s.head.columns.where(func(c *column) bool { return c.role != RoleTime && c.numbers > 0 })
	for i := 0; i < len(s.head.data) && !file.shown(); i++ {
		for _, c := range timeless {
			r := &s.head.data[i]
			if n, ok := notation.ParseNumber(c.in(r)); ok {
				file.read(n, 0, example{c.in(r), r.line}, r.isStored(c.at))
			}
		}
	}
	return file
}

// settleMark decides a series' doubtful numbers by its column, or else by its file.
// The setting comes last, as it may be meant for the plant's other files.
func (s *sheet) settleMark(one *series) error {
	own, shown := &one.marks, s.marks.only()
	if own.shown() {
		shown = own.only()
	}
	mark := cmp.Or(shown, s.job.settings.Decimal)
	pointUsual := (s.source.separator == ',' || s.source.separator == 0) && s.marks.comma.line == 0
	var grouped rowSet
	switch {
	case own.doubt.line == 0 || pointUsual && own.withComma == nil:
		return nil
	case mark == Point:
		grouped = own.withComma
	case mark == Comma && !pointUsual:
		grouped = own.withPoint
	case mark == "":
		return s.ambiguous(own.doubt, one.title)
	}
	for at := 0; at < len(one.values) && grouped != nil; at++ {
		if grouped.has(at) {
			one.values[at] = math.Round(1000 * one.values[at])
		}
	}
	return nil
}

func (s *sheet) ambiguous(cell example, title string) error {
	n, _ := numberOf(cell.text)
	why := "no other number settles it"
	if m := s.marks; m.point.line > 0 && m.comma.line > 0 {
		why = fmt.Sprintf("the file has both %s (line %d) and %s (line %d)", m.point.text, m.point.line, m.comma.text, m.comma.line)
	}
	return fmt.Errorf("line %d: %s in column %q is ambiguous: it can be %g or %g, and %s; give the decimal mark with %s",
		cell.line, cell.text, title, n.Point, n.Comma, why, decimalSetting)
}
