package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
)

// Reader reads a plant's files.
type Reader struct {
	Plant    sensor.Settings
	Settings Settings
}

// sheet is one file being read.
type sheet struct {
	*layout
	settings Settings
	names    *directory
	inputs   []sensor.Input
	labs     bool
	// survey makes every column or tag wanted.
	survey bool
	// paired is set where a wide file has a column of times for each column or group.
	paired bool
	// places lists the head's sampling points, where they tell rows apart.
	places []string
	// byName holds the header's positions by Slug, and lastPlaceSlug spares that of a row's place.
	byName                   map[string]int
	lastPlace, lastPlaceSlug string

	book      *workbookSource
	separator byte
	stamps    *timestamp.Column
	// lastTime and lastToken spare the parsing of a time that rows share.
	lastTime  string
	lastToken int64
	// caption is the last row that had no time and no value.
	caption string
	// dateAbove is the last date written, where the time of day has a column of its own.
	dateAbove string
	// dayFractions is set where that column holds fractions of a day, so that 1 is no hour.
	dayFractions bool

	// times is shared by the columns of wide readings.
	times   []int64
	columns []*column
	// byOrigin holds a long file's columns by their rows, and byWant by their name and its closeness.
	byOrigin map[origin][]*column
	byWant   map[[2]int]*column
	// mark is the decimal mark to read doubtful numbers with at once, when one is known.
	mark  Decimal
	marks marks

	summary FileSummary
	skipped tally
}

// read reads a file to its end and settles its dates and numbers. Times are left as tokens.
func (r Reader) read(ctx context.Context, f File, s *sheet) (err error) {
	s.settings, s.summary.Name = r.Settings, f.name
	s.settings.Location = cmp.Or(r.Settings.Location, r.Plant.Location, time.UTC)
	if err := s.settings.Validate(); err != nil {
		return err
	}
	if err := s.startStamps(); err != nil {
		return err
	}
	input, size, err := f.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	rows, err := openSource(input, size, cmp.Or(f.sheet, s.settings.Sheet), s.stamps.Recognises)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	switch rows := rows.(type) {
	case *workbookSource:
		s.book, s.summary.Sheet = rows, rows.sheet
	case *textSource:
		s.separator = rows.separator
	}
	if err := s.readHead(rows, size); err != nil {
		return s.elsewhere(err)
	}
	if err := s.readBody(ctx, rows); err != nil {
		return err
	}
	return s.settle()
}

func (s *sheet) startStamps() (err error) {
	parser := timestamp.Parser{Location: s.settings.Location, Order: s.settings.DateOrder, Format: s.settings.TimeFormat, OrderSetting: orderSetting}
	s.stamps, err = parser.NewColumn()
	return err
}

// elsewhere adds a workbook's other sheets to an error about what this one lacks.
func (s *sheet) elsewhere(err error) error {
	if s.book == nil {
		return err
	}
	return fmt.Errorf("%w%s", err, s.book.otherSheets())
}

func (s *sheet) readHead(rows source, size int64) (err error) {
	var head []row
	for cells := 0; len(head) < headRows && cells < 20*MaxColumns; {
		var r row
		if err := rows.next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if !r.empty() {
			head, cells = append(head, r), cells+len(r.cells)
		}
	}
	if s.layout, err = findLayout(head, s.settings, s.names, s.labs, s.stamps.Recognises); err != nil {
		return err
	}
	s.settings.Location = cmp.Or(s.statedZone(), s.settings.Location)
	if err := s.startStamps(); err != nil {
		return err
	}
	s.summary.TimeColumn, s.dayFractions = s.timeTitle(), s.count(s.sampled.clock, s.isDayFraction) > 0
	s.findPlaces()
	if s.long() {
		s.byOrigin, s.byWant = map[origin][]*column{}, map[[2]int]*column{}
		return nil
	}
	return s.chooseColumns(size)
}

func (s *sheet) chooseColumns(size int64) error {
	if s.survey {
		s.wantEveryColumn()
	}
	matches, err := s.matchColumns(s.names)
	if err != nil {
		return err
	}
	rows := s.expectedRows(size)
	for want, m := range matches {
		place := ""
		if w := s.names.wanted[want]; m.how <= ownName && s.place != absent {
			if at, only := s.matchAtPlace(w); at != absent {
				m, place = match{at: at, title: w.label(), how: identical}, only
			}
		}
		if m.how != unrelated {
			m = s.meanOf(m)
			c := s.newColumn(want, m.at, m.title)
			_, unit := cutUnit(m.title)
			c.values, c.onlyPlace, c.unit.text = make([]float64, 0, rows), place, cmp.Or(unit, s.unitOf(m.at))
		}
	}
	if len(s.columns) == 0 {
		return s.nothingWanted()
	}
	return s.pairTimes()
}

func (s *sheet) newColumn(want, at int, title string) *column {
	c := &column{want: want, at: at, title: title, qualityAt: s.qualityOf(at)}
	if s.labs {
		c.qualifierAt = s.qualifierOf(at)
	}
	s.columns = append(s.columns, c)
	return c
}

// expectedRows estimates a text file's rows from its head, so that its columns need not grow.
func (s *sheet) expectedRows(size int64) int {
	if s.book != nil || s.labs || len(s.body) < headRows/2 {
		return 0
	}
	bytes := 0
	for _, r := range s.body {
		for _, text := range r.cells {
			bytes += max(len(text), 3) + 1 // a head of empty cells must not promise too many rows
		}
	}
	return int(1.05 * float64(size) * float64(len(s.body)) / float64(bytes))
}

func (s *sheet) nothingWanted() error {
	kind, found := "columns", s.headers()
	if s.long() {
		kind, found = "tags", s.summary.OtherTags
	}
	var labels []string
	for _, w := range s.names.wanted {
		labels = append(labels, w.label())
	}
	if len(found) == 0 {
		return fmt.Errorf("column %q is empty: fill in the name of each row's %s", s.header.cell(s.tag), kindOf(s.labs))
	}
	if len(labels) == 0 {
		return fmt.Errorf("none of its %s (%s) holds numbers", kind, quoteList(found))
	}
	return fmt.Errorf("it has none of %s; its %s are %s: set column on each %s in the config to the name that the file uses",
		quoteList(labels), kind, quoteList(found), kindOf(s.labs))
}

func kindOf(labs bool) string {
	if labs {
		return "target"
	}
	return "input"
}

func (s *sheet) readBody(ctx context.Context, rows source) error {
	for i := range s.body {
		if err := s.readRow(&s.body[i]); err != nil {
			return fmt.Errorf("line %d: %w", s.body[i].line, err)
		}
	}
	for r := new(row); ; {
		if err := rows.next(r); err != nil {
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if err := s.readRow(r); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
		if r.line%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (s *sheet) settle() (err error) {
	if err := s.settleOrigins(); err != nil {
		return err
	}
	switch {
	case len(s.columns) == 0:
		return s.elsewhere(s.nothingWanted())
	case s.summary.Rows == 0:
		return s.elsewhere(s.noTimes(s.settings))
	}
	if s.summary.Order, err = s.stamps.Settle(); err != nil {
		return err
	}
	if s.stamps.Local() {
		s.summary.Zone = s.settings.Location
	}
	s.summary.IDsIgnored = s.labs && slices.ContainsFunc(s.columns, s.misnamesSamples)
	if s.marks == (marks{}) {
		s.askOtherColumns()
	}
	s.settleQualities()
	slices.SortFunc(s.columns, func(a, b *column) int { return a.want - b.want })
	for _, c := range s.columns {
		if err := s.settleNumbers(c); err != nil {
			return err
		}
	}
	return nil
}

// readAll reads each file, lets finish collect its columns, and sums up.
func (r Reader) readAll(ctx context.Context, files []File, kind sheet, finish func(*sheet) error) (Summary, error) {
	summary := Summary{Labs: kind.labs}
	units := map[int]fileUnit{}
	for _, f := range files {
		s := kind
		err := r.read(ctx, f, &s)
		if err == nil {
			err = cmp.Or(s.checkUnits(units), finish(&s))
		}
		if err != nil {
			return summary, fmt.Errorf("%s: %w", s.summary.title(), err)
		}
		s.summary.Skipped = s.skipped.list()
		summary.Files = append(summary.Files, s.summary)
	}
	return summary, summary.conclude(kind.names.wanted)
}
