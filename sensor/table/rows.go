package table

import (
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
		return s.addLabs(r, columns)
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

func (s *sheet) readPairs(r *row) error {
	timed := false
	for i, c := range s.columns {
		text := s.timeText(r, timeColumns{c.timeAt, absent, absent})
		token, err := s.stamps.Add(text, r.line)
		if err == nil {
			c.times, timed = append(c.times, token), true
			s.addReading(c, r)
		} else if err := s.timeless(r, s.columns[i:i+1], text, err); err != nil {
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

// checkRepeatedHeader refuses exports that were joined although their columns differ.
func (s *sheet) checkRepeatedHeader(r *row) error {
	if s.long() || s.summary.Rows == 0 || fold(r.cell(s.sampled.date)) != fold(s.header.cell(s.sampled.date)) || r.cell(s.sampled.date) == "" {
		return nil
	}
	for _, c := range s.columns {
		if fold(r.cell(c.at)) != fold(s.header.cell(c.at)) {
			return fmt.Errorf("a second header starts here, with %q in place of %q: save each table as its own file", r.cell(c.at), s.header.cell(c.at))
		}
	}
	return nil
}

// columnsOf returns the columns that a long row's tag belongs to.
func (s *sheet) columnsOf(r *row) []*column {
	tag := r.cell(s.tag)
	adopt := s.survey && isNumber(r.cell(s.value))
	if place := r.cell(s.place); place != "" {
		// A survey names by place only where the tag alone would mix several.
		if placed := s.tagged(place+" "+tag, adopt && s.severalPlaces); placed != nil {
			return placed
		}
	}
	return s.tagged(tag, adopt)
}

// maxTags bounds the memory of which tags are wanted.
const maxTags = 100_000

func (s *sheet) tagged(tag string, adopt bool) []*column {
	columns, known := s.byTag[tag]
	if known && (columns != nil || !adopt) {
		return columns
	}
	tag = strings.Clone(tag)
	found, _ := s.names.find(tag)
	if found == nil && adopt && tag != "" && len(s.names.wanted) < MaxColumns {
		found = []int{s.names.add(wanted{name: tag})}
	}
	for _, want := range found {
		at := slices.IndexFunc(s.columns, func(c *column) bool { return c.want == want })
		if at < 0 {
			at = len(s.columns)
			s.newColumn(want, s.value, tag)
		}
		columns = append(columns, s.columns[at])
	}
	if len(s.byTag) < maxTags || columns != nil {
		s.byTag[tag] = columns
		if columns == nil && strings.TrimSpace(tag) != "" {
			s.summary.OtherTags = append(s.summary.OtherTags, tag)
		}
	}
	return columns
}

func (s *sheet) addReading(c *column, r *row) {
	if quality := r.cell(c.qualityAt); quality != "" && c.flagged(quality) {
		c.values = append(c.values, math.NaN())
		c.skipped.add("of bad quality", r.line)
	} else {
		s.add(c, r.cell(c.at), r.line)
	}
}

var badQualities = strings.Fields("bad uncertain questionable doubtful invalid false fault fail err comm")

// flagged reports whether a quality cell disowns its value. Zero is good to
// some historians and bad to others, so numbers count only beside OPC's 192.
func (c *column) flagged(quality string) bool {
	if quality[0] <= '9' {
		return c.classicOPC && (len(quality) < 3 || (len(quality) == 3 && quality < "192"))
	}
	return quality[0]|0x20 != 'g' && slices.ContainsFunc(badQualities, func(word string) bool {
		return len(quality) >= len(word) && strings.EqualFold(quality[:len(word)], word)
	})
}
