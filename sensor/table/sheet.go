package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/timestamp"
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
	labs     bool
	// survey makes every column or tag wanted.
	survey bool

	book      *workbookSource
	separator byte
	stamps    *timestamp.Column
	// lastTime and lastToken spare the parsing of a time that rows share.
	lastTime  string
	lastToken int64

	// times is shared by the columns of wide readings.
	times   []int64
	columns []*column
	byTag   map[string][]*column
	// otherTags lists some of the tags that were not wanted.
	otherTags []string
	// classicOPC is set where the quality is a number, of which 192 is good.
	classicOPC bool
	// mark is the decimal mark to assume: the setting, or else the first seen.
	mark  Decimal
	marks marks

	summary FileSummary
	skipped tally
}

// read reads a file to its end and settles its dates and numbers. Times are left as tokens.
func (r Reader) read(ctx context.Context, f File, s *sheet) (err error) {
	s.settings, s.mark, s.summary.Name = r.Settings, r.Settings.Decimal, f.name
	s.settings.Location = cmp.Or(r.Settings.Location, r.Plant.Location, time.UTC)
	if err := s.settings.Validate(); err != nil {
		return err
	}
	parser := timestamp.Parser{Location: s.settings.Location, Order: s.settings.DateOrder, Format: s.settings.TimeFormat, OrderSetting: orderSetting}
	if s.stamps, err = parser.NewColumn(); err != nil {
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
	s.summary.Long, s.summary.TimeColumn = s.long(), strings.TrimSpace(s.header.cell(s.sampled.date)+" "+s.header.cell(s.sampled.clock))
	if s.long() {
		s.byTag = map[string][]*column{}
		s.classicOPC = s.count(s.status, func(text string) bool { return text == "192" }) > 0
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
		if m.how != unrelated {
			s.columns = append(s.columns, &column{want: want, at: m.at, title: m.title, values: make([]float64, 0, rows)})
		}
	}
	if len(s.columns) == 0 {
		return s.nothingWanted("columns", s.headers())
	}
	return nil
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

func (s *sheet) nothingWanted(kind string, found []string) error {
	var labels []string
	for _, w := range s.names.wanted {
		labels = append(labels, w.label())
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

func (s *sheet) readRow(r *row) error {
	if r.unended && s.cutShort(r) {
		s.skipped.add("cut short", r.line)
		return nil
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
	if s.book == nil && len(r.cells) > len(s.header.cells) {
		if err := s.checkWidth(r); err != nil {
			return err
		}
	}
	s.summary.Rows++
	switch {
	case s.labs:
		return s.addLabs(r, columns)
	case s.long():
		s.addTagged(r, columns)
	default:
		s.times = append(s.times, s.lastToken)
		for _, c := range columns {
			s.add(c, r.cell(c.at), r.line)
		}
	}
	return nil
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
	width := 0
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
	if s.place != absent {
		if placed := s.tagged(r.cell(s.place)+" "+tag, false); placed != nil {
			return placed
		}
	}
	return s.tagged(tag, s.survey && isNumber(r.cell(s.value)))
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
			at, s.columns = len(s.columns), append(s.columns, &column{want: want, at: s.value, title: tag})
		}
		columns = append(columns, s.columns[at])
	}
	if len(s.byTag) < maxTags || columns != nil {
		s.byTag[tag] = columns
		if columns == nil && strings.TrimSpace(tag) != "" {
			s.otherTags = append(s.otherTags, tag)
		}
	}
	return columns
}

func (s *sheet) addTagged(r *row, columns []*column) {
	for _, c := range columns {
		c.times = append(c.times, s.lastToken)
		if quality := r.cell(s.status); quality != "" && s.flagged(quality) {
			c.values = append(c.values, math.NaN())
			c.skipped.add("of bad quality", r.line)
		} else {
			s.add(c, r.cell(c.at), r.line)
		}
	}
}

var badQualities = strings.Fields("bad uncertain questionable doubtful invalid false fault fail err comm")

// flagged reports whether a quality cell disowns its value. Zero is good to
// some historians and bad to others, so numbers count only beside OPC's 192.
func (s *sheet) flagged(quality string) bool {
	if quality[0] <= '9' {
		return s.classicOPC && (len(quality) < 3 || (len(quality) == 3 && quality < "192"))
	}
	return quality[0]|0x20 != 'g' && slices.ContainsFunc(badQualities, func(word string) bool {
		return len(quality) >= len(word) && strings.EqualFold(quality[:len(word)], word)
	})
}

func (s *sheet) settle() (err error) {
	switch {
	case len(s.columns) == 0:
		return s.elsewhere(s.nothingWanted("tags", s.otherTags))
	case s.summary.Rows == 0:
		return s.elsewhere(s.noTimes(s.settings))
	}
	if s.summary.Order, err = s.stamps.Settle(); err != nil {
		return err
	}
	if s.stamps.Local() {
		s.summary.Zone = s.settings.Location
	}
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
	for _, f := range files {
		s := kind
		err := r.read(ctx, f, &s)
		if err == nil {
			err = finish(&s)
		}
		if err != nil {
			return summary, fmt.Errorf("%s: %w", s.summary.title(), err)
		}
		s.summary.Skipped = s.skipped.list()
		summary.Files = append(summary.Files, s.summary)
	}
	return summary, summary.conclude(kind.names.wanted)
}
