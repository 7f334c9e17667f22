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

// numbers reads one series' cells.
type numbers struct {
	file *decimals
	// values is NaN for a cell that was skipped, and fault for one such as Bad.
	values  []float64
	skipped tally
	// words holds the value of the first words met; it is nil for labs, where none has one.
	// switches holds the rows with one such as True, read as 1 or 0.
	words    map[string]float64
	switches []int32
	marks    marks
	// doubts holds the numbers such as 1,234 that wait for a decimal mark. Others
	// were read with the file's at once; firstDoubt is the first of either kind.
	doubts     []doubt
	firstDoubt struct {
		example
		number notation.Number
	}
	assumed bool
}

// fault is how a sensor.Series marks a faulty reading.
var fault = math.Inf(1)

func isMeasured(value float64) bool { return value < fault }

// decimals is what a whole file shows of its decimal mark.
type decimals struct {
	marks marks
	// mark is the one to read doubtful numbers with at once, when it is known.
	mark, setting Decimal
	// pointUsual is set where 1.234 has a decimal point unless some number has a decimal comma.
	pointUsual bool
}

type doubt struct {
	row int32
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

func parseNumber(text string) (notation.Number, bool) {
	if n, ok := plainNumber(text); ok || text == "" || isLetter(text[0]) {
		return n, ok
	}
	return notation.ParseNumber(text)
}

// choose returns the value of the number that is added next. stored is set for a workbook's own numbers.
func (ns *numbers) choose(n notation.Number, text string, stored bool, line int) float64 {
	switch {
	case n.Point == n.Comma || stored && n.FitsPoint():
		return n.Point
	case !n.FitsComma():
		if ns.marks.point.line == 0 {
			ns.file.witness(&ns.marks.point, &ns.file.marks.point, Point, text, line)
		}
		return n.Point
	case !n.FitsPoint():
		if ns.marks.comma.line == 0 {
			ns.file.witness(&ns.marks.comma, &ns.file.marks.comma, Comma, text, line)
		}
		return n.Comma
	}
	if ns.firstDoubt.line == 0 {
		ns.firstDoubt.example, ns.firstDoubt.number = example{strings.Clone(text), line}, n
	}
	if ns.file.mark == "" {
		ns.doubts = append(ns.doubts, doubt{int32(len(ns.values)), n.Comma})
		return n.Point
	}
	if ns.assumed = true; ns.file.mark == Comma {
		return n.Comma
	}
	return n.Point
}

func (d *decimals) witness(inColumn, inFile *example, mark Decimal, text string, line int) {
	*inColumn = example{strings.Clone(text), line}
	if inFile.line == 0 {
		*inFile = *inColumn
	}
	if d.mark == "" && cmp.Or(d.setting, mark) == mark {
		d.mark = mark
	}
}

// askHead looks for the decimal mark in the columns that were not wanted, if the others have not shown it.
func (d *decimals) askHead(h *head) {
	others, timeless := numbers{file: d}, h.columns.where(func(c *column) bool { return c.role != RoleTime && c.numbers > 0 })
	for i := 0; i < len(h.data) && d.marks == (marks{}); i++ {
		for _, c := range timeless {
			r := &h.data[i]
			if n, ok := parseNumber(c.in(r)); ok {
				others.choose(n, c.in(r), r.isStored(c.at), r.line)
			}
		}
	}
}

func (ns *numbers) word(text string, line int) float64 {
	const maxWords = 100
	value, known := ns.words[text]
	if !known && ns.words != nil {
		var isSwitch bool
		switch value, isSwitch = switchWords[strings.ToLower(text)]; {
		case isSwitch:
		case isFault(text):
			value = fault
		default:
			value = math.NaN()
		}
		if known = true; len(ns.words) < maxWords {
			ns.words[strings.Clone(text)] = value
		}
	}
	if known && isMeasured(value) {
		ns.switches = append(ns.switches, int32(len(ns.values)))
		return value
	}
	if ns.skipped.addCell(text, line); known {
		return value
	}
	return math.NaN()
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainNumber is notation.ParseNumber for digits with at most one mark, which is
// nearly every cell of a large file, at a twentieth of the cost.
func plainNumber(text string) (n notation.Number, ok bool) {
	digits, sign := text, 1.0
	if strings.HasPrefix(text, "-") {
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

// settle decides the doubtful cells, now that the whole file is known.
// The setting comes last, as it may be meant for the plant's other files.
func (ns *numbers) settle(title string) error {
	ns.settleSwitches()
	shown := ns.file.marks.only()
	if ns.marks != (marks{}) {
		shown = ns.marks.only()
	}
	mark := cmp.Or(shown, ns.file.setting)
	if ns.assumed && mark != ns.file.mark {
		return ns.doubtful(title)
	}
	for _, d := range ns.doubts {
		dotted := math.Abs(d.comma) > math.Abs(ns.values[d.row])
		switch {
		case mark == Point || dotted && ns.file.pointUsual && ns.file.marks.comma.line == 0:
		case mark == Comma:
			ns.values[d.row] = d.comma
		default:
			return ns.doubtful(title)
		}
	}
	return nil
}

func (ns *numbers) doubtful(title string) error {
	n, why := ns.firstDoubt.number, "no other number settles it"
	if m := ns.file.marks; m.point.line > 0 && m.comma.line > 0 {
		why = fmt.Sprintf("the file has both %s (line %d) and %s (line %d)", m.point.text, m.point.line, m.comma.text, m.comma.line)
	}
	return fmt.Errorf("line %d: %s in column %q is ambiguous: it can be %g or %g, and %s; give the decimal mark with %s",
		ns.firstDoubt.line, ns.firstDoubt.text, title, n.Point, n.Comma, why, decimalSetting)
}

// settleSwitches takes back the words read as 1 or 0 if the column is a
// measurement after all: an analyser that is Off has not measured zero.
func (ns *numbers) settleSwitches() {
	if len(ns.switches) == 0 || !slices.ContainsFunc(ns.values, func(v float64) bool { return v != 0 && v != 1 && isMeasured(v) }) {
		return
	}
	for _, row := range ns.switches {
		ns.values[row] = math.NaN()
		ns.skipped.add("on/off words among numbers", 0)
	}
}
