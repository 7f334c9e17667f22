package timestamp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// cursor takes a time of unknown spelling apart. A year of readings has tens
// of millions of them, so it makes one pass and allocates nothing.
type cursor struct {
	text string
	at   int
	zone *time.Location

	stamp
	// parts counts the date's numbers so far, and digits holds their lengths.
	parts  int
	digits [3]int
	// named is one more than the position of a month's name among the parts.
	named    int
	hasClock bool
	// exact is set by a T or by seconds, which programs write and periods such as 08:00-09:00 lack.
	exact bool
}

func scanText(text string, zone *time.Location) (stamp, error) {
	c := cursor{text: text, zone: zone}
	for c.at < len(text) {
		ok := true
		switch b := text[c.at]; {
		case isDigit(b):
			ok = c.numberAhead()
		case (b == '+' || b == '-') && c.hasClock && (c.parts == 3 || c.date.zoned):
			if err := c.offsetAhead(); err != nil {
				return stamp{}, err
			}
		case b == ' ' || b == '-' || b == '/' || b == '.' || b == ',' || b == '_' || b == '\t' || b == '\'':
			c.at++
		case b == 'T' && c.parts == 3 && isDigit(c.peek(1)):
			c.exact, c.at = true, c.at+1
		case b == 'Z' && c.at == len(text)-1:
			c.date.zoned, c.at = true, c.at+1
		case b >= utf8.RuneSelf && !norm.NFKC.IsNormalString(text): // full-width digits, no-break spaces
			return scanText(norm.NFKC.String(text), zone)
		default:
			if err := c.wordAhead(); err != nil {
				return stamp{}, err
			}
		}
		if !ok {
			return stamp{}, errSpelling
		}
	}
	if c.parts != 3 || !c.arrange() {
		return stamp{}, errSpelling
	}
	c.date.bare = !c.hasClock
	return c.stamp, nil
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func (c *cursor) peek(ahead int) byte {
	if at := c.at + ahead; at < len(c.text) {
		return c.text[at]
	}
	return 0
}

// number reads a run of digits. Its value is meaningful up to 18 of them.
func (c *cursor) number() (value int64, digits int) {
	text, at := c.text, c.at
	for ; at < len(text) && isDigit(text[at]); at++ {
		value = value*10 + int64(text[at]-'0')
	}
	digits, c.at = at-c.at, at
	return value, digits
}

// numberAfter reads the digits that follow one of the marks, if that comes next.
func (c *cursor) numberAfter(a, b, d byte) (value int64, digits int) {
	if mark := c.peek(0); (mark != a && mark != b && mark != d) || !isDigit(c.peek(1)) {
		return 0, 0
	}
	c.at++
	return c.number()
}

func (c *cursor) numberAhead() bool {
	n, digits := c.number()
	switch {
	case c.parts == 3 || c.peek(0) == ':':
		return !c.hasClock && c.clockFrom(n, digits)
	case c.parts == 0 && (digits == 8 || digits == 12 || digits == 14): // 20240131, then perhaps 1430
		c.at -= digits - 8
		for range digits - 8 {
			n /= 10
		}
		c.date.numbers, c.digits, c.parts = [3]int32{int32(n / 1e4), int32(n / 100 % 100), int32(n % 100)}, [3]int{4, 2, 2}, 3
		return true
	}
	c.date.numbers[c.parts], c.digits[c.parts] = int32(n), digits
	c.parts++
	return digits <= 2 || digits == 4
}

// clockFrom reads a time of day, of which the first number is already read.
func (c *cursor) clockFrom(hour int64, digits int) bool {
	var minute, second int64
	hasSeconds := digits == 6
	switch digits {
	case 1, 2:
		var n int
		if minute, n = c.numberAfter(':', '.', 'h'); n > 2 || (n == 1 && c.text[c.at-2] != ':') {
			return false // 14.5 may be decimal hours
		}
		if n == 0 && c.at == len(c.text) && digits == 1 {
			return false // cut short
		}
		if second, n = c.numberAfter(':', '.', ':'); n > 2 {
			return false
		}
		hasSeconds = n > 0
	case 4:
		hour, minute = hour/100, hour%100
	case 6:
		hour, minute, second = hour/1e4, hour/100%100, hour%100
	default:
		return false
	}
	c.hasClock, c.clock = true, time.Duration(hour*3600+minute*60+second)*time.Second
	if hasSeconds {
		c.exact = true
		if _, n := c.numberAfter('.', ',', ':'); n > 0 {
			c.clock += fraction(c.text[c.at-n:c.at], time.Second)
		}
	}
	return minute < 60 && second <= 60 && c.clock <= 24*time.Hour
}

// fraction returns 0.digits of a unit that is a power of ten.
func fraction(digits string, unit time.Duration) (d time.Duration) {
	for i := range len(digits) {
		unit /= 10
		d += time.Duration(digits[i]-'0') * unit
	}
	return d
}

func (c *cursor) offsetAhead() error {
	sign, rest := int32(1), c.text[c.at+1:]
	if c.peek(0) == '-' {
		sign = -1
	}
	likePeriod := sign < 0 && !c.exact && !c.date.zoned && strings.Contains(rest, ":") && (isDigit(c.text[c.at-1]) || c.peek(1) == ' ')
	c.at++
	hours, digits := c.number()
	minutes, _ := c.numberAfter(':', ':', ':')
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	}
	c.date.zoned, c.date.offset = true, sign*int32(hours*3600+minutes*60)
	switch {
	case likePeriod && !slices.ContainsFunc(c.seasons(), func(s season) bool { return digits > 0 && s.offset == c.date.offset }):
		return errors.New("it may be a period: write only the period's end or, if this is an offset, the time with its seconds")
	case digits == 0 || digits == 3 || digits > 4 || hours > 14 || minutes < 0 || minutes >= 60:
		return errSpelling
	}
	return nil
}

func (c *cursor) wordAhead() error {
	rest := c.text[c.at:]
	end := strings.IndexFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) })
	if end < 0 {
		end = len(rest)
	}
	for _, dotted := range [...]string{"a.m", "p.m", "a. m", "p. m"} {
		if len(rest) >= len(dotted) && strings.EqualFold(rest[:len(dotted)], dotted) {
			c.at += len(dotted)
			return c.meridiem(dotted[0] == 'p')
		}
	}
	c.at += end
	word := strings.ToLower(rest[:end])
	switch month := months[word]; {
	case word == "am" || word == "pm":
		return c.meridiem(word == "pm")
	case word == "z" || word == "utc" || word == "gmt":
		c.date.zoned = true
	case month > 0 && c.parts < 3 && c.named == 0:
		c.date.numbers[c.parts] = month
		c.parts++
		c.named = c.parts
	case fillers[word]:
	case c.hasClock && end >= 2:
		return c.abbreviation(rest[:end])
	default:
		return errSpelling
	}
	return nil
}

func (c *cursor) meridiem(afternoon bool) error {
	const noon = 12 * time.Hour
	switch {
	case !c.hasClock || (c.clock >= noon+time.Hour && !afternoon):
		return errors.New("AM and PM follow an hour from 1 to 12")
	case afternoon && c.clock < noon:
		c.clock += noon
	case !afternoon && c.clock >= noon:
		c.clock -= noon
	}
	return nil
}

// season is the zone's short name and offset in winter or in summer.
type season struct {
	name   string
	offset int32
}

func (c *cursor) seasons() []season {
	in := func(month time.Month) season {
		name, offset := time.Date(2025, month, 15, 0, 0, 0, 0, c.zone).Zone()
		return season{name, int32(offset)}
	}
	return []season{in(time.January), in(time.July)}
}

// abbreviation reads a zone's short name. Zones share names (CST, IST), so only the configured zone's count.
func (c *cursor) abbreviation(word string) error {
	if c.date.zoned {
		return nil
	}
	for _, s := range c.seasons() {
		if strings.EqualFold(s.name, word) {
			c.date.zoned, c.date.offset = true, s.offset
			return nil
		}
	}
	return fmt.Errorf("%.10s is no name of the time zone %s: set timezone, or write an offset like +01:00", word, c.zone)
}

// arrange works out which orders the date's spelling allows.
func (c *cursor) arrange() bool {
	d, n := &c.date, c.date.numbers
	yearFirst, yearLast := c.digits[0] == 4, c.digits[2] == 2 || c.digits[2] == 4
	switch {
	case yearFirst:
		d.fixed = true
		return c.named != 3
	case c.named == 1:
		d.numbers, d.fixed = [3]int32{fullYear(n[2]), n[0], n[1]}, true
	case c.named == 2:
		d.numbers, d.fixed = [3]int32{fullYear(n[2]), n[1], n[0]}, true
	case c.digits[0] == 2 && c.digits[2] <= 2 && !yearLast:
		d.spelt = ymd
		return true
	case c.digits[0] == 2 && c.digits[2] == 2:
		d.spelt = anyOrder
	default:
		d.spelt = dmy | mdy
	}
	return yearLast && (c.digits[2] == 2 || n[2] >= minYear)
}
