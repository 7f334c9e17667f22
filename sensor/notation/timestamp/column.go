package timestamp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Column reads the times of one file, which share a date order. Add each, then
// Settle, then Resolve. It also reads spreadsheets' serial day numbers.
//
// Until it is settled a time is a token: its date's position in dates, and its
// time of day. So a column needs no more memory than the times it becomes.
type Column struct {
	parser Parser
	scan   func(string) (stamp, error)
	dates  []columnDate
	index  map[date]int
	// last is the position of the latest date added, which the next mostly shares.
	last int
	// fits holds the orders that every date allows; witness last narrowed it.
	fits    orderSet
	witness string
}

type columnDate struct {
	date
	// text and line are its first appearance.
	text string
	line int
	// midnight is as if in UTC. On a steady day the offset never changes, and
	// start is the true midnight in Unix nanoseconds.
	midnight time.Time
	steady   bool
	start    int64
}

const (
	clockBits = 47 // a day in nanoseconds
	maxDates  = 1 << (64 - clockBits)
)

// NewColumn starts a column.
func (p Parser) NewColumn() (*Column, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	scan, err := p.scanner()
	return &Column{parser: p, scan: scan, index: map[date]int{}, fits: anyOrder}, err
}

func (c *Column) stamp(text string) (stamp, error) {
	s, err := c.scan(text)
	if err == nil {
		return s, nil
	}
	// A plant's one Format is for its odd file; its others are spelt as usual.
	if c.parser.Format != "" {
		if usual, err := scanText(text, c.parser.zone()); err == nil {
			return usual, nil
		}
	}
	if serial, ok := scanSerial(text); ok {
		return serial, nil
	}
	return s, err
}

// Recognises reports whether text is spelt like a time. It settles nothing.
func (c *Column) Recognises(text string) bool {
	_, err := c.stamp(text)
	return err == nil
}

// Add reads the time on a line and returns its token.
func (c *Column) Add(text string, line int) (token int64, err error) {
	s, err := c.stamp(text)
	if err != nil {
		return 0, unreadable(text, err)
	}
	if len(c.dates) == 0 || c.dates[c.last].date != s.date {
		at, known := c.index[s.date]
		if !known {
			if err := c.addDate(s.date, strings.Clone(text), line); err != nil {
				return 0, err
			}
			at = len(c.dates) - 1
		}
		c.last = at
	}
	return int64(c.last)<<clockBits | int64(s.clock), nil
}

func (c *Column) addDate(d date, text string, line int) error {
	fits, err := c.parser.fitting(d, text)
	switch {
	case err != nil:
		return err
	case fits&c.fits == 0:
		return fmt.Errorf("%q has day and month in another order than %s: write all dates the same way", text, c.witness)
	case len(c.dates) == maxDates:
		return fmt.Errorf("there are more than %d different dates: split the file", maxDates)
	case fits&c.fits != c.fits:
		c.fits, c.witness = fits&c.fits, fmt.Sprintf("%q on line %d", text, line)
	}
	c.index[d] = len(c.dates)
	c.dates = append(c.dates, columnDate{date: d, text: text, line: line})
	return nil
}

// Settle fixes the date order: the one that the dates show, or else the usual one, which may be empty.
// It returns the order, or none if no date needed one. An order left open gives an *AmbiguousError.
func (c *Column) Settle(usual Order) (Order, error) {
	if err := c.narrow(usual); err != nil {
		return "", err
	}
	var order Order
	for i := range c.dates {
		d := &c.dates[i]
		if !d.sameUnder(c.fits) {
			return "", fmt.Errorf("line %d: no date settles the order of day and month, so %w", d.line, c.parser.ambiguous(d.date, d.text, c.fits))
		}
		if !d.fixed {
			order = c.fits.order()
		}
		d.midnight, _ = d.under(c.fits.first())
		before, after := offsetsAround(d.midnight, c.parser.zone())
		if d.steady = d.zoned || before == after; d.steady {
			d.start, _, _ = d.place(d.midnight, 0, c.parser.zone())
		}
	}
	return order, c.checkSwapped()
}

// narrow takes the usual order if every date allows it. It keeps one mistyped date, such as
// 31.04.24, from overruling that order, or from putting the year first in all the others.
func (c *Column) narrow(usual Order) error {
	if c.fits&usual.set() != 0 {
		c.fits = usual.set()
		return nil
	}
	if usual == "" && c.fits != ymd {
		return nil
	}
	against := 0
	for _, d := range c.dates {
		if fits, _ := c.parser.fitting(d.date, d.text); fits&cmp.Or(usual.set(), dmy|mdy) == 0 {
			against++
		}
	}
	switch {
	case against > len(c.dates)/2 || against > len(c.dates)/10 && (usual == "" || c.fits != ymd):
		return nil
	case usual != "":
		return fmt.Errorf("%s is no date in the order %s, which most of the others fit: correct it, or give the order with %s", c.witness, usual, c.parser.OrderSetting)
	}
	return fmt.Errorf("%s is a date only if the year comes first, which few of the others show: correct it, or give the order with %s",
		c.witness, c.parser.OrderSetting)
}

// checkSwapped refuses what a spreadsheet of another locale makes of dates: those up to the
// 12th become its own dates, with day and month swapped, and the others stay text.
func (c *Column) checkSwapped() error {
	var asRead, swapped float64 // the hours from each date to the next, summed
	var lastRead, lastSwapped time.Time
	var example *columnDate
	for i := range c.dates {
		d := &c.dates[i]
		year, month, day := d.midnight.Date()
		other := d.midnight
		if d.fixed != (day <= 12) {
			return nil
		}
		if d.fixed && day != int(month) {
			other, example = time.Date(year, time.Month(day), int(month), 0, 0, 0, 0, time.UTC), cmp.Or(example, d)
		}
		if i > 0 {
			asRead, swapped = asRead+d.midnight.Sub(lastRead).Abs().Hours(), swapped+other.Sub(lastSwapped).Abs().Hours()
		}
		lastRead, lastSwapped = d.midnight, other
	}
	if 2*swapped >= asRead || !slices.ContainsFunc(c.dates, func(d columnDate) bool { return !d.fixed }) {
		return nil
	}
	return fmt.Errorf("line %d: a spreadsheet seems to have swapped day and month in %s and the other dates up to the 12th, but left %s as text: "+
		"use the original export, or correct those dates", example.line, example.midnight.Format("2 January 2006"), c.witness)
}

// Local reports whether any time lacked an offset, and so depends on the zone.
func (c *Column) Local() bool {
	return slices.ContainsFunc(c.dates, func(d columnDate) bool { return !d.zoned })
}

// Bare reports whether a token's time was a date with no time of day.
func (c *Column) Bare(token int64) bool { return c.dates[uint64(token)>>clockBits].bare }

// twice is a row whose clock time happened twice.
type twice struct {
	row         int
	early, late int64
}

// Resolve turns the tokens of one series, in the order of its rows, into Unix
// nanoseconds in place. That order tells apart the two passes through the hour
// that daylight saving repeats; a time seen only once is taken for the first.
func (c *Column) Resolve(tokens []int64) error {
	repeats := map[time.Time][]twice{}
	for row, token := range tokens {
		d, clock := &c.dates[uint64(token)>>clockBits], token&(1<<clockBits-1)
		if d.steady {
			tokens[row] = d.start + clock
			continue
		}
		early, late, err := d.place(d.midnight, time.Duration(clock), c.parser.zone())
		if err != nil {
			return fmt.Errorf("the day that starts on line %d: %w", d.line, err)
		}
		if tokens[row] = early; early != late {
			repeats[d.midnight] = append(repeats[d.midnight], twice{row, early, late})
		}
	}
	for _, rows := range repeats {
		if tokens[0] > tokens[len(tokens)-1] { // newest first
			slices.Reverse(rows)
		}
		for _, r := range secondPass(rows) {
			tokens[r.row] = r.late
		}
	}
	return nil
}

// secondPass picks the rows logged after the clocks went back: those from the
// one step backwards or, in a file sorted by clock time, each time's repeat.
func secondPass(rows []twice) []twice {
	var repeated []twice
	seen := map[int64]bool{}
	steps, step := 0, 0
	for i, r := range rows {
		if i > 0 && r.early < rows[i-1].early {
			steps, step = steps+1, i
		}
		if seen[r.early] {
			repeated = append(repeated, r)
		}
		seen[r.early] = true
	}
	if steps == 1 {
		return rows[step:]
	}
	return repeated
}
