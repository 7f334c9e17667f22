package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"softsensor/sensor/notation"
)

// absent is the position of a column that the file does not have.
const absent = -1

const (
	// headerRows is how many rows that are not empty are searched for the header. They also show a history's roles.
	headerRows = 300
	// labHeadRows is more, since a sign or a status may be rare.
	labHeadRows  = 5000
	maxHeadCells = 20 * MaxColumns
)

// head is the first rows of a file, which show its shape.
type head struct {
	// header is the row that names the columns. above holds all rows before the
	// first of the data: titles, groups, the header, tags and units.
	header   row
	above    []row
	headerAt int
	// body is the rest, from just below the header, and data those of its rows that are no unit, caption or total.
	body, data []row
	columns    columns
}

// readRows takes rows that are not empty, until it has so many rows or cells.
func readRows(next rows, maxRows, maxCells int) (taken []row, err error) {
	for cells := 0; len(taken) < maxRows && cells < maxCells; {
		var r row
		if err := next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !r.empty() {
			r.cells = slices.Clone(r.cells)
			taken, cells = append(taken, r), cells+len(r.cells)
		}
	}
	return taken, nil
}

// findHead finds the header. given stands in where the file has none.
func findHead(first []row, given []string, names *directory, isTime func(string) bool) (*head, error) {
	at := findHeader(first[:min(len(first), headerRows)], names, isTime)
	if len(given) > 0 && (at == absent || headerScore(first[at], names) < knownName) {
		first, at = append([]row{{cells: given}}, first...), 0
	}
	if at == absent {
		return nil, errors.New("no row names the columns: add a header row, or list the names under files.header in the config")
	}
	h := &head{header: first[at], headerAt: at, above: first[:at+1], body: first[at+1:]}
	if len(h.body) == 0 {
		return nil, fmt.Errorf("there are no rows of data below line %d: export it again", h.header.line)
	}
	width := len(widest(first).cells)
	for i, r := range h.body {
		timed := slices.ContainsFunc(r.cells, isTime)
		if timed && h.data == nil {
			h.above = first[:at+1+i]
		}
		if timed || h.data != nil && (isNumber(r.lead()) || clockAlone.MatchString(r.lead())) {
			h.data = append(h.data, r)
		}
	}
	if h.data == nil {
		h.data = h.body
	}
	for at := range width {
		h.columns = append(h.columns, newColumn(h, at, names))
	}
	return h, nil
}

func widest(of []row) row {
	return slices.MaxFunc(of, func(a, b row) int { return len(a.cells) - len(b.cells) })
}

// findHeader picks, of the rows that hold no time and have one below them, the
// one with most known names or else most words.
func findHeader(first []row, names *directory, isTime func(string) bool) int {
	best, most, timeBelow := absent, 0, false
	anyTime := slices.ContainsFunc(first, func(r row) bool { return slices.ContainsFunc(r.cells, isTime) })
	for at, r := range slices.Backward(first) {
		timed := slices.ContainsFunc(r.cells, func(text string) bool { return isTime(text) && !names.knows(text) })
		if !timed && (timeBelow || !anyTime) {
			if score := headerScore(r, names); score >= max(most, 1) {
				best, most = at, score
			}
		}
		timeBelow = timeBelow || timed
	}
	return best
}

// knownName is the least score of a header with a known name, which no count of other words reaches.
const knownName = MaxColumns + 1

func headerScore(r row, names *directory) (score int) {
	for at := range r.cells {
		switch text := r.cell(at); {
		case text == "" || isNumber(text) && !names.knows(text):
		case names.knows(text) || instantHeaders.has(plainHeader(text)) || valueHeaders.has(plainHeader(text)):
			score += 2 * knownName
		case nameHeaders.has(plainHeader(text)):
			score += knownName
		case unitAlone(text) == "" || strings.EqualFold(text, "ph"):
			score++
		}
	}
	return score
}

// unitAlone returns the unit that is all of a cell, without its brackets, or nothing.
func unitAlone(text string) string {
	if text = strings.Trim(text, "()[]"); notation.LikeUnit(text) {
		return text
	}
	return ""
}

// titles returns what a column may be called: each of its cells above the data, and its header
// after the name of its group, as in "Effluent COD".
func (h *head) titles(at int) []string {
	titles := []string{h.grouped(h.headerAt, at), h.grouped(h.headerAt+1, at)}
	for _, r := range h.above {
		titles = append(titles, r.cell(at))
	}
	return titles
}

// numbered tells a column from others with the same header.
func (h *head) numbered(at int) string { return fmt.Sprintf("%s #%d", h.header.cell(at), at+1) }

// distinctTitle is a column's header or, if another has that too, its group's name with it or else its position.
func (h *head) distinctTitle(at int) string {
	twins := h.columns.where(func(c *column) bool { return c.header == h.columns[at].header })
	if len(twins) == 1 {
		return twins[0].header
	}
	title := h.grouped(h.headerAt, at)
	if title == "" || twins.first(func(c *column) bool { return c.at != at && h.grouped(h.headerAt, c.at) == title }) != nil {
		return h.numbered(at)
	}
	return title
}

// grouped joins a name in one of the rows above to its group's, which a merged cell gives only once.
func (h *head) grouped(members, at int) string {
	if members < 1 || members >= len(h.above) || h.above[members].cell(at) == "" {
		return ""
	}
	for left := at; left >= 0; left-- {
		if group := h.above[members-1].cell(left); group != "" {
			return group + " " + h.above[members].cell(at)
		}
	}
	return ""
}

// stated returns a column's header and the cells between that and the data.
func (h *head) stated(at int) (texts []string) {
	for _, r := range h.above[h.headerAt:] {
		texts = append(texts, r.cell(at))
	}
	return texts
}

// unitOf returns a column's unit, from its header or a row of units.
func (h *head) unitOf(at int) string {
	for i, text := range h.stated(at) {
		if unit := unitAlone(text); i > 0 && notation.StatesUnit(unit) && !strings.Contains(unit, " ") || i > 0 && notation.IsUnit(unit) && unit != "-" {
			return unit
		}
		if _, unit := notation.CutUnit(text); unit != "" {
			return unit
		}
	}
	for _, r := range h.above[:h.headerAt] {
		if unit := unitAlone(r.cell(at)); notation.IsPlainlyUnit(unit) {
			return unit
		}
	}
	return ""
}

// meanOf moves from the first of a group's columns, as in Min, Avg and Max, to its mean.
func (h *head) meanOf(m match) match {
	for i := 1; i < len(h.above); i++ {
		groups, members := &h.above[i-1], &h.above[i]
		if groups.cell(m.at) != m.title || !extremeHeaders.has(plainHeader(members.cell(m.at))) {
			continue
		}
		for at := m.at + 1; at < len(h.columns) && groups.cell(at) == ""; at++ {
			if meanHeaders.has(plainHeader(members.cell(at))) {
				m.at = at
				break
			}
		}
		m.title += " " + members.cell(m.at)
	}
	return m
}

// headers lists the header's names, for a message.
func (h *head) headers() (names []string) {
	for _, c := range h.columns {
		if c.header != "" {
			names = append(names, c.header)
		}
	}
	return names
}

// expectedRows estimates a text file's rows from its head, so that its series need not grow.
func (h *head) expectedRows(size int64) int {
	if len(h.body) < headerRows/2 {
		return 0
	}
	bytes := 0
	for _, r := range h.body {
		for _, text := range r.cells {
			bytes += max(len(text), 3) + 1 // a head of empty cells must not promise too many rows
		}
	}
	return int(1.05 * float64(size) * float64(len(h.body)) / float64(bytes))
}
