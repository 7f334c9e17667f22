package table

import (
	"fmt"
	"strings"

	"softsensor/sensor/notation"
)

// match is the column of a wide table that a wanted name was found in.
type match struct {
	at    int
	title string
	how   closeness
	// rival is another column that fits as well, or absent.
	rival int
	// place is the Slug of the place whose rows are meant, if the name has one.
	place string
}

// matchColumns finds the wanted names among the columns of wide tables. tableOf holds those by position.
func matchColumns(h *head, tableOf []*table, names *directory) ([]match, error) {
	matches := make([]match, len(names.wanted))
	byPlace, placed := map[string]int{}, map[*table]bool{}
	for _, c := range h.columns.with(RolePlace) {
		placed[tableOf[c.at]] = true
	}
	for _, c := range h.columns {
		t := tableOf[c.at]
		if t.long() || c.role != RoleValue {
			continue
		}
		if placed[t] {
			byPlace[c.slug] = c.at
		}
		for _, title := range append(h.titles(c.at), h.numbered(c.at)) {
			found, how := names.find(title)
			switch {
			case title == h.numbered(c.at) && how < butForCase: // NH4 #2 is not nh4_2
				continue
			case how != unrelated && title == c.header:
				how += identical // the header outranks the rows around it, where pH may be a unit
			}
			for _, want := range found {
				if m := &matches[want]; how > m.how {
					*m = match{at: c.at, title: title, how: how, rival: absent}
				} else if how == m.how && c.at != m.at {
					m.rival = c.at
				}
			}
		}
	}
	for want, m := range matches {
		if atPlace := matchAtPlace(names.wanted[want], byPlace); m.how <= ownName && atPlace.how != unrelated {
			matches[want] = atPlace
		} else if m.how != unrelated && m.rival != absent {
			return nil, fmt.Errorf("columns %d and %d both fit %s: set its column to %q or %q, or give the other the role ignore by its position with %s",
				m.at+1, m.rival+1, names.wanted[want], h.distinctTitle(m.at), h.distinctTitle(m.rival), roleSetting)
		}
	}
	return matches, nil
}

// matchAtPlace finds "Effluent COD" in a table with a column COD, whose rows name their place.
func matchAtPlace(w wanted, columns map[string]int) match {
	label, _ := notation.CutUnit(w.label())
	words := strings.Split(Slug(label), "_")
	for i := 1; i < len(words); i++ {
		if at, ok := columns[strings.Join(words[i:], "_")]; ok {
			return match{at: at, title: w.label(), how: identical, place: strings.Join(words[:i], "_")}
		}
	}
	return match{}
}

// origin is what a row of a long table says its value is.
type origin struct{ name, place, unit string }

// title writes it as a config's column would: "Effluent COD (mg/L)".
func (o origin) title(byPlace, byUnit bool) string {
	title := o.name
	if byPlace && o.place != "" {
		title = o.place + " " + title
	}
	if byUnit && o.unit != "" {
		title += " (" + o.unit + ")"
	}
	return title
}

// tagRouter finds the series that a long table's rows belong to.
type tagRouter struct {
	scanner     *scanner
	place, unit *column
	names       *directory
	// byPlace is set if places tell the rows of a name apart.
	byPlace bool

	routes map[origin]route
	byWant map[[2]int]*series
	// others lists the names that are not wanted.
	others []string
}

func newTagRouter(sc *scanner) *tagRouter {
	return &tagRouter{
		scanner: sc, place: sc.columns.the(RolePlace), unit: sc.columns.next(RoleUnit, sc.value), names: sc.sheet.job.names,
		byPlace: sc.places(sc.sheet.head) != nil, routes: map[origin]route{}, byWant: map[[2]int]*series{},
	}
}

// route is where an origin's rows go, and the unit in its name.
type route struct {
	series []*series
	unit   string
}

// maxRoutes bounds the memory of which rows are not wanted.
const maxRoutes = 100_000

// routeOf finds a row's series. A survey adopts every name that has a number.
func (t *tagRouter) routeOf(r *row) route {
	sc, survey := t.scanner, t.scanner.sheet.job.survey
	o := origin{sc.name.in(r), t.place.in(r), t.unit.in(r)}
	to, known := t.routes[o]
	adopt := survey && to.series == nil && o.name != "" && len(t.names.wanted) < MaxColumns && isNumber(sc.value.in(r))
	if known && !adopt {
		return to
	}
	o = origin{strings.Clone(o.name), strings.Clone(o.place), strings.Clone(o.unit)}
	title, found, how := t.lookUp(o)
	if survey && how < butForPunctuation {
		if found = nil; adopt {
			title, how = o.title(t.byPlace, notation.LikeUnit(o.unit)), identical
			found = []int{t.names.add(wanted{name: title})}
		}
	}
	_, to.unit = notation.CutUnit(o.name)
	for _, want := range found {
		// Letter case and punctuation make no other name, but a unit may.
		key := [2]int{want, int(min(how, butForPunctuation))}
		if t.byWant[key] == nil {
			t.byWant[key] = sc.addSeries(&series{want: want, value: sc.value, title: title, how: closeness(key[1])})
		}
		to.series = append(to.series, t.byWant[key])
	}
	if len(t.routes) < maxRoutes || to.series != nil {
		t.routes[o] = to
		if to.series == nil && o.name != "" {
			t.others = append(t.others, o.title(t.byPlace, true))
		}
	}
	return to
}

// lookUp finds what a row is wanted as, trying its fullest name first.
func (t *tagRouter) lookUp(o origin) (title string, found []int, how closeness) {
	for _, title = range [...]string{o.title(true, true), o.title(false, true), o.title(true, false), o.name} {
		found, how = t.names.find(title)
		if how >= butForPunctuation || how != unrelated && (o.unit == "" || !strings.HasSuffix(title, "("+o.unit+")")) {
			break
		}
	}
	return title, found, how
}

// places lists the head's sampling points, if any name or column comes from more than one.
func (t *table) places(h *head) []string {
	const maxPlaces = 20
	place := t.columns.the(RolePlace)
	if place == nil || place.keep != nil {
		return nil
	}
	var places []string
	seen, placeOf, shared := map[string]bool{"": true}, map[string]string{}, false
	for i := range h.data {
		name, text := t.name.in(&h.data[i]), place.in(&h.data[i])
		if !seen[fold(text)] {
			seen[fold(text)], places = true, append(places, text)
		}
		if placeOf[name] == "" {
			placeOf[name] = text
		}
		shared = shared || text != "" && !strings.EqualFold(placeOf[name], text)
	}
	if !shared || len(places) > maxPlaces {
		return nil
	}
	return places
}
