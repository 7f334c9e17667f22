package xlsx

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
)

// UnsavedFormula stands in a cell whose formula was never calculated.
const UnsavedFormula = "formula with no saved result"

// Rows reads one sheet's stored values, whatever format displays them, unless that makes one a date or a bound.
type Rows struct {
	part *part
	// width is that of the widest row so far.
	line, width int
}

// What an empty cell and a column cost of a workbook's budget: as much work as so many bytes.
const gapCost, columnCost = 2, 1024

// Rows starts at a sheet's first row.
func (w *Workbook) Rows(sheet Sheet) *Rows { return &Rows{part: w.openPart(sheet.part)} }

// Next appends a row's cells up to the last that is not empty, or returns io.EOF. stored marks those that are stored as numbers.
func (s *Rows) Next(cells []string, stored []bool) (_ []string, _ []bool, line int, err error) {
	p := s.part
	for !p.opens("row") {
		if !p.advance() {
			return nil, nil, 0, p.err
		}
	}
	line, _ = strconv.Atoi(p.attribute("r"))
	s.line = cmp.Or(line, s.line+1)
	for at, depth := -1, len(p.open); p.advance() && len(p.open) >= depth; {
		if !p.opens("c") {
			continue
		}
		at = cmp.Or(columnNumber(p.attribute("r")), at+2) - 1
		text, isNumber, ok := s.cell()
		if !ok || text != "" && (at < len(cells) || at >= maxColumns) {
			return nil, nil, 0, fmt.Errorf("line %d is damaged: save the workbook again", s.line)
		}
		if gap := at - len(cells); text != "" {
			cells, stored = append(append(cells, make([]string, gap)...), text), append(append(stored, make([]bool, gap)...), isNumber)
			s.part.book.budget -= int64(gapCost*gap + columnCost*max(0, at-s.width))
			s.width = max(s.width, at)
		}
	}
	return cells, stored, s.line, p.err
}

// columnNumber gives 28 for AB7, and zero for no name.
func columnNumber(cell string) (number int) {
	for _, letter := range []byte(cell[:min(len(cell), len("XFDA"))]) {
		if letter >= 'A' && letter <= 'Z' {
			number = number*26 + int(letter-'A') + 1
		}
	}
	return number
}

func (s *Rows) cell() (text string, stored, ok bool) {
	kind := s.part.attribute("t")
	var format cellFormat
	if at, err := strconv.Atoi(cmp.Or(s.part.attribute("s"), "0")); err == nil && at >= 0 && at < len(s.part.book.formats) {
		format = s.part.book.formats[at]
	}
	text, formula, saved := s.part.content()
	switch {
	case formula && text == "" && (!saved || kind != "str"):
		return UnsavedFormula, false, true
	case kind == "s":
		text, ok = s.part.book.sharedString(text)
		return strings.ReplaceAll(text, "_x000D_", ""), false, ok
	case kind == "b":
		return strconv.FormatBool(text == "1"), false, true
	case kind != "" && kind != "n" || text == "":
		return text, false, true
	}
	if days, isSerial := Serial(text); format.date && isSerial && days > firstSerialDate {
		return SerialText(days, s.part.book.Since1904), false, true
	}
	if format.bound != sensor.Exact {
		text = string(format.bound) + text
	}
	return text, true, true
}

// firstSerialDate is in 1968: a smaller number is a value, whatever its format.
const firstSerialDate = 25000

// Serial reads a spreadsheet's count of days.
func Serial(text string) (days float64, ok bool) {
	if text == "" || text[0] > '9' || strings.ContainsAny(text, ":/") {
		return 0, false
	}
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return days, err == nil && days >= 0 && days < 1e5
}

// SerialText writes such a count as a date, with its time of day if it has one.
func SerialText(days float64, since1904 bool) string {
	if days == float64(int(days)) {
		return timestamp.Serial(days, since1904).Format(time.DateOnly)
	}
	return timestamp.Serial(days, since1904).Format("2006-01-02 15:04:05.999")
}
