package table

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
)

// unsavedFormula stands in a cell whose formula was never calculated.
const unsavedFormula = "formula with no saved result"

// worksheet reads one sheet's stored values, whatever format displays them, unless that makes one a date or a bound.
type worksheet struct {
	book *workbook
	part *part
	// width is that of the widest row so far.
	line, width int
}

// What an empty cell and a column cost of a workbook's budget: as much work as so many bytes.
const gapCost, columnCost = 2, 1024

func (w *workbook) open(sheet sheetEntry) source {
	s := &worksheet{book: w, part: w.openPart(sheet.part)}
	return source{next: s.next, since1904: w.since1904}
}

func (s *worksheet) next(r *row) error {
	p := s.part
	for !p.opens("row") {
		if !p.advance() {
			return p.err
		}
	}
	line, _ := strconv.Atoi(p.attribute("r"))
	s.line = cmp.Or(line, s.line+1)
	r.line, r.cells, r.stored = s.line, r.cells[:0], r.stored[:0]
	for at, depth := absent, len(p.open); p.advance() && len(p.open) >= depth; {
		if !p.opens("c") {
			continue
		}
		at = cmp.Or(columnNumber(p.attribute("r")), at+2) - 1
		text, stored, ok := s.cell()
		if !ok || text != "" && (at < len(r.cells) || at >= MaxColumns) {
			return fmt.Errorf("line %d is damaged: save the workbook again", s.line)
		}
		if gap := at - len(r.cells); text != "" {
			r.cells, r.stored = append(append(r.cells, make([]string, gap)...), text), append(append(r.stored, make([]bool, gap)...), stored)
			s.book.budget -= int64(gapCost*gap + columnCost*max(0, at-s.width))
			s.width = max(s.width, at)
		}
	}
	return p.err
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

func (s *worksheet) cell() (text string, stored, ok bool) {
	kind := s.part.attribute("t")
	var format cellFormat
	if at, err := strconv.Atoi(cmp.Or(s.part.attribute("s"), "0")); err == nil && at >= 0 && at < len(s.book.formats) {
		format = s.book.formats[at]
	}
	text, formula, saved := s.part.content()
	switch {
	case formula && text == "" && (!saved || kind != "str"):
		return unsavedFormula, false, true
	case kind == "s":
		text, ok = s.book.sharedString(text)
		return strings.ReplaceAll(text, "_x000D_", ""), false, ok
	case kind == "b":
		return strconv.FormatBool(text == "1"), false, true
	case kind != "" && kind != "n" || text == "":
		return text, false, true
	}
	if days, isSerial := serial(text); format.date && isSerial && days > firstSerialDate {
		return serialText(days, s.book.since1904), false, true
	}
	if format.bound != sensor.Exact {
		text = string(format.bound) + text
	}
	return text, true, true
}

// firstSerialDate is in 1968: a smaller number is a value, whatever its format.
const firstSerialDate = 25000

// serial reads a spreadsheet's count of days.
func serial(text string) (days float64, ok bool) {
	if text == "" || text[0] > '9' || strings.ContainsAny(text, ":/") {
		return 0, false
	}
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return days, err == nil && days >= 0 && days < 1e5
}

func serialText(days float64, since1904 bool) string {
	if days == float64(int(days)) {
		return timestamp.Serial(days, since1904).Format(time.DateOnly)
	}
	return timestamp.Serial(days, since1904).Format("2006-01-02 15:04:05.999")
}
