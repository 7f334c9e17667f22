package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"softsensor/sensor/notation"
)

// absent is the position of a column that the file does not have.
const absent = -1

// layout is what the head of a file shows of its shape.
type layout struct {
	// header is the row that names the columns. above holds all rows before the
	// first of the data: titles, groups, tags and units too.
	header row
	above  []row
	// body is the rest of the head, from just below the header.
	body  []row
	width int

	// dates lists every column of dates.
	dates                   []int
	sampled, reported, from timeColumns
	// tag and value are absent in the wide layout.
	tag, value                                      int
	status, quality, id, bound, review, place, unit int
}

func (l *layout) long() bool { return l.tag != absent }

// findLayout works out which rows and columns do what.
func findLayout(head []row, s Settings, names *directory, labs bool, isTime func(string) bool) (*layout, error) {
	if len(head) == 0 {
		return nil, errors.New("it is empty: export it again")
	}
	at := findHeader(head, names, isTime)
	if len(s.Header) > 0 && (at == absent || headerScore(head[at], names) < knownName) {
		head, at = append([]row{{cells: s.Header}}, head...), 0
	}
	if at == absent {
		return nil, errors.New("no row names the columns: add a header row, or list the names under files.header in the config")
	}
	l := &layout{header: head[at], body: head[at+1:]}
	if len(l.body) == 0 {
		return nil, fmt.Errorf("there are no rows of data below line %d: export it again", l.header.line)
	}
	for _, r := range head {
		l.width = max(l.width, len(r.cells))
	}
	if l.width > MaxColumns {
		return nil, fmt.Errorf("it has %d columns and the limit is %d: export fewer", l.width, MaxColumns)
	}
	if err := l.findTimes(s, names, labs, isTime); err != nil {
		return nil, err
	}
	first := slices.IndexFunc(l.body, func(r row) bool { return isTime(r.cell(l.sampled.date)) })
	l.above = head[:at+1+max(0, first)]
	l.findRoles(names)
	l.place, l.unit = l.findPlaceColumn(names, labs), absent
	if at := l.find(unitRole, names); l.long() && at != l.tag {
		l.unit = at
	}
	return l, nil
}

// findHeader picks, of the rows that hold no time and have one below them, the
// one with most known names or else most words.
func findHeader(head []row, names *directory, isTime func(string) bool) int {
	best, most, timeBelow := absent, 0, false
	anyTime := slices.ContainsFunc(head, func(r row) bool { return slices.ContainsFunc(r.cells, isTime) })
	for at, r := range slices.Backward(head) {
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

func (d *directory) knows(text string) bool {
	_, how := d.find(strings.TrimSpace(text))
	return how != unrelated
}

// knownName is the least score of a header with a known name, which no count of other words reaches.
const knownName = MaxColumns + 1

func headerScore(r row, names *directory) (score int) {
	for at := range r.cells {
		switch text := r.cell(at); {
		case text == "":
		case names.knows(text):
			score += 2 * knownName
		case isNumber(text) || (unitAlone.MatchString(text) && !strings.EqualFold(text, "ph")):
		case instantRole.rank(text) >= 0 || valueRole.rank(text) >= 0:
			score += 2 * knownName
		case tagRole.rank(text) >= 0:
			score += knownName
		default:
			score++
		}
	}
	return score
}

func isNumber(text string) bool {
	_, rest := notation.CutBound(text)
	_, ok := notation.ParseNumber(rest)
	return ok
}

// count returns how many of a column's cells in the head pass a test.
func (l *layout) count(at int, test func(string) bool) (n int) {
	for i := range l.body {
		if text := l.body[i].cell(at); text != "" && test(text) {
			n++
		}
	}
	return n
}

func (l *layout) holdsTimes(at int) bool {
	return slices.Contains(l.dates, at) || l.sampled.has(at) || l.reported.has(at) || l.from.has(at)
}

// find returns the column whose header ranks best in a role.
func (l *layout) find(r role, names *directory) int {
	best, top := absent, len(r)
	for at := range l.header.cells {
		text := l.header.cell(at)
		if rank := r.rank(text); rank >= 0 && rank < top && !l.holdsTimes(at) && !names.knows(text) {
			best, top = at, rank
		}
	}
	return best
}

func (l *layout) findRoles(names *directory) {
	l.status, l.id, l.bound = l.find(statusRole, names), l.find(idRole, names), l.find(boundRole, names)
	l.review, l.quality = l.find(reviewRole, names), l.find(qualityRole, names)
	l.tag, l.value = l.find(tagRole, names), l.find(valueRole, names)
	if l.value == absent && slices.ContainsFunc(l.above, func(r row) bool { return slices.ContainsFunc(r.cells, names.knows) }) {
		l.tag = absent
		return
	}
	// Whatever its header, the column that holds the wanted names is that of the tags.
	most := l.count(l.tag, names.knows)
	var numeric []int
	for at := range l.width {
		if l.holdsTimes(at) {
			continue
		}
		if known := l.count(at, names.knows); known > most && at != l.value {
			l.tag, most = at, known
		}
		if l.count(at, isNumber) > 0 && at != l.status && at != l.quality && at != l.id {
			numeric = append(numeric, at)
		}
	}
	if numeric = slices.DeleteFunc(numeric, func(at int) bool { return at == l.tag }); l.value == absent && len(numeric) == 1 {
		l.value = numeric[0]
	}
	if l.value == absent && l.find(extremeRole, names) != absent {
		l.value = l.find(meanRole, names)
	}
	if l.tag == absent || l.value == absent {
		l.tag, l.value = absent, absent
	}
}

// fromHeader returns the header and the rows between it and the data.
func (l *layout) fromHeader() []row {
	return l.above[slices.IndexFunc(l.above, func(r row) bool { return r.line == l.header.line }):]
}

// titles returns what a wide column may be called: each of its cells above the
// data, and its header after the name of its group, as in "Effluent COD".
func (l *layout) titles(at int) (titles []string) {
	for i, r := range l.above {
		titles = append(titles, r.cell(at))
		if r.line == l.header.line && i > 0 {
			titles = append(titles, l.grouped(l.above[i-1], r, at))
		}
		if r.line == l.header.line && i+1 < len(l.above) {
			titles = append(titles, l.grouped(r, l.above[i+1], at))
		}
	}
	return titles
}

// grouped joins a name to its group's, which a merged cell gives only once.
func (l *layout) grouped(groups, members row, at int) string {
	for left := at; left >= 0 && members.cell(at) != ""; left-- {
		if group := groups.cell(left); group != "" {
			return group + " " + members.cell(at)
		}
	}
	return ""
}

// unitOf returns a wide column's unit, from its header or a row of units.
func (l *layout) unitOf(at int) string {
	for _, r := range l.fromHeader() {
		if _, unit := cutUnit(r.cell(at)); unit != "" {
			return unit
		}
		if parts := unitAlone.FindStringSubmatch(r.cell(at)); parts != nil && r.line > l.header.line && parts[1] != "-" {
			return parts[1]
		}
	}
	return ""
}

// match is the column that a wanted name was found in.
type match struct {
	at    int
	title string
	how   closeness
	// rival is another column that fits as well, or absent.
	rival int
}

// matchColumns finds the wanted names among a wide file's columns.
func (l *layout) matchColumns(names *directory) ([]match, error) {
	matches := make([]match, len(names.wanted))
	for at := range l.width {
		if l.holdsTimes(at) {
			continue
		}
		for _, title := range l.titles(at) {
			found, how := names.find(title)
			if how != unrelated && title == l.header.cell(at) {
				how += identical // the header outranks the rows around it, where pH may be a unit
			}
			for _, want := range found {
				if m := &matches[want]; how > m.how {
					*m = match{at, title, how, absent}
				} else if how == m.how && at != m.at {
					m.rival = at
				}
			}
		}
	}
	for want, m := range matches {
		if m.how != unrelated && m.rival != absent {
			return nil, fmt.Errorf("columns %d and %d both fit %s: rename one, or set column to its group and name, like \"Effluent %s\"",
				m.at+1, m.rival+1, names.wanted[want], m.title)
		}
	}
	return matches, nil
}

// meanOf moves from the first of a group's columns, as in Min, Avg and Max, to its mean.
func (l *layout) meanOf(m match) match {
	rows := l.above
	for i := 1; i < len(rows); i++ {
		if rows[i-1].cell(m.at) != m.title || extremeRole.rank(rows[i].cell(m.at)) < 0 {
			continue
		}
		for at := m.at + 1; at < l.width && rows[i-1].cell(at) == ""; at++ {
			if meanRole.rank(rows[i].cell(at)) >= 0 {
				m.at = at
				break
			}
		}
		m.title += " " + rows[i].cell(m.at)
	}
	return m
}

// headers lists the header's names, for a message.
func (l *layout) headers() (names []string) {
	for at := range l.header.cells {
		if text := l.header.cell(at); text != "" {
			names = append(names, text)
		}
	}
	return names
}
