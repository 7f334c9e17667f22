package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// origin is what a row says of its value besides the time. Values from
// different places, or in different units, must never make one series.
type origin struct{ tag, place, unit string }

func (s *sheet) originOf(r *row) origin {
	return origin{r.cell(s.tag), r.cell(s.place), r.cell(s.unit)}
}

// named writes the tag as a config's column would: "Effluent COD (mg/L)".
func (o origin) named(byPlace, byUnit bool) string {
	name := o.tag
	if byPlace && o.place != "" {
		name = o.place + " " + name
	}
	if byUnit && o.unit != "" {
		name += " (" + o.unit + ")"
	}
	return name
}

// maxOrigins bounds the memory of which rows are not wanted.
const maxOrigins = 100_000

// columnsOf returns the columns that a long row belongs to.
func (s *sheet) columnsOf(r *row) []*column {
	o := s.originOf(r)
	columns, known := s.byOrigin[o]
	adopt := s.survey && columns == nil && o.tag != "" && len(s.names.wanted) < MaxColumns && isNumber(r.cell(s.value))
	if known && !adopt {
		return columns
	}
	o = origin{strings.Clone(o.tag), strings.Clone(o.place), strings.Clone(o.unit)}
	title, found, how := s.lookUp(o)
	if s.survey && how < butForPunctuation {
		if found = nil; adopt {
			title, how = o.named(len(s.places) > 1, unitAlone.MatchString(o.unit)), identical
			found = []int{s.names.add(wanted{name: title})}
		}
	}
	for _, want := range found {
		// Letter case and punctuation make no other tag, but a unit may.
		key := [2]int{want, int(min(how, butForPunctuation))}
		if s.byWant[key] == nil {
			s.byWant[key] = s.newColumn(want, s.value, title)
			s.byWant[key].how = closeness(key[1])
		}
		columns = append(columns, s.byWant[key])
	}
	if len(s.byOrigin) < maxOrigins || columns != nil {
		s.byOrigin[o] = columns
		if columns == nil && o.tag != "" {
			s.summary.OtherTags = append(s.summary.OtherTags, o.named(len(s.places) > 1, true))
		}
	}
	return columns
}

// lookUp finds what a row is wanted as, trying its fullest name first.
func (s *sheet) lookUp(o origin) (title string, found []int, how closeness) {
	for _, title = range slices.Compact([]string{o.named(true, true), o.named(false, true), o.named(true, false), o.tag}) {
		found, how = s.names.find(title)
		if how >= butForPunctuation || how != unrelated && (o.unit == "" || !strings.HasSuffix(title, "("+o.unit+")")) {
			break
		}
	}
	return title, found, how
}

// findPlaces lists the head's sampling points, if any tag or column comes from more than one.
func (s *sheet) findPlaces() {
	placeOf, shared := map[string]string{}, false
	for i := range s.body {
		o := s.originOf(&s.body[i])
		if o.place == "" || !s.stamps.Recognises(s.body[i].cell(s.sampled.date)) {
			continue
		}
		if !slices.ContainsFunc(s.places, func(known string) bool { return strings.EqualFold(known, o.place) }) {
			s.places = append(s.places, o.place)
		}
		placeOf[o.tag] = cmp.Or(placeOf[o.tag], o.place)
		shared = shared || !strings.EqualFold(placeOf[o.tag], o.place)
	}
	const maxPlaces = 20
	if !shared || len(s.places) > maxPlaces {
		s.places = nil
	}
}

// matchAtPlace finds "Effluent COD" in a wide file with a column COD, whose rows name their place.
func (s *sheet) matchAtPlace(w wanted) (at int, place string) {
	if s.byName == nil {
		s.byName = map[string]int{}
		for at := range s.header.cells {
			name, _ := cutUnit(s.header.cell(at))
			s.byName[Slug(name)] = at
		}
	}
	label, _ := cutUnit(w.label())
	words := strings.Split(Slug(label), "_")
	for i := 1; i < len(words); i++ {
		if at, ok := s.byName[strings.Join(words[i:], "_")]; ok {
			return at, strings.Join(words[:i], "_")
		}
	}
	return absent, ""
}

// takes reports whether the row is one of the column's, and notes the first
// value that comes from another place, or has another unit, than those before it.
func (s *sheet) takes(c *column, r *row) bool {
	if !s.long() && s.place == absent {
		return true
	}
	o := s.originOf(r)
	if c.onlyPlace != "" {
		if o.place != s.lastPlace {
			s.lastPlace, s.lastPlaceSlug = o.place, Slug(o.place)
		}
		if s.lastPlaceSlug != c.onlyPlace {
			return false
		}
	}
	if o == c.last || c.mixed != nil || !hasDigit(r.cell(c.at)) {
		return true
	}
	c.last = origin{strings.Clone(o.tag), strings.Clone(o.place), strings.Clone(o.unit)}
	name, unit := cutUnit(cmp.Or(c.last.tag, s.header.cell(c.at)))
	o = origin{name, c.last.place, cmp.Or(c.last.unit, unit)}
	switch {
	case c.place.differs(o.place, r.line, Slug):
		c.mixed = fmt.Errorf("line %d: %s is from %q here and from %q on line %d: choose one by setting its column to a name like %q",
			r.line, name, o.place, c.place.text, c.place.line, o.named(true, false))
	case c.unit.differs(o.unit, r.line, plainUnit):
		c.mixed = fmt.Errorf("line %d: %s is in %q here and in %q on line %d: use one unit, or choose one by setting its column to a name like %q",
			r.line, name, o.unit, c.unit.text, c.unit.line, origin{name, o.place, c.unit.text}.named(len(s.places) > 1, true))
	}
	return true
}

// differs reports whether a text is another than the first that was given, which it keeps.
func (e *example) differs(text string, line int, plain func(string) string) bool {
	if plain(text) == "" {
		return false
	}
	if e.text == "" {
		*e = example{text, line}
	}
	return plain(text) != plain(e.text)
}

// settleOrigins keeps the closest of the tags that fit a name, as with a wide
// file's columns, and refuses a column that mixes places or units.
func (s *sheet) settleOrigins() error {
	closest := map[int]closeness{}
	for _, c := range s.columns {
		closest[c.want] = max(closest[c.want], c.how)
	}
	s.columns = slices.DeleteFunc(s.columns, func(c *column) bool {
		if c.how < closest[c.want] {
			s.summary.OtherRows, s.summary.OtherTags = s.summary.OtherRows+len(c.values), append(s.summary.OtherTags, c.title)
			return true
		}
		return c.onlyPlace != "" && c.place.text == ""
	})
	for _, c := range s.columns {
		if c.mixed != nil && !s.survey { // a survey's column may never be used
			return c.mixed
		}
	}
	return nil
}

// findPlaceColumn returns the column that names sampling points, by its header or else by its words.
func (l *layout) findPlaceColumn(names *directory, labs bool) int {
	if at := l.find(placeRole, names); at != absent && at != l.tag {
		return at
	}
	if at := slices.Index(l.header.cells, "_measurement"); at != absent && at != l.tag { // InfluxDB's CSV
		return at
	}
	for at := range l.width {
		if (labs || l.long()) && at != l.tag && at != l.status && at != l.quality && 2*l.count(at, isPlace) > len(l.body) {
			return at
		}
	}
	return absent
}

var placeWords = strings.Fields("influent effluent inf eff inlet outlet inflow outflow raw final zulauf ablauf entrada salida afluente efluente")

// fileUnit is a unit and the file that gave it.
type fileUnit struct{ unit, file string }

// checkUnits refuses a column whose unit is not the one that an earlier file gave it.
func (s *sheet) checkUnits(earlier map[int]fileUnit) error {
	for _, c := range s.columns {
		switch first, known := earlier[c.want]; {
		case plainUnit(c.unit.text) == "" || s.survey:
		case !known:
			earlier[c.want] = fileUnit{c.unit.text, s.summary.title()}
		case plainUnit(first.unit) != plainUnit(c.unit.text):
			return fmt.Errorf("%s is in %q here and in %q in %s: convert one of them, or spell them alike if they are the same unit",
				s.names.wanted[c.want].name, c.unit.text, first.unit, first.file)
		}
	}
	return nil
}

func isPlace(text string) bool {
	words := strings.Split(Slug(text), "_")
	return len(words) <= 3 && !hasDigit(text) && slices.ContainsFunc(words, func(w string) bool { return slices.Contains(placeWords, w) })
}
