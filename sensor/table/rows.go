package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// readRow takes what one row below the header has for the wanted columns.
func (s *sheet) readRow(r *row) error {
	if r.unended && s.cutShort(r) {
		s.skipped.add("cut short", r.line)
		return nil
	}
	if s.paired {
		return s.readPairs(r)
	}
	columns := s.columns
	if s.long() {
		columns = s.columnsOf(r)
	}
	if s.sampled.clock != absent {
		s.fillDate(r)
	}
	if text := s.timeText(r, s.sampled); text != s.lastTime || text == "" {
		token, err := s.stamps.Add(text, r.line)
		if err != nil {
			return s.timeless(r, columns, text, err)
		}
		s.lastTime, s.lastToken = text, token
	}
	if err := s.checkWidth(r); err != nil {
		return err
	}
	s.summary.Rows++
	if columns == nil {
		s.summary.OtherRows++
	}
	switch {
	case s.labs:
		return s.addLabs(r, s.lastToken, columns)
	case s.long():
		for _, c := range columns {
			c.times = append(c.times, s.lastToken)
			s.addReading(c, r)
		}
	default:
		s.times = append(s.times, s.lastToken)
		for _, c := range columns {
			s.addReading(c, r)
		}
	}
	return nil
}

// fillDate gives a row with only a time of day the date above, as in a log whose
// date is written once a day. A time before the last may be the next day's, and gets none.
func (s *sheet) fillDate(r *row) {
	at := s.sampled.date
	if date := r.cell(at); date != "" || s.dateAbove == "" || at >= len(r.cells) || !hasDigit(r.cell(s.sampled.clock)) {
		s.dateAbove = cmp.Or(date, s.dateAbove)
		return
	}
	r.cells[at] = s.dateAbove
	token, err := s.stamps.Add(s.timeText(r, s.sampled), r.line)
	if err != nil || token < s.lastToken || token == s.lastToken && !s.long() {
		r.cells[at], s.dateAbove = "", ""
	}
}

func (s *sheet) readPairs(r *row) error {
	timed := false
	for i, c := range s.columns {
		text := s.timeText(r, c.timeAt)
		if text == "" && r.cell(c.at) == "" {
			continue // this column is shorter than others
		}
		token, err := s.stamps.Add(text, r.line)
		switch timed = timed || err == nil; {
		case err != nil:
			err = s.timeless(r, s.columns[i:i+1], text, err)
		case s.labs:
			err = s.addLabs(r, token, s.columns[i:i+1])
		default:
			c.times = append(c.times, token)
			s.addReading(c, r)
		}
		if err != nil {
			return err
		}
	}
	if !timed {
		return nil
	}
	s.summary.Rows++
	return s.checkWidth(r)
}

// cutShort reports whether a last line stops before its cells do, in a file whose rows are otherwise whole.
func (s *sheet) cutShort(r *row) bool {
	short := func(other row) bool { return len(other.cells) < len(s.header.cells) }
	return !r.empty() && short(*r) && s.summary.Rows > 0 &&
		!slices.ContainsFunc(s.body, func(other row) bool {
			return !other.unended && short(other) && s.stamps.Recognises(other.cell(s.sampled.date))
		})
}

// checkWidth refuses a row whose cells have slipped out from under their headers.
func (s *sheet) checkWidth(r *row) error {
	width := len(s.header.cells)
	if s.book != nil || len(r.cells) <= width {
		return nil
	}
	for _, above := range s.above {
		width = max(width, len(above.cells))
	}
	if extra := (row{cells: r.cells[min(width, len(r.cells)):]}); extra.empty() {
		return nil
	}
	return fmt.Errorf("it has %d cells but the header on line %d has %d: put quotes around cells that contain %q, such as numbers with commas",
		len(r.cells), s.header.line, len(s.header.cells), s.separator)
}

// timeless deals with a row whose time cannot be read: a unit row, a total, or a mistake.
func (s *sheet) timeless(r *row, columns []*column, text string, cause error) error {
	if !slices.ContainsFunc(columns, func(c *column) bool { return isNumber(r.cell(c.at)) }) {
		return s.checkRepeatedHeader(r)
	}
	switch {
	case text == "":
		s.skipped.add("without a time", r.line)
	case text[0] >= '0' && text[0] <= '9':
		return cause
	default:
		s.skipped.addCell(text, r.line)
	}
	return nil
}

// checkRepeatedHeader refuses tables that were joined although their columns or places differ.
func (s *sheet) checkRepeatedHeader(r *row) error {
	if date := r.cell(s.sampled.date); s.summary.Rows == 0 || date == "" || fold(date) != fold(s.header.cell(s.sampled.date)) {
		s.caption = cmp.Or(strings.TrimSpace(strings.Join(r.cells, " ")), s.caption)
		return nil
	}
	captions := func(above row) bool { return fold(strings.Join(above.cells, " ")) == fold(s.caption) }
	if isPlace(s.caption) && !slices.ContainsFunc(s.above, captions) {
		return fmt.Errorf("a second table, of %.60q, starts here: save each table as its own file", s.caption)
	}
	for _, c := range s.columns {
		if fold(r.cell(c.at)) != fold(s.header.cell(c.at)) {
			return fmt.Errorf("a second header starts here, with %q in place of %q: save each table as its own file", r.cell(c.at), s.header.cell(c.at))
		}
	}
	return nil
}

func (s *sheet) addReading(c *column, r *row) {
	switch quality := r.cell(c.qualityAt); {
	case !s.takes(c, r):
		c.values = append(c.values, math.NaN())
	case quality != "" && c.flagged(quality):
		c.values = append(c.values, math.NaN())
		c.skipped.add(badQuality, r.line)
	default:
		s.add(c, r.cell(c.at), r.line)
	}
}
