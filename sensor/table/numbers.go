package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"softsensor/sensor/notation"
)

// column gathers what one file has for one input or target.
type column struct {
	want int
	// at is its cell in each row, and title what the file calls it.
	at    int
	title string
	how   closeness
	// qualityAt is the cell of a reading's quality, and qualifierAt that of a result's < or >.
	qualityAt, qualifierAt int
	// classicOPC is set by a quality of 192. lowQuality holds the runs of values with a lower one.
	classicOPC bool
	lowQuality [][2]int
	// onlyPlace, if set, is the Slug of the place whose rows it takes from a wide file.
	onlyPlace string
	// place and unit are its first value's, and last is its latest's. mixed tells of one that differs.
	place, unit example
	last        origin
	mixed       error
	// timeAt is where its own time stands, if the columns are paired.
	timeAt timeColumns
	// times is its own in the long and paired layouts. values is NaN for a cell that was skipped.
	times  []int64
	values []float64
	labs   []labRow

	skipped tally
	// switches holds the rows with a word such as True, read as 1 or 0.
	switches []int32
	marks    marks
	// doubts holds the numbers such as 1,234 that wait for a decimal mark. Others
	// were read with the file's at once; firstDoubt is the first of either kind.
	doubts     []doubt
	firstDoubt example
	assumed    bool
}

type doubt struct {
	row, line int32
	// comma is the value under a decimal comma; the column has the other.
	comma float64
}

// example is a cell to quote in a message; its line is zero if there is none.
type example struct {
	text string
	line int
}

// marks holds the first number that needs each decimal mark.
type marks struct {
	point, comma example
}

// only returns the one mark seen, if just one was.
func (m marks) only() Decimal {
	switch {
	case m.point.line > 0 && m.comma.line == 0:
		return Point
	case m.comma.line > 0 && m.point.line == 0:
		return Comma
	}
	return ""
}

var switchWords = map[string]float64{
	"true": 1, "on": 1, "yes": 1, "running": 1, "run": 1, "open": 1,
	"false": 0, "off": 0, "no": 0, "stopped": 0, "stop": 0, "closed": 0,
}

// add appends a cell's value to a column.
func (s *sheet) add(c *column, text string, line int) {
	c.values = append(c.values, s.number(c, text, line))
}

func (s *sheet) number(c *column, text string, line int) float64 {
	if text == "" {
		return math.NaN()
	}
	n, ok := plainNumber(text)
	if !ok && text[0]|0x20-'a' >= 26 { // a word is no number
		n, ok = notation.ParseNumber(text)
	}
	switch {
	case !ok:
		return s.word(c, text, line)
	case n.Point == n.Comma:
		return n.Point
	case !n.FitsComma():
		if c.marks.point.line == 0 {
			s.witness(&c.marks.point, &s.marks.point, Point, text, line)
		}
		return n.Point
	case !n.FitsPoint():
		if c.marks.comma.line == 0 {
			s.witness(&c.marks.comma, &s.marks.comma, Comma, text, line)
		}
		return n.Comma
	}
	if c.firstDoubt.line == 0 {
		c.firstDoubt = example{strings.Clone(text), line}
	}
	if s.mark == "" || (s.book != nil && s.mark == Comma) {
		c.doubts = append(c.doubts, doubt{int32(len(c.values)), int32(line), n.Comma})
		return n.Point
	}
	if c.assumed = true; s.mark == Comma {
		return n.Comma
	}
	return n.Point
}

func (s *sheet) witness(inColumn, inFile *example, mark Decimal, text string, line int) {
	*inColumn = example{strings.Clone(text), line}
	if inFile.line == 0 {
		*inFile = *inColumn
	}
	if s.mark == "" && cmp.Or(s.settings.Decimal, mark) == mark {
		s.mark = mark
	}
}

func (s *sheet) word(c *column, text string, line int) float64 {
	if !s.labs && len(text) <= len("running") && !c.skipped.has(text) {
		if value, ok := switchWords[strings.ToLower(text)]; ok {
			c.switches = append(c.switches, int32(len(c.values)))
			return value
		}
	}
	c.skipped.addCell(text, line)
	return math.NaN()
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainNumber is notation.ParseNumber for digits with at most one mark, which is
// nearly every cell of a large file, at a twentieth of the cost.
func plainNumber(text string) (n notation.Number, ok bool) {
	digits, sign := text, 1.0
	if text[0] == '-' {
		digits, sign = text[1:], -1
	}
	var whole int64
	mark := absent
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			whole = whole*10 + int64(digit)
		} else if mark == absent && i > 0 && (digits[i] == '.' || digits[i] == ',') {
			mark = i
		} else {
			return n, false
		}
	}
	const exactDigits = 15 // a float64 holds them, so one division rounds correctly
	value, other := sign*float64(whole), math.NaN()
	switch decimals := len(digits) - mark - 1; {
	case mark == absent:
		return notation.Number{Point: value, Comma: value}, len(digits) > 0 && len(digits) <= exactDigits
	case decimals == 0 || mark >= exactDigits:
		return n, false
	case len(digits)-1 > exactDigits:
		value, _ = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	case decimals == 3 && mark <= 3 && digits[0] != '0':
		value, other = value/1e3, value
	default:
		value /= powersOfTen[decimals]
	}
	if digits[mark] == ',' {
		return notation.Number{Point: other, Comma: value}, true
	}
	return notation.Number{Point: value, Comma: other}, true
}

// askOtherColumns looks for the decimal mark in the head's columns that were not wanted.
func (s *sheet) askOtherColumns() {
	var others column
	for _, r := range s.body {
		for at := range r.cells {
			if !s.holdsTimes(at) && s.stamps.Recognises(r.cell(s.sampled.date)) {
				s.number(&others, r.cell(at), r.line)
			}
		}
	}
}

// settleNumbers decides the column's doubtful cells, now that the whole file is
// known. The setting comes last, as it may be meant for the plant's other files.
func (s *sheet) settleNumbers(c *column) error {
	c.settleSwitches()
	shown := s.marks.only()
	if c.marks != (marks{}) {
		shown = c.marks.only()
	}
	mark := cmp.Or(shown, s.settings.Decimal)
	if c.assumed && mark != s.mark {
		return s.doubtful(c)
	}
	for _, d := range c.doubts {
		dotted := math.Abs(d.comma) > math.Abs(c.values[d.row])
		switch {
		case mark == Point || math.IsNaN(c.values[d.row]):
		case dotted && s.separator == ',' && s.marks.comma.line == 0:
		case dotted && s.book != nil && ((mark == "" && s.marks.comma.line == 0) || s.book.holdsNumber(int(d.line), c.at)):
		case mark == Comma:
			c.values[d.row] = d.comma
		default:
			return s.doubtful(c)
		}
	}
	return nil
}

func (s *sheet) doubtful(c *column) error {
	n, _ := notation.ParseNumber(c.firstDoubt.text)
	why := "no other number settles it"
	if m := s.marks; m.point.line > 0 && m.comma.line > 0 {
		why = fmt.Sprintf("the file has both %s (line %d) and %s (line %d)", m.point.text, m.point.line, m.comma.text, m.comma.line)
	}
	return fmt.Errorf("line %d: %s in column %q is ambiguous: it can be %g or %g, and %s; give the decimal mark with %s",
		c.firstDoubt.line, c.firstDoubt.text, c.title, n.Point, n.Comma, why, decimalSetting)
}

// settleSwitches takes back the words read as 1 or 0 if the column is a
// measurement after all: an analyser that is Off has not measured zero.
func (c *column) settleSwitches() {
	if len(c.switches) == 0 || !slices.ContainsFunc(c.values, func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) }) {
		return
	}
	for _, row := range c.switches {
		if !math.IsNaN(c.values[row]) {
			c.values[row] = math.NaN()
			c.skipped.add("on/off words among numbers", 0)
		}
	}
}
