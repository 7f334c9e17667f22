package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"softsensor/sensor/table/xlsx"
)

// timeColumns is where a time stands. Only date is always there, and with year and month it is the day alone.
type timeColumns struct {
	year, month, date, clock *column
	// rest has the minutes, or AM and PM.
	rest, zone *column
}

func (t timeColumns) parts() columns {
	return columns{t.year, t.month, t.date, t.clock, t.rest, t.zone}.where(func(c *column) bool { return c != nil })
}

var (
	clockAlone   = regexp.MustCompile(`(?i)^\d{1,2}[:h]\d\d(:\d\d([.,]\d+)?)?[\s\pZ]*([ap]\.? ?m\.?|z|[+-]\d\d:?\d\d)?$`)
	dottedClock  = regexp.MustCompile(`^([01]?\d|2[0-4])\.[0-5]\d(\.[0-5]\d)?$`)
	idleMidnight = regexp.MustCompile(`(?i)[ T]+(0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$`)
	// dayZero is the date that Excel and Access put before a bare time of day.
	dayZero   = regexp.MustCompile(`^(1899-12-3[01]|1900-01-01|30[/.]12[/.]1899|12/30/1899)[ T]`)
	yearAlone = regexp.MustCompile(`^(19[7-9]|2[01]\d)\d$`)
)

// timeFinder finds the columns of times.
type timeFinder struct {
	*job
	head *head
}

func (f timeFinder) isWritten(text string) bool {
	return f.isTime(text) && !isNumber(text) && !dayZero.MatchString(text)
}

// dates lists the columns that hold dates. A number passes for one only under
// a fitting header or in the first column, for a flow can be 45000 too.
func (f timeFinder) dates() (dates columns) {
	var numeric columns
	first := f.head.columns.first(func(c *column) bool { return c.filled > 0 })
	for _, c := range f.head.columns {
		written, timed := 0, c.some(f.isTime)
		if timed {
			written = c.count(f.isWritten)
		}
		switch {
		case c.role == RoleTime || c.role == RoleReported || c.role == RoleFrom:
			if (timed || c.filled == 0) && !f.isDottedClock(c) {
				dates = append(dates, c)
			}
		case c.role != unexplained || c.wanted && written < c.filled || idHeaders.has(c.slug) || f.isDottedClock(c):
		case c.header == "reported_at" || c.header == "sampled_from", // may be empty throughout the head
			written > 0 && (instantHeaders.has(c.slug) || 2*written >= c.count(hasDigit)),
			timed && c.numbers > 0 && (instantHeaders.has(c.slug) || listOf("date time sampled reported collected").within(c.slug) && !durationHints.within(c.slug)),
			c.header == "" && c.numbers > 0 && c.all(f.isTime) && slices.IsSorted(c.texts):
			dates = append(dates, c)
		case c == first && timed && c.most(f.isTime):
			numeric = append(numeric, c)
		}
	}
	if len(dates) == 0 {
		return numeric
	}
	return dates
}

// isDottedClock tells 07.00.00 from a date and 07.30 from a number, beside a column of dates.
func (f timeFinder) isDottedClock(c *column) bool {
	if c.wanted || !c.all(dottedClock.MatchString) {
		return false
	}
	date := columns{f.head.columns[max(0, c.at-1)], f.head.columns[min(c.at+1, len(f.head.columns)-1)]}.first(func(d *column) bool {
		return d != c && d.some(f.isWritten) && !d.some(f.hasClock)
	})
	switch {
	case date == nil:
		return false
	case c.numbers > 0:
		return c.some(isPadded) ||
			date.at < c.at && 2*len(date.texts) <= date.filled && f.risesWithin(c, date)
	}
	return c.some(func(text string) bool { return strings.Contains(text, "00") }) || len(date.texts[0]) != len(c.texts[0])
}

// risesWithin reports whether a column's numbers rise from row to row for as long as the date stays.
func (f timeFinder) risesWithin(c, date *column) bool {
	rises := false
	for i := 1; i < len(f.head.data); i++ {
		if last, r := &f.head.data[i-1], &f.head.data[i]; date.in(last) == date.in(r) {
			before, now := numberIn(c.in(last)), numberIn(c.in(r))
			if rises = rises || now > before; now < before {
				return false
			}
		}
	}
	return rises
}

func (f timeFinder) hasClock(text string) bool {
	if days, ok := xlsx.Serial(text); ok {
		return days != float64(int(days))
	}
	return f.isTime(text) && !f.isTime(idleMidnight.ReplaceAllString(text, "")+" 12:00") && strings.Contains(text, ":")
}

// assign tells a table's three times apart by their headers, and gives their columns their roles.
func (f timeFinder) assign(t *table, dates columns) error {
	take := func(test func(*column) bool) *column {
		c := dates.first(test)
		dates = dates.where(func(other *column) bool { return other != c })
		return c
	}
	as := func(role Role) func(*column) bool { return func(c *column) bool { return c.role == role } }
	hinted := func(hints wordList) func(*column) bool { return func(c *column) bool { return hints.within(c.slug) } }
	all := dates
	sampled, reported, from := take(as(RoleTime)), take(as(RoleReported)), take(as(RoleFrom))
	if name := f.settings.TimeColumn; name != "" && sampled == nil {
		// A history file and a lab file seldom share the name, so one with a single time needs none.
		sampled = t.columns.first(func(c *column) bool { return fold(c.header) == fold(name) })
		if take(func(c *column) bool { return c == sampled }); sampled == nil && len(dates) > 1 && !slices.Contains(f.head.header.cells, "sampled_at") {
			return fmt.Errorf("no column is called %q: name one of %s with %s", name, quoteList(f.head.headers()), timeSetting)
		}
	}
	// A lab file's other times are taken only while a date is left for the sample.
	spare := func() bool { return f.labs && (len(dates) > 1 || sampled != nil) }
	if reported == nil && (spare() || f.labs && slices.Contains(f.head.header.cells, "reported_at")) {
		reported = take(hinted(reportedHints))
	}
	for spare() && take(hinted(handlingHints)) != nil {
		continue
	}
	if from == nil && spare() {
		from = take(hinted(fromHints))
	}
	if sampled == nil {
		sampled = take(hinted(sampledHints))
	}
	if sampled == nil && len(dates) > 0 {
		if f.labs && len(dates) > 1 && dates.first(func(c *column) bool { return instantHeaders.has(c.slug) }) == nil {
			return fmt.Errorf("both %s and %s hold dates: name the time of sampling with %s", dates[0], dates[1], timeSetting)
		}
		sampled = slices.MaxFunc(dates, func(a, b *column) int { return fitness(a) - fitness(b) })
	}
	t.sampled.date, t.reported.date, t.from.date = sampled, reported, from
	if sampled == nil {
		if t.sampled = splitDate(t.columns); t.sampled.date == nil {
			return noTimes(f.head, f.settings)
		}
	}
	all.give(RoleIgnore)
	t.sampled.parts().give(RoleTime)
	t.reported.parts().give(RoleReported)
	t.from.parts().give(RoleFrom)
	f.complete(slices.DeleteFunc([]*timeColumns{&t.sampled, &t.reported, &t.from}, func(t *timeColumns) bool { return t.date == nil }), t.columns)
	return nil
}

// fitness ranks columns of dates: one with a plain header first, then the one that changes most.
func fitness(c *column) int {
	if instantHeaders.has(c.slug) {
		return len(c.texts) + labHeadRows
	}
	return len(c.texts)
}

// splitDate finds a date that has a column each for year, month and day. Without known
// headers, only the order of ISO 8601 is taken, since day and month look alike.
func splitDate(cs columns) (t timeColumns) {
	t.year, t.month, t.date = cs.first(func(c *column) bool { return !c.wanted && c.most(yearAlone.MatchString) }), cs.headed(monthHeaders), cs.headed(dayHeaders)
	upTo := func(c *column, most float64) bool {
		return c != nil && !c.wanted && c.most(func(text string) bool { n, ok := xlsx.Serial(text); return ok && isCode(text) && n >= 1 && n <= most })
	}
	if t.year != nil && t.month == nil && t.date == nil && upTo(cs.at(t.year.at+1), 12) {
		t.month, t.date = cs.at(t.year.at+1), cs.at(t.year.at+2)
	}
	if t.year == nil || t.month == nil || !upTo(t.date, 31) {
		return timeColumns{}
	}
	return t
}

// complete gives each date the nearest free column of times of day, and what follows that.
func (f timeFinder) complete(times []*timeColumns, cs columns) {
	for distance := 1; distance < 10; distance++ {
		for _, side := range [...]int{distance, -distance} {
			for _, t := range times {
				c := cs.at(t.date.at + side)
				if c != nil && t.clock == nil && !slices.Contains(t.parts(), c) && f.isClock(c, t.date.role) && !t.date.some(f.hasClock) {
					t.clock, c.role = c, t.date.role
				}
			}
		}
	}
	cs.with(unexplained).where(f.isZone).give(RoleZone)
	for _, t := range times {
		next := cs.at(max(t.date.at, cmp.Or(t.clock, t.date).at) + 1)
		if next != nil && (next.some(isHalfOfDay) || t.clock != nil && minuteHeaders.has(next.slug) && next.all(isCode) && t.clock.all(isCode)) {
			t.rest, next.role = next, t.date.role
		}
		t.zone = cs.next(RoleZone, t.date)
	}
}

// isClock reports whether a column holds times of day that may go with a date in the given role.
func (f timeFinder) isClock(c *column, role Role) bool {
	dated := c.some(func(text string) bool { return f.isTime(text) && !dayZero.MatchString(text) })
	switch {
	case c.role != unexplained && c.role != role:
		return false
	case f.isDottedClock(c):
		return true
	case c.role == role:
		return !dated
	case c.wanted || durationHints.within(c.slug) || handlingHints.within(c.slug) || f.isZone(c):
		return false
	case clockHeaders.has(c.slug) || strings.Contains(c.slug, "time") && listOf("sampl collect report start end local utc").within(c.slug):
		return c.some(hasDigit) && !dated
	}
	return 2*c.count(func(text string) bool { return clockAlone.MatchString(dayZero.ReplaceAllString(text, "")) }) > c.count(hasDigit)
}

func isHalfOfDay(text string) bool {
	return strings.EqualFold(text, "am") || strings.EqualFold(text, "pm")
}
