// Package timestamp reads times as people, gateways and historians write them.
// It never guesses between day and month: a date that fits several orders is
// refused, unless a setting or the rest of its column settles it.
package timestamp

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// The years that a time may lie in. They fit Unix nanoseconds.
const (
	minYear = 1900
	maxYear = 2200
)

// Parser reads times. The zero Parser reads every unambiguous spelling, in UTC.
type Parser struct {
	// Location is the zone of times that have no offset; nil means UTC.
	Location *time.Location
	// Order settles dates such as 01/02/2024; empty refuses them.
	Order Order
	// Format, if set, is the only spelling accepted: an epoch unit (unix,
	// unix_ms, unix_us, unix_ns), strftime codes ("%d/%m/%Y %H:%M") or a Go layout.
	Format string
	// OrderSetting is what the user sets to give Order, for error messages.
	// Empty means that there is no such setting.
	OrderSetting string
}

// Validate checks Order and Format.
func (p Parser) Validate() error {
	if p.Order != "" && p.Order.set() == 0 {
		return fmt.Errorf("%q is no date order: use dmy (31/01/2024), mdy (01/31/2024) or ymd (24/01/31)", p.Order)
	}
	_, err := p.scanner()
	return err
}

// Parse reads one time. A bare date is the start of that day, and a bare
// number is Unix time in the unit that its size implies. A clock time that
// daylight saving skips or repeats is refused.
func (p Parser) Parse(text string) (time.Time, error) {
	first, second, err := p.instants(text)
	if err == nil && !first.Equal(second) {
		return time.Time{}, fmt.Errorf("%q happened twice in %s, as the clocks went back: write %s or %s", text, p.zone(),
			first.In(p.zone()).Format(time.RFC3339), second.In(p.zone()).Format(time.RFC3339))
	}
	return first, err
}

// ParseEnd is Parse for the end of a period: whoever writes a bare date there
// means all of that day, so it gives the next midnight.
func (p Parser) ParseEnd(text string) (time.Time, error) {
	if end, err := p.Parse(text + " 23:59:59"); err == nil {
		return end.Add(time.Second), nil
	}
	return p.Parse(text)
}

// ParseNear is Parse for a time known to be close to near, such as a message's
// arrival. In the hour that daylight saving repeats, it takes the closer one.
func (p Parser) ParseNear(text string, near time.Time) (time.Time, error) {
	first, second, err := p.instants(text)
	if second.Sub(near).Abs() < first.Sub(near).Abs() {
		return second, err
	}
	return first, err
}

// instants returns the moments that text can mean; they differ only in the repeated hour.
func (p Parser) instants(text string) (first, second time.Time, err error) {
	scan, err := p.scanner()
	if err != nil {
		return first, second, err
	}
	s, err := scan(text)
	if err != nil {
		return first, second, unreadable(text, err)
	}
	fits, err := p.fitting(s.date, text)
	if err != nil {
		return first, second, err
	}
	if !s.date.sameUnder(fits) {
		return first, second, p.ambiguous(s.date, text, fits)
	}
	midnight, _ := s.date.under(fits.first())
	early, late, err := s.date.place(midnight, s.clock, p.zone())
	if err != nil {
		return first, second, err
	}
	return time.Unix(0, early).UTC(), time.Unix(0, late).UTC(), nil
}

func (p Parser) zone() *time.Location { return cmp.Or(p.Location, time.UTC) }

var errSpelling = errors.New("write it like 2024-01-31 14:30")

func unreadable(text string, cause error) error {
	return fmt.Errorf("%.60q is not a time: %w", text, cause)
}
