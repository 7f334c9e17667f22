package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// table is the columns that share their times. A file has several if they stand side by side,
// or if each series has a time of its own, as trend tools export them.
type table struct {
	columns                 columns
	sampled, reported, from timeColumns
	// name and value are nil in a wide table, which has a column for each series.
	name, value *column
	// doubtful is set if its date may be another date of the table before it.
	doubtful bool
}

func (t *table) long() bool { return t.name != nil }

// findTables gives every column of the named file its table and its role.
func findTables(f timeFinder, file string) ([]*table, error) {
	applySettings(f.head, f.settings, file)
	dates := f.dates()
	tables := splitTables(f, dates)
	for i := 0; i < len(tables); i++ {
		t := tables[i]
		if err := f.assign(t, dates.where(func(c *column) bool { return t.columns.at(c.at) != nil })); err != nil {
			return nil, err
		}
		if rest := t.cutAtNextClock(); rest != nil {
			tables = slices.Insert(tables, i+1, rest)
		}
		if err := (roleFinder{patterns: patterns{t, f.head.data}, job: f.job, head: f.head}).assign(); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// cutAtNextClock ends a table where values have a time of day of their own under its date, and returns the rest, or nil.
func (t *table) cutAtNextClock() *table {
	date, clock := t.sampled.date, t.sampled.clock
	at := slices.IndexFunc(t.columns, func(c *column) bool {
		return clock != nil && c.at > max(date.at, clock.at)+1 && c.role == unexplained && c.slug == clock.slug && c.some(clockAlone.MatchString)
	})
	if at < 0 || at == len(t.columns)-1 || t.sampled.year != nil {
		return nil
	}
	rest := &table{columns: slices.Concat(columns{date}, t.columns[at:])}
	t.columns, rest.columns[1].role = t.columns[:at], RoleTime
	return rest
}

func applySettings(h *head, s Settings, file string) {
	roleKeys := slices.Sorted(maps.Keys(s.Roles))
	for _, c := range h.columns {
		for _, key := range roleKeys {
			if namesColumn(key, file, c) && (c.role == unexplained || fold(key) != fold(c.header)) { // a position outranks a header
				c.role = s.Roles[key]
			}
		}
		for key, values := range s.Keep {
			for _, value := range values {
				if namesColumn(key, file, c) {
					c.keep = append(c.keep, fold(strings.TrimPrefix(value, emptyCell)))
				}
			}
		}
	}
}

// splitTables starts a table at each column of dates that has values of its own.
func splitTables(f timeFinder, dates columns) []*table {
	all := f.head.columns
	if len(dates) < 2 {
		return []*table{{columns: all}}
	}
	values := make([]int, len(all)+1) // how many columns of values lie before each position
	for _, c := range all {
		values[c.at+1] = values[c.at]
		if (c.wanted || c.numbers > 0) && dates.at(c.at) == nil && !f.isClock(c, RoleTime) && c.role != RoleID && !idHeaders.has(c.slug) {
			values[c.at+1]++
		}
	}
	long := all.first(func(c *column) bool {
		return c.role == RoleName || c.numbers == 0 && (nameHeaders.has(c.slug) || nameHints.within(c.slug) || c.some(f.names.knows))
	}) != nil
	first := dates[0]
	// In some files each date follows its values.
	trailing := values[first.at] > 0 && values[len(all)] == values[dates[len(dates)-1].at]
	tables, start, last := []*table{{}}, 0, first
	var shared columns
	for _, date := range dates[1:] {
		same := fold(date.header) == fold(first.header) || date.role == RoleTime && first.role == RoleTime
		followed := values[len(all)] > values[date.at]
		own := same && (followed || trailing) || followed && !long && f.standsAlone(date)
		if !own || values[date.at] == values[last.at] {
			continue
		}
		end := date.at
		switch lead := first.at; {
		case trailing || lead > 0 && end-lead > last.at && fold(all[end-lead].header) == fold(all[0].header) && !all[0].isSpacer():
			end = max(end-lead, last.at+1)
		case len(tables) == 1: // what leads the first table, such as a site, is said of the whole row
			shared = all[:lead].where(func(c *column) bool { return c.numbers == 0 && !c.wanted && !f.isClock(c, RoleTime) })
		}
		for at := end - 1; values[at] == values[end] && at > last.at; at-- {
			if all[at].isSpacer() {
				end, same, shared = at, true, nil
			}
		}
		tables[len(tables)-1].columns = append(tables[len(tables)-1].columns, all[start:end]...)
		named := followed && all[date.at+1].slug != "" && strings.Contains(date.slug, all[date.at+1].slug)
		sure := same || !f.labs || named || date.header == "" || date.role == RoleTime || sampledHints.within(date.slug)
		tables, start, last = append(tables, &table{columns: slices.Clone(shared), doubtful: !sure}), end, date
	}
	tables[len(tables)-1].columns = append(tables[len(tables)-1].columns, all[start:]...)
	return tables
}

// standsAlone reports whether a column of dates, headed unlike the first, may be that of the values after it.
// One that seldom changes is something else, such as the day of a calibration.
func (f timeFinder) standsAlone(date *column) bool {
	switch {
	case date.role != unexplained:
		return date.role == RoleTime
	case f.settings.TimeColumn != "" || f.labs && slices.Concat(reportedHints, fromHints, handlingHints).within(date.slug):
		return false
	}
	return 10*len(date.texts) >= 9*date.filled || f.labs || f.isClock(f.head.columns[date.at+1], RoleTime)
}

// checkSure refuses to take values from a table whose date is in doubt.
func (t *table) checkSure(title string) error {
	if !t.doubtful {
		return nil
	}
	return fmt.Errorf("%s may or may not be when the samples of %q were taken: give that column the role time, reported or ignore with %s",
		t.sampled.date, title, roleSetting)
}

// qualifiersOf lists the columns that may say something of the values in one.
func (t *table) qualifiersOf(value *column) columns {
	return t.columns.where(func(c *column) bool {
		if t.long() && c.role == RoleUnit {
			return c == t.columns.next(RoleUnit, value) // another may be the detection limit's
		}
		return (c.qualifies() || c.doubted && c != value) && (c.subject == nil || c.subject == value)
	})
}

// qualifies reports whether the column's cells have to be looked at beside each value.
func (c *column) qualifies() bool {
	return slices.Contains([]Role{unexplained, RoleUnit, RoleBound, RoleQuality, RoleStatus, RoleKind, RolePlace}, c.role)
}

// findSubjects works out which qualifiers of a wide table are for the value beside them alone.
func (t *table) findSubjects() {
	valueAt := func(c *column, side int) *column {
		const furthest = 4
		from := c.at
		for c = t.columns.at(c.at + side); c != nil && c.qualifies() && !c.isSpacer() && (c.at-from)*side < furthest; {
			c = t.columns.at(c.at + side)
		}
		if c == nil || c.role != RoleValue {
			return nil
		}
		return c
	}
	alike := map[string]columns{}
	for _, c := range t.columns.where(func(c *column) bool { return c.qualifies() && c.role != RolePlace && c.role != unexplained }) {
		alike[c.slug] = append(alike[c.slug], c)
	}
	for _, group := range alike {
		opens, closes := valueAt(group[0], -1) == nil, valueAt(group[len(group)-1], 1) == nil
		for _, c := range group {
			before, after := valueAt(c, -1), valueAt(c, 1)
			switch {
			case c.names(before):
				c.subject = before
			case c.names(after):
				c.subject = after
			case len(group) == 1 && c.role != RoleBound && c.role != RoleUnit && (opens || closes || c.role != RoleQuality):
			case opens || !closes && c.role == RoleBound:
				c.subject = cmp.Or(after, before)
			default:
				c.subject = cmp.Or(before, after)
			}
		}
	}
	values := t.columns.where(func(c *column) bool { return c.role == RoleValue && (c.wanted || len(t.columns) < 1000) })
	for _, c := range t.columns.where(func(c *column) bool {
		return (c.qualifies() || c.doubted) && c.subject == nil && c.filled > 0 && c.role != RolePlace
	}) {
		c.subject = values.first(c.names)
	}
}

// names reports whether the column's header holds another's, as "COD flag" does.
func (c *column) names(other *column) bool {
	return other != nil && other.slug != "" && other.slug != c.slug &&
		strings.Contains("_"+c.slug+"_", "_"+strings.TrimSuffix(other.slug, "_value")+"_")
}
