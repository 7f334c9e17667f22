package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// scanner takes what one table's rows have for the wanted series.
type scanner struct {
	*table
	sheet *sheet
	clock *clock
	// samples is nil for readings, and router for a wide table.
	samples *sampleColumns
	router  *tagRouter
	series  []*series
	// times is shared by the series of wide readings.
	times []int64
	// sorted holds the times of the series that was finished last, and order where each came from.
	sorted   []int64
	order    []int32
	daysOnly bool

	// qualifiers holds those of all series, and changes counts the changes in their cells.
	// Beyond reach, those were empty in the last row.
	qualifiers     []*qualifier
	changes, reach int
	filters        []*filter

	// lastTime and lastToken spare the parsing of a time that rows share.
	lastTime  string
	lastToken int64
	// dateAbove is the last date written, where the time of day has a column of its own.
	dateAbove string
	// caption is the last row that had no time and no value.
	caption string
}

// filter keeps rows by one column's value.
type filter struct {
	*column
	last            string
	passes, matched bool
}

func (f *filter) keeps(r *row) bool {
	if text := f.in(r); text != f.last {
		f.last, f.passes = text, slices.Contains(f.keep, fold(text))
	}
	f.matched = f.matched || f.passes
	return f.passes
}

// addSeries starts a series in a column of values.
func (sc *scanner) addSeries(s *series) *series {
	s.scanner, s.words, s.labels.byKey = sc, map[string]float64{}, map[string]*label{}
	s.unit = cmp.Or(sc.sheet.head.unitOf(s.value.at), s.unit)
	for _, c := range sc.qualifiersOf(s.value) {
		at, known := slices.BinarySearchFunc(sc.qualifiers, c.at, func(q *qualifier, at int) int { return q.at - at })
		if !known {
			sc.qualifiers = slices.Insert(sc.qualifiers, at, newQualifier(c, sc.long()))
		}
		s.labels.qualifiers = append(s.labels.qualifiers, sc.qualifiers[at])
	}
	sc.series = append(sc.series, s)
	return s
}

// scan reports whether the row has a time in this table.
func (sc *scanner) scan(r *row) (timed bool, err error) {
	if sc.sampled.clock != nil {
		sc.fillDate(r)
	}
	to := route{series: sc.series}
	kept := !slices.ContainsFunc(sc.filters, func(f *filter) bool { return !f.keeps(r) })
	if !kept {
		to = route{}
	} else if sc.router != nil {
		to = sc.router.routeOf(r)
	}
	if text := sc.clock.text(r); text != sc.lastTime || text == "" {
		token, err := sc.sheet.stamps.Add(text, r.line)
		if err != nil {
			return false, sc.timeless(r, to.series, text, err)
		}
		sc.lastTime, sc.lastToken = text, token
	}
	if err := sc.checkCaption(sc.caption != "" && isPlace(sc.caption)); err != nil {
		return false, err
	}
	switch {
	case !kept:
		sc.sheet.summary.NotKept++
		return true, nil
	case to.series == nil:
		sc.sheet.summary.OtherRows++
		return true, nil
	}
	for _, q := range sc.qualifiers {
		if q.at >= max(len(r.cells), sc.reach) {
			break
		}
		if q.step(r) {
			sc.changes++
		}
	}
	sc.reach = len(r.cells)
	if sc.samples != nil {
		return true, sc.addSamples(r, to)
	}
	if sc.router == nil {
		sc.times = append(sc.times, sc.lastToken)
	}
	for _, s := range to.series {
		if s.add(r, sc.changes, to.unit, false); sc.router != nil {
			s.times = append(s.times, sc.lastToken)
		}
	}
	return true, nil
}

// fillDate gives a row with only a time of day the date above, as in a log whose
// date is written once a day. A time before the last may be the next day's, and gets none.
func (sc *scanner) fillDate(r *row) {
	at := sc.sampled.date.at
	if date := r.cell(at); date != "" || sc.dateAbove == "" || at >= len(r.cells) || !hasDigit(sc.sampled.clock.in(r)) {
		sc.dateAbove = cmp.Or(date, sc.dateAbove)
		return
	}
	r.cells[at] = sc.dateAbove
	token, err := sc.sheet.stamps.Add(sc.clock.text(r), r.line)
	if err != nil || token < sc.lastToken || token == sc.lastToken && !sc.long() {
		r.cells[at], sc.dateAbove = "", ""
	}
}

// timeless deals with a row whose time cannot be read: a unit row, a caption, a total, or a mistake.
func (sc *scanner) timeless(r *row, wanted []*series, text string, cause error) error {
	switch {
	case !slices.ContainsFunc(wanted, func(s *series) bool { return isNumber(s.value.in(r)) }):
		return sc.checkBreak(r)
	case text == "":
		sc.sheet.summary.skipped.add("without a time", r.line)
	case text[0] >= '0' && text[0] <= '9':
		return cause
	default:
		sc.sheet.summary.skipped.addCell(text, r.line)
	}
	return nil
}

// checkBreak refuses tables that were joined although their columns or captions differ.
func (sc *scanner) checkBreak(r *row) error {
	if date := sc.sampled.date.in(r); sc.sheet.summary.Rows == 0 || date == "" || fold(date) != fold(sc.sampled.date.header) {
		var cells []string
		for i := 0; i < len(sc.columns) && sc.columns[i].at < len(r.cells); i++ {
			cells = append(cells, sc.columns[i].in(r))
		}
		sc.caption = cmp.Or(strings.TrimSpace(strings.Join(cells, " ")), sc.caption)
		return nil
	}
	for _, s := range sc.series {
		if fold(s.value.in(r)) != fold(s.value.header) {
			return fmt.Errorf("a second header starts here, with %q in place of %q: save each table as its own file", s.value.in(r), s.value.header)
		}
	}
	return sc.checkCaption(isPlace(sc.caption) || sc.sheet.head.headerAt > 0 && !namesPeriod(sc.caption, sc.sheet.stamps.Recognises))
}

// checkCaption is done with the caption. It refuses one that names other rows, unless that is also above the first.
func (sc *scanner) checkCaption(namesRows bool) error {
	caption := sc.caption
	sc.caption = ""
	if !namesRows || sc.sheet.summary.Rows == 0 {
		return nil
	}
	repeats := slices.ContainsFunc(sc.sheet.head.above, func(above row) bool { return strings.Contains(fold(strings.Join(above.cells, " ")), fold(caption)) })
	if !repeats {
		return fmt.Errorf("a second table, of %.60q, starts here: save each table as its own file", caption)
	}
	return nil
}

// namesPeriod reports whether a caption is that of another month or page of the same table.
func namesPeriod(caption string, isTime func(string) bool) bool {
	return slices.ContainsFunc(strings.Split(Slug(caption), "_"), func(word string) bool {
		return yearAlone.MatchString(word) || !hasDigit(word) && isTime("1 "+word+" 2024") || listOf("page seite página pagina week total").has(word)
	})
}

// settle reads the qualifiers and the filters for the last time, and drops the series whose name another fits better.
func (sc *scanner) settle() error {
	for _, f := range sc.filters {
		if !f.matched {
			return fmt.Errorf("no row has %s in column %s, which has %s: correct --keep (files.keep in the config)", quoteList(f.keep), f.column, quoteList(f.texts))
		}
	}
	closest := map[int]closeness{}
	for _, s := range sc.series {
		closest[s.want] = max(closest[s.want], s.how)
	}
	if sc.router != nil {
		sc.sheet.summary.OtherTags = append(sc.sheet.summary.OtherTags, sc.router.others...)
	}
	sc.series = slices.DeleteFunc(sc.series, func(s *series) bool {
		if s.how < closest[s.want] {
			sc.sheet.summary.OtherRows, sc.sheet.summary.OtherTags = sc.sheet.summary.OtherRows+len(s.values), append(sc.sheet.summary.OtherTags, s.title)
			return true
		}
		s.labels.share()
		return false
	})
	for _, q := range sc.qualifiers {
		q.settle(sc.long(), sc.samples != nil)
	}
	sc.series = slices.DeleteFunc(sc.series, func(s *series) bool {
		s.counted = s.labels.settle(s.place, s.unit)
		return s.place != "" && !slices.ContainsFunc(s.labels.all, func(l *label) bool { return !l.elsewhere })
	})
	return nil
}
