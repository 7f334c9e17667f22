package table

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// Found is a column or tag with numbers in it.
type Found struct {
	// Column is what the file calls it, and Name the Slug of that without its unit.
	Column, Name, Unit string
	Values             int
	// Varies is false when every value is the same.
	Varies bool
	// Interval is the usual time between its values; zero if there is only one.
	Interval time.Duration
}

// SurveyReadings lists what history files hold, for a plant that has no config yet.
func (r Reader) SurveyReadings(ctx context.Context, files ...File) ([]Found, Summary, error) {
	return r.survey(ctx, files, false)
}

// SurveyLabs lists what lab files hold.
func (r Reader) SurveyLabs(ctx context.Context, files ...File) ([]Found, Summary, error) {
	return r.survey(ctx, files, true)
}

func (r Reader) survey(ctx context.Context, files []File, labs bool) ([]Found, Summary, error) {
	names := newDirectory(nil)
	byWant := map[int]Found{}
	summary, err := r.readAll(ctx, files, sheet{names: names, labs: labs, survey: true}, func(s *sheet) error {
		note := func(c *column) { byWant[c.want] = s.describe(c, byWant[c.want]) }
		if !labs {
			return s.finishReadings(note)
		}
		for _, c := range s.columns {
			if _, err := s.finishLabs(c, sensor.Target{Name: c.title}); err != nil {
				return err
			}
			note(c)
		}
		return nil
	})
	var found []Found
	for want := range names.wanted {
		if f := byWant[want]; f.Values > 0 {
			found = append(found, f)
		}
	}
	return found, summary, err
}

// wantEveryColumn adds a wide file's named columns to those wanted.
func (s *sheet) wantEveryColumn() {
	uses := map[string]int{}
	for _, header := range s.headers() {
		uses[header]++
	}
	for at := range s.header.cells {
		title := s.header.cell(at)
		if title == "" || s.holdsTimes(at) || slices.Contains([]int{s.status, s.quality, s.id, s.review, s.place, s.qualityOf(at - 1)}, at) {
			continue
		}
		if uses[title] > 1 {
			i := slices.IndexFunc(s.above, func(r row) bool { return r.line == s.header.line })
			if title = ""; i > 0 {
				title = s.grouped(s.above[i-1], s.header, at)
			}
		}
		places := s.places
		if places == nil {
			places = []string{""}
		}
		for _, place := range places {
			name := origin{tag: title, place: place}.named(true, false)
			if _, how := s.names.find(name); title != "" && how < butForCase && len(s.names.wanted) < MaxColumns {
				s.names.add(wanted{name: name})
			}
		}
	}
}

// describe adds the column that was last summed up to what earlier files had.
func (s *sheet) describe(c *column, f Found) Found {
	sum := s.summary.Columns[len(s.summary.Columns)-1]
	if f.Column == "" {
		name, _ := cutUnit(c.title)
		f.Column, f.Name = c.title, Slug(name)
	}
	f.Unit = cmp.Or(f.Unit, c.unit.text)
	f.Values += sum.Values
	f.Varies = f.Varies || sum.Min < sum.Max
	var gaps []int64
	last := absent
	for i := range c.times {
		if math.IsNaN(c.values[i]) {
			continue
		}
		if last != absent && len(gaps) < 10_000 {
			gaps = append(gaps, c.times[i]-c.times[last])
		}
		last = i
	}
	if slices.Sort(gaps); len(gaps) > 0 {
		f.Interval = time.Duration(gaps[len(gaps)/2])
	}
	return f
}
