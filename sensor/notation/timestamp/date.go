package timestamp

import (
	"fmt"
	"math/bits"
	"strings"
	"time"
)

// Order is the order of day, month and year in a date of numbers alone.
type Order string

// The orders. A date that starts with a four-digit year needs none.
const (
	DMY Order = "dmy"
	MDY Order = "mdy"
	YMD Order = "ymd"
)

var orders = [...]Order{DMY, MDY, YMD}

// orderSet has a bit for each of orders.
type orderSet uint8

const (
	dmy orderSet = 1 << iota
	mdy
	ymd
	anyOrder = dmy | mdy | ymd
)

func (o Order) set() orderSet {
	for i, known := range orders {
		if o == known {
			return 1 << i
		}
	}
	return 0
}

func (s orderSet) first() orderSet { return s & -s }

func (s orderSet) order() Order { return orders[bits.TrailingZeros8(uint8(s))] }

// date is the part of a time that its whole day shares.
type date struct {
	// numbers are as written or, when fixed, year, month and day.
	numbers [3]int32
	// offset is in seconds east of UTC, if zoned.
	offset int32
	fixed  bool
	// spelt holds the orders that the count of digits allows.
	spelt orderSet
	zoned bool
	// bare marks a date with no time of day.
	bare bool
}

// stamp is a time as written, before its order and zone are known.
type stamp struct {
	date  date
	clock time.Duration
}

// stampOf takes t's clock reading and, if zoned, its offset.
func stampOf(t time.Time, zoned bool) stamp {
	y, m, d := t.Date()
	hour, minute, second := t.Clock()
	s := stamp{
		date:  date{numbers: [3]int32{int32(y), int32(m), int32(d)}, fixed: true, zoned: zoned},
		clock: time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(t.Nanosecond()),
	}
	if zoned {
		_, offset := t.Zone()
		s.date.offset = int32(offset)
	}
	s.date.bare = !zoned && s.clock == 0
	return s
}

// under returns the date's midnight as if in UTC, and whether one order makes it a real date.
func (d date) under(order orderSet) (time.Time, bool) {
	year, month, day := d.numbers[0], d.numbers[1], d.numbers[2]
	if !d.fixed {
		switch order & d.spelt {
		case dmy:
			day, year = year, day
		case mdy:
			month, day, year = year, month, day
		case 0:
			return time.Time{}, false
		}
		year = fullYear(year)
	}
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return t, year >= minYear && year <= maxYear && t.Month() == time.Month(month) && t.Day() == int(day)
}

// fullYear follows POSIX: 69 is 1969 and 68 is 2068.
func fullYear(year int32) int32 {
	switch {
	case year < 69:
		return year + 2000
	case year < 100:
		return year + 1900
	}
	return year
}

// sameUnder reports whether all the orders give one day, as for 05/05/2024.
func (d date) sameUnder(set orderSet) bool {
	want, _ := d.under(set.first())
	for ; set != 0; set &= set - 1 {
		if got, _ := d.under(set.first()); !got.Equal(want) {
			return false
		}
	}
	return true
}

// fitting returns the allowed orders that make d a real date; there is at least one.
func (p Parser) fitting(d date, text string) (orderSet, error) {
	var fits orderSet
	for set := anyOrder; set != 0; set &= set - 1 {
		if _, ok := d.under(set.first()); ok {
			fits |= set.first()
		}
	}
	switch {
	case fits == 0:
		return 0, unreadable(text, fmt.Errorf("there is no such date from %d to %d", minYear, maxYear))
	case p.Order == "":
		return fits, nil
	case fits&p.Order.set() == 0:
		return 0, fmt.Errorf("%q is no date in the order %s: correct the date or the order", text, p.Order)
	}
	return p.Order.set(), nil
}

// AmbiguousError tells of a date that is another day in each of several orders.
type AmbiguousError struct {
	Orders  []Order
	message string
}

func (e *AmbiguousError) Error() string { return e.message }

func (p Parser) ambiguous(d date, text string, fits orderSet) error {
	var meanings []string
	var open []Order
	for ; fits != 0; fits &= fits - 1 {
		day, _ := d.under(fits.first())
		open = append(open, fits.order())
		meanings = append(meanings, fmt.Sprintf("%s (%s)", day.Format("2 January 2006"), fits.order()))
	}
	mend := "write the year first, like 2024-01-31"
	if p.OrderSetting != "" {
		mend = "give the order of day, month and year with " + p.OrderSetting
	}
	return &AmbiguousError{open, fmt.Sprintf("the date %q is ambiguous: it can be %s; %s", text, strings.Join(meanings, " or "), mend)}
}

// place returns the Unix nanoseconds at which zone's clocks showed the time.
// The two differ when they showed it twice.
func (d date) place(midnight time.Time, clock time.Duration, zone *time.Location) (early, late int64, err error) {
	wall := midnight.Add(clock)
	if d.zoned {
		at := wall.UnixNano() - int64(d.offset)*1e9
		return at, at, nil
	}
	before, after := offsetsAround(midnight, zone)
	first, second := wall.Add(-before), wall.Add(-after)
	firstHolds, secondHolds := offsetAt(first, zone) == before, offsetAt(second, zone) == after
	switch {
	case firstHolds && secondHolds && !d.bare:
		return first.UnixNano(), second.UnixNano(), nil
	case firstHolds, d.bare && !secondHolds: // where midnight is skipped, the day starts at the change
		return first.UnixNano(), first.UnixNano(), nil
	case secondHolds:
		return second.UnixNano(), second.UnixNano(), nil
	}
	return 0, 0, fmt.Errorf("%s never happened in %s, as the clocks went forward: if the source ignores daylight saving, "+
		"set its timezone to a fixed one such as UTC or Etc/GMT%+d", wall.Format("2006-01-02 15:04"), zone, -int(before.Hours()))
}

// offsetsAround returns zone's offsets just before and just after the day.
func offsetsAround(midnight time.Time, zone *time.Location) (before, after time.Duration) {
	return offsetAt(midnight.Add(-15*time.Hour), zone), offsetAt(midnight.Add(37*time.Hour), zone)
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
