package permit

import (
	"cmp"
	"time"

	"softsensor/sensor"
)

const oneDay = 24 * time.Hour

// date counts the permit's days from 1970-01-01.
type date int

func dateOf(year int, month time.Month, day int) date {
	return date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86400)
}

func (d date) civil() time.Time { return time.Unix(int64(d)*86400, 0).UTC() }

// period returns the first day of the span that holds d, and of the next.
func (d date) period(over sensor.Span) (from, to date) {
	year, month, _ := d.civil().Date()
	switch over {
	case sensor.Week:
		from = d - date(d.civil().Weekday()+6)%7
		return from, from + 7
	case sensor.Month:
		return dateOf(year, month, 1), dateOf(year, month+1, 1)
	case sensor.Year:
		return dateOf(year, 1, 1), dateOf(year+1, 1, 1)
	default:
		return d, d + 1
	}
}

// calendar places the permit's days on the plant's clock, so some last 23 or 25 hours.
type calendar struct {
	zone   *time.Location
	starts time.Duration
}

func calendarOf(s sensor.Settings) calendar {
	return calendar{cmp.Or(s.Location, time.UTC), s.DayStarts}
}

func (c calendar) start(d date) time.Time {
	year, month, day := d.civil().Date()
	start := time.Date(year, month, day, 0, 0, int(c.starts/time.Second), 0, c.zone)
	// A start that a clock change skips may be placed before the gap. The day begins after it.
	if c.shown(start) < d {
		_, start = start.ZoneBounds()
	}
	return start.UTC()
}

// shown is the day that the clock shows at t.
func (c calendar) shown(t time.Time) date {
	_, offset := t.In(c.zone).Zone()
	return dateOf(t.UTC().Add(time.Duration(offset)*time.Second - c.starts).Date())
}

// day returns the day that holds t. In a repeated hour the clock alone does not tell.
func (c calendar) day(t time.Time) date {
	d := c.shown(t)
	switch {
	case t.Before(c.start(d)):
		return d - 1
	case !t.Before(c.start(d + 1)):
		return d + 1
	}
	return d
}

// sampleDay is the day for which a lab counts.
func (c calendar) sampleDay(l sensor.Lab) date { return c.day(CountsAt(l)) }

// CountsAt is the moment whose day and period a lab belongs to: for a composite, its middle.
func CountsAt(l sensor.Lab) time.Time {
	if l.SampledFrom.IsZero() {
		return l.SampledAt
	}
	return l.SampledFrom.Add(l.SampledAt.Sub(l.SampledFrom) / 2)
}

// Bounds returns the start of the day, week, month or year that holds t, and of the next.
func Bounds(s sensor.Settings, over sensor.Span, t time.Time) (from, to time.Time) {
	c := calendarOf(s)
	first, next := c.day(t).period(over)
	return c.start(first), c.start(next)
}
