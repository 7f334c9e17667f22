package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
)

// sheet is one text file, or one sheet of a workbook, being read.
type sheet struct {
	job        *job
	source     source
	maxColumns int
	head       *head
	scanners   []*scanner
	stamps     *timestamp.Column
	zone       *time.Location
	order      timestamp.Order
	summary    FileSummary
	// series holds those of all scanners once they are settled, in the config's order, and marks what they show.
	series []*series
	marks  marks
}

// layOut reads the head, and finds its tables and their roles.
func (s *sheet) layOut() (tables []*table, err error) {
	j, rows := s.job, headerRows
	if j.labs {
		rows = labHeadRows
	}
	first, err := readRows(s.source.next, rows, maxHeadCells)
	if err != nil {
		return nil, err
	}
	if at := datesAcross(first, j.isTime); at != absent {
		if first, err = turn(first, at, s.source.next); err != nil {
			return nil, err
		}
		s.source.size, s.summary.Turned = 0, true
	}
	if len(first) == 0 {
		return nil, errors.New("it is empty: export it again")
	}
	if width := len(widest(first).cells); width > s.maxColumns {
		return nil, fmt.Errorf("it has %d columns and the limit is %d: export fewer", width, s.maxColumns)
	}
	if s.head, err = findHead(first, j.settings.Header, j.names, j.isTime); err != nil {
		return nil, err
	}
	return findTables(timeFinder{j, s.head}, s.summary.Name)
}

// start prepares a scanner for each table that has something wanted.
func (s *sheet) start(tables []*table) (err error) {
	j, sampled := s.job, tables[0].sampled
	s.zone, s.order = cmp.Or(sampled.statedZone(s.head), j.settings.Location), cmp.Or(sampled.statedOrder(s.head), j.settings.DateOrder)
	if s.stamps, err = j.newStamps(s.zone); err != nil {
		return err
	}
	tableOf, scannerOf := make([]*table, len(s.head.columns)), map[*table]*scanner{}
	for _, t := range tables {
		if zone := t.sampled.statedZone(s.head); zone != nil && zone.String() != s.zone.String() {
			return fmt.Errorf("%s and %s are in different time zones: save each table as its own file", sampled.date, t.sampled.date)
		}
		for _, c := range t.columns {
			tableOf[c.at] = t
		}
		scannerOf[t] = s.newScanner(t)
		if s.scanners = append(s.scanners, scannerOf[t]); j.survey && !t.long() {
			wantEveryColumn(s.head, t, j.names)
		}
	}
	matches, err := matchColumns(s.head, tableOf, j.names)
	if err != nil {
		return err
	}
	rows := s.head.expectedRows(s.source.size)
	for want, m := range matches {
		if m.how == unrelated {
			continue
		}
		m = s.head.meanOf(m)
		if err := tableOf[m.at].checkSure(m.title); err != nil {
			return err
		}
		_, unit := notation.CutUnit(m.title)
		added := scannerOf[tableOf[m.at]].addSeries(&series{want: want, value: s.head.columns[m.at], title: m.title, unit: unit, place: m.place})
		if !j.labs {
			added.values = make([]float64, 0, rows)
		}
	}
	if s.scanners = slices.DeleteFunc(s.scanners, func(sc *scanner) bool { return sc.router == nil && sc.series == nil }); len(s.scanners) == 0 {
		return s.job.nothingWanted("columns", s.head.headers())
	}
	return nil
}

func (s *sheet) newScanner(t *table) *scanner {
	j := s.job
	clockOf := func(time timeColumns) *clock { return newClock(time, s.source, s.zone, j.labs) }
	sc := &scanner{table: t, sheet: s, clock: clockOf(t.sampled)}
	for _, c := range t.columns.where(func(c *column) bool { return c.keep != nil }) {
		sc.filters = append(sc.filters, &filter{column: c, passes: slices.Contains(c.keep, "")})
	}
	if j.labs {
		sc.samples = &sampleColumns{reported: clockOf(t.reported), from: clockOf(t.from), id: t.columns.the(RoleID), review: t.columns.the(roleReview)}
	}
	if t.long() {
		sc.router = newTagRouter(sc)
	}
	return sc
}

// scanAll reads the rest of the head and then the source.
func (s *sheet) scanAll(ctx context.Context) error {
	for i := range s.head.body {
		if err := s.scan(&s.head.body[i]); err != nil {
			return fmt.Errorf("line %d: %w", s.head.body[i].line, err)
		}
	}
	for r, count := new(row), 0; ; count++ {
		if err := s.source.next(r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.scan(r); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
		if count%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (s *sheet) scan(r *row) error {
	if r.empty() {
		return nil
	}
	if r.unended && s.cutShort(r) {
		s.summary.skipped.add("cut short", r.line)
		return nil
	}
	timed := false
	for _, sc := range s.scanners {
		hasTime, err := sc.scan(r)
		if timed = timed || hasTime; err != nil {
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
	short := func(other row) bool { return len(other.cells) < len(s.head.header.cells) }
	return short(*r) && s.summary.Rows > 0 && !slices.ContainsFunc(s.head.data, func(other row) bool { return !other.unended && short(other) })
}

// checkWidth refuses a row whose cells have slipped out from under their headers.
func (s *sheet) checkWidth(r *row) error {
	header := s.head.header
	if s.source.separator == 0 || len(r.cells) <= len(header.cells) {
		return nil
	}
	if extra := (row{cells: r.cells[min(len(widest(s.head.above).cells), len(r.cells)):]}); extra.empty() {
		return nil
	}
	return fmt.Errorf("it has %d cells but the header on line %d has %d: put quotes around cells that contain %q, such as numbers with commas",
		len(r.cells), header.line, len(header.cells), s.source.separator)
}

// settle decides what only the whole file shows: the date order, the decimal mark, and what the labels mean.
func (s *sheet) settle() (err error) {
	for _, sc := range s.scanners {
		if err := sc.settle(); err != nil {
			return err
		}
		s.series = append(s.series, sc.series...)
	}
	slices.SortStableFunc(s.series, func(a, b *series) int { return a.want - b.want })
	for i := 1; i < len(s.series); i++ {
		if other, one := s.series[i-1], s.series[i]; other.want == one.want {
			return fmt.Errorf("columns %d and %d both hold %s: save each table as its own file", other.value.at+1, one.value.at+1, one.name())
		}
	}
	switch first, tags := s.scanners[0], s.summary.OtherTags; {
	case s.summary.Rows == 0 && (tags == nil || s.series != nil):
		return noTimes(s.head, s.job.settings)
	case s.series != nil:
	case !first.long():
		return s.job.nothingWanted("columns", s.head.headers())
	case tags == nil:
		return fmt.Errorf("%s is empty: fill in the name of each row's %s", first.name, kindOf(s.job.labs))
	default:
		return s.job.nothingWanted("tags", tags)
	}
	if s.summary.Order, err = s.stamps.Settle(s.order); err != nil {
		return askOrder(err)
	}
	if s.stamps.Local() {
		s.summary.Zone = s.zone
	}
	s.marks = s.fileMarks()
	s.summary.describeColumns(s.head, s.scanners)
	return nil
}

func askOrder(err error) error {
	ambiguous, ok := errors.AsType[*timestamp.AmbiguousError](err)
	if !ok {
		return err
	}
	question := &OpenQuestion{Setting: DateOrderQuestion, cause: err}
	for _, order := range ambiguous.Orders {
		question.Choices = append(question.Choices, string(order))
	}
	return question
}
