package timestamp

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// The formats of Unix time.
const (
	Unix      = "unix"
	UnixMilli = "unix_ms"
	UnixMicro = "unix_us"
	UnixNano  = "unix_ns"
)

var epochUnits = map[string]time.Duration{
	Unix: time.Second, UnixMilli: time.Millisecond, UnixMicro: time.Microsecond, UnixNano: time.Nanosecond,
}

// scanner returns the function that takes the Parser's times apart.
func (p Parser) scanner() (func(string) (stamp, error), error) {
	if p.Format == "" {
		zone := p.zone()
		return func(text string) (stamp, error) {
			s, err := scanText(text, zone)
			if err != nil || s.date.numbers[0] < minYear && s.date.fixed || s.date.numbers[0] > 2099 {
				return scanUnix(text, s, err)
			}
			return s, nil
		}, nil
	}
	if unit, ok := epochUnits[p.Format]; ok {
		return func(text string) (stamp, error) { return scanEpoch(text, unit) }, nil
	}
	layout, err := goLayout(p.Format)
	if err != nil {
		return nil, err
	}
	zoned := strings.Contains(layout, "Z07") || strings.Contains(layout, "-07") || strings.Contains(layout, "MST")
	mismatch := fmt.Errorf("it does not fit the format %q", p.Format)
	location := time.UTC
	if zoned {
		location = p.zone()
	}
	return func(text string) (stamp, error) {
		t, err := time.ParseInLocation(layout, strings.TrimSpace(text), location)
		if err != nil {
			return stamp{}, mismatch
		}
		return stampOf(t, zoned || strings.HasSuffix(layout, "Z")), nil
	}, nil
}

// As in C's strptime, leading zeros are optional. Go reads a fraction of a second unasked.
var lenient = strings.NewReplacer("%%", "%%", "%d/", "%-d/", "%d.", "%-d.", "%d-", "%-d-", "%d ", "%-d ",
	"%m/", "%-m/", "%m.", "%-m.", "%m-", "%-m-", "%m ", "%-m ", "%I:", "%-I:", "%S.%f", "%S", "%S,%f", "%S")

func goLayout(format string) (string, error) {
	layout := format
	if strings.Contains(format, "%") {
		var err error
		if layout, err = strftime.Layout(lenient.Replace(format)); err != nil {
			return "", fmt.Errorf("the time format %q cannot be used: %w", format, err)
		}
	}
	day := time.Date(2024, time.November, 23, 0, 0, 0, 0, time.UTC)
	if back, err := time.Parse(layout, day.Format(layout)); err != nil || !back.Equal(day) {
		return "", fmt.Errorf("the time format %q does not give a year, a month and a day: "+
			`write it like "%%d/%%m/%%Y %%H:%%M", or use unix, unix_ms, unix_us or unix_ns`, format)
	}
	return layout, nil
}

// scanUnix reads a number as Unix time from 1973 on, where its size tells its
// unit. Other text keeps the outcome that it had.
func scanUnix(text string, otherwise stamp, cause error) (stamp, error) {
	size, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return otherwise, cause
	}
	for unit := time.Second; unit > 0; unit /= 1000 {
		if seconds := size * unit.Seconds(); seconds >= 1e8 && seconds < 1e10 {
			return scanEpoch(text, unit)
		}
	}
	return stamp{}, errors.New("as Unix time in seconds, ms, µs or ns it is no recent date")
}

func scanEpoch(text string, unit time.Duration) (stamp, error) {
	text = strings.TrimSpace(text)
	size, err := strconv.ParseFloat(text, 64)
	if err != nil || !(size >= 0 && size*unit.Seconds() < 9e9) {
		return stamp{}, fmt.Errorf("in units of %s since 1970 it is no date up to %d", unit, maxYear)
	}
	if at := strings.Index(text, "E+"); at >= 0 && at <= len("1.73606") {
		return stamp{}, errors.New("a spreadsheet has rounded its digits away: export it again, and do not save it from there")
	}
	if strings.ContainsAny(text, "eEpP") {
		text = strconv.FormatFloat(size, 'f', -1, 64)
	}
	// A float64 would lose the nanoseconds.
	whole, decimals, _ := strings.Cut(text, ".")
	count, _ := strconv.ParseInt(whole, 10, 64)
	return stampOf(time.Unix(0, count*int64(unit)+int64(fraction(decimals, unit))).UTC(), true), nil
}

// Serial returns the clock reading that a spreadsheet's count of days stands
// for, as if in UTC and to the millisecond.
func Serial(days float64, since1904 bool) time.Time {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if since1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return epoch.Add(time.Duration(math.Round(days*86400e3)) * time.Millisecond)
}

// scanSerial reads a spreadsheet's count of days, from 1971 to 2099. One saved
// with few decimals is taken for the whole minute or second that it rounds.
func scanSerial(text string) (stamp, bool) {
	text = strings.Replace(strings.TrimSpace(text), ",", ".", 1)
	days, err := strconv.ParseFloat(text, 64)
	if err != nil || !(days >= 25934 && days < 73051) {
		return stamp{}, false
	}
	t := Serial(days, false)
	_, decimals, _ := strings.Cut(text, ".")
	doubt := time.Duration(float64(12*time.Hour)/math.Pow10(len(decimals))) + time.Millisecond
	for _, whole := range [...]time.Duration{time.Minute, time.Second} {
		if round := t.Round(whole); round.Sub(t).Abs() <= doubt {
			return stampOf(round, false), true
		}
	}
	return stampOf(t, false), true
}
