package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/table/xlsx"
)

// Reader reads a plant's files.
type Reader struct {
	Plant    sensor.Settings
	Settings Settings
}

// job is one reading of some files, for their readings or for their labs.
type job struct {
	settings Settings
	names    *directory
	labs     bool
	// room is how many more labs may be read.
	room int
	// survey makes every column or tag wanted.
	survey bool
	// finish takes a settled series, and sums it up.
	finish func(*series) error

	isTime  func(string) bool
	units   map[int]*unitSource
	summary Summary
}

func (r Reader) run(ctx context.Context, j *job, files []File) (Summary, error) {
	j.room = cmp.Or(r.Settings.MostLabs, math.MaxInt)
	j.settings, j.units, j.summary.Labs = r.Settings, map[int]*unitSource{}, j.labs
	j.settings.Location = cmp.Or(r.Settings.Location, r.Plant.Location, time.UTC)
	stamps, err := j.newStamps(j.settings.Location)
	if err = cmp.Or(j.settings.Validate(), err); err != nil {
		return j.summary, err
	}
	j.isTime = stamps.Recognises
	for _, f := range files {
		if err := j.readFile(ctx, f); err != nil {
			return j.summary, err
		}
	}
	return j.summary, j.summary.conclude(j.names.wanted)
}

func (j *job) newStamps(zone *time.Location) (*timestamp.Column, error) {
	return timestamp.Parser{Location: zone, Format: j.settings.TimeFormat, OrderSetting: orderSetting}.NewColumn()
}

func (j *job) readFile(ctx context.Context, f File) error {
	input, size, err := f.open()
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	defer input.Close()
	sheets, err := j.openSheets(f, bufio.NewReader(input), size)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	for _, s := range sheets {
		if err := j.readSheet(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.summary.title(), err)
		}
	}
	return nil
}

func (j *job) openSheets(f File, input *bufio.Reader, size int64) (sheets []*sheet, err error) {
	start, _ := input.Peek(512) // an error comes again with the next read
	if !strings.HasPrefix(string(start), zipMark) {
		if err := refuseBinary(string(start)); err != nil {
			return nil, err
		}
		text, err := openText(input, size, j.isTime)
		return []*sheet{{job: j, maxColumns: f.maxColumns, source: text, summary: FileSummary{Name: f.name}}}, err
	}
	book, err := xlsx.Open(input, f.maxUnzipped)
	if err != nil {
		return nil, err
	}
	open := func(entry xlsx.Sheet) *sheet {
		return &sheet{job: j, maxColumns: f.maxColumns, source: openSheet(book, entry), summary: FileSummary{Name: f.name, Sheet: entry.Name}}
	}
	chosen, others, err := j.chooseSheets(book.Sheets, cmp.Or(f.sheet, j.settings.Sheet), open)
	for _, entry := range chosen {
		s := open(entry)
		s.summary.OtherSheets, sheets = others, append(sheets, s)
	}
	return sheets, err
}

// chooseSheets never guesses between sheets that have something wanted: a workbook often has the
// same columns for influent and effluent. Only a survey takes the first, and names the others.
func (j *job) chooseSheets(all []xlsx.Sheet, name string, open func(xlsx.Sheet) *sheet) (chosen []xlsx.Sheet, others []string, err error) {
	listed := j.settings.Sheets
	if name != "" {
		listed = []string{name}
	}
	every := slices.Contains(listed, AllSheets)
	chosen = slices.DeleteFunc(slices.Clone(all), func(entry xlsx.Sheet) bool {
		if every || listed == nil {
			return entry.Hidden
		}
		return !slices.ContainsFunc(listed, func(name string) bool { return fold(name) == fold(entry.Name) })
	})
	if len(chosen) == 0 {
		return nil, nil, &OpenQuestion{SheetQuestion, sheetNames(all), fmt.Errorf("there is no sheet %s: name one of %s with %s", quoteList(listed), quoteList(sheetNames(all)), sheetSetting)}
	}
	if len(chosen) > 1 {
		fitting := slices.DeleteFunc(slices.Clone(chosen), func(entry xlsx.Sheet) bool { return !j.mayHold(open(entry)) })
		switch {
		case len(fitting) == 0:
			chosen = chosen[:1] // for its own account of what it lacks
		case len(fitting) == 1 || every:
			chosen = fitting
		case j.survey:
			chosen = fitting[:1]
		default:
			return nil, nil, &OpenQuestion{SheetQuestion, sheetNames(fitting), fmt.Errorf("the sheets %s each have columns to read: name the right one with %s, or give %q for all",
				quoteList(sheetNames(fitting)), sheetSetting, AllSheets)}
		}
	}
	return chosen, sheetNames(slices.DeleteFunc(slices.Clone(all), func(entry xlsx.Sheet) bool { return entry.Hidden || slices.Contains(chosen, entry) })), nil
}

func sheetNames(sheets []xlsx.Sheet) (names []string) {
	for _, entry := range sheets {
		names = append(names, entry.Name)
	}
	return names
}

// mayHold reports whether a sheet has times, and a wanted name or a column of names. One that is damaged may too.
func (j *job) mayHold(s *sheet) bool {
	tables, err := s.layOut()
	switch {
	case s.head == nil:
		return errors.Is(err, xlsx.ErrPadded)
	case err != nil && !slices.ContainsFunc(s.head.columns, func(c *column) bool { return c.some(j.isTime) }):
		return false
	}
	more := len(s.head.body) >= headerRows/2 && slices.ContainsFunc(tables, (*table).long)
	return more || slices.ContainsFunc(s.head.columns, func(c *column) bool {
		return c.wanted || c.some(j.names.knows) || j.survey && c.role == RoleValue || c.role == RoleValue && j.names.endsWith(c.slug) || c.role == RoleName && c.some(j.names.endsWith)
	})
}

func (j *job) readSheet(ctx context.Context, s *sheet) error {
	tables, err := s.layOut()
	if err == nil {
		err = s.start(tables)
	}
	if err != nil && s.summary.OtherSheets != nil {
		return fmt.Errorf("%w; to read another sheet (%s), name it with %s", err, quoteList(s.summary.OtherSheets), sheetSetting)
	}
	if err != nil {
		return err
	}
	if err := s.scanAll(ctx); err != nil {
		return err
	}
	if err := s.settle(); err != nil {
		return err
	}
	for _, one := range s.series {
		if err := j.finishSeries(s, one); err != nil {
			return err
		}
	}
	j.summary.Files = append(j.summary.Files, s.summary)
	return nil
}

func (j *job) finishSeries(s *sheet, one *series) (err error) {
	w := j.names.wanted[one.want]
	if j.units[one.want] == nil {
		j.units[one.want] = &unitSource{unit: w.unit, fixed: notation.StatesUnit(w.unit)}
	}
	one.sum = ColumnSummary{Name: w.name, Column: one.title, Unit: w.unit}
	one.settleSwitches()
	if err := cmp.Or(one.labels.checkExplained(one.name(), one.counted), s.settleMark(one)); err != nil {
		return err
	}
	if !j.survey { // its series may never be used, and have no unit to agree with
		if one.sum.ConvertedFrom, err = convert(one.counted, one.name(), s.summary.title(), j.units[one.want]); err != nil {
			return err
		}
	}
	err = j.finish(one)
	one.sum.skipped = one.skipped
	s.summary.Columns = append(s.summary.Columns, one.sum)
	return err
}

func (j *job) nothingWanted(kind string, found []string) error {
	var labels []string
	for _, w := range j.names.wanted {
		labels = append(labels, w.label())
	}
	if len(labels) == 0 {
		return fmt.Errorf("none of its %s (%s) holds numbers", kind, quoteList(found))
	}
	return fmt.Errorf("it has none of %s; its %s are %s: set column on each %s in the config to the name that the file uses",
		quoteList(labels), kind, quoteList(found), kindOf(j.labs))
}

func kindOf(labs bool) string {
	if labs {
		return "target"
	}
	return "input"
}
