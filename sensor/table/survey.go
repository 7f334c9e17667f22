package table

import (
	"cmp"
	"context"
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
	summary, err := r.run(ctx, &job{names: names, labs: labs, survey: true, finish: func(s *series) (err error) {
		if labs {
			_, err = finishLabs(s, sensor.Target{Name: s.title})
		} else {
			err = finishReadings(s, sensor.Input{}, nil)
		}
		byWant[s.want] = byWant[s.want].with(s)
		return err
	}}, files)
	var found []Found
	for want := range names.wanted {
		if f := byWant[want]; f.Values > 0 {
			found = append(found, f)
		}
	}
	return found, summary, err
}

// wantEveryColumn adds a wide table's named columns of values to those wanted.
func wantEveryColumn(h *head, t *table, names *directory) {
	places := t.places(h)
	if places == nil {
		places = []string{""}
	}
	for _, c := range t.columns {
		if c.header == "" || c.role != RoleValue && (c.role != unexplained || c.filled > 0) {
			continue
		}
		c.role = RoleValue
		for _, place := range places {
			name := origin{name: h.distinctTitle(c.at), place: place}.title(true, false)
			if _, how := names.find(name); how < butForCase && len(names.wanted) < MaxColumns {
				names.add(wanted{name: name})
			}
		}
	}
}

// with adds one file's series to what earlier files had.
func (f Found) with(s *series) Found {
	if f.Column == "" {
		if f.Column, f.Name = s.title, Slug(s.name()); Slug(s.title) == fold(s.title) {
			f.Name = Slug(s.title) // flow_m3_d is a name already
		}
	}
	f.Unit = cmp.Or(f.Unit, s.statedUnit())
	f.Values += s.sum.Values
	f.Varies = f.Varies || s.sum.Min < s.sum.Max
	var gaps []int64
	last := absent
	for i := range s.times {
		if !isMeasured(s.values[i]) {
			continue
		}
		if last != absent && len(gaps) < 10_000 {
			gaps = append(gaps, s.times[i]-s.times[last])
		}
		last = i
	}
	if slices.Sort(gaps); len(gaps) > 0 {
		f.Interval = time.Duration(gaps[len(gaps)/2])
	}
	return f
}
