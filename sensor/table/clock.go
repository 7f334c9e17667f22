package table

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/table/xlsx"
)

// clock puts a row's time together from its columns.
type clock struct {
	timeColumns
	source source
	// plantZone is the zone of times that state none.
	plantZone *time.Location
	// dayFractions is set where the times of day are fractions of a day, so that 1 is no hour.
	dayFractions bool
	// needsClock is set for readings: a sample may be known by its day alone, but a reading was not taken at midnight.
	needsClock bool
	// lastZone and lastSuffix spare the reading of a zone that rows share.
	lastZone, lastSuffix string
}

func newClock(t timeColumns, s source, zone *time.Location, labs bool) *clock {
	c := &clock{timeColumns: t, source: s, plantZone: zone, needsClock: !labs}
	c.dayFractions = t.clock != nil && t.clock.some(c.isDayFraction)
	return c
}

// text returns a row's time as one text, or "" if it has none.
func (c *clock) text(r *row) string {
	text := c.dateAndClock(r)
	switch rest := c.rest.in(r); {
	case rest == "" || text == "":
	case hasDigit(rest):
		text = fmt.Sprintf("%s:%02s", strings.TrimSuffix(text, ":00"), rest)
	case strings.Contains(text, ":"): // without that it is a morning's or an afternoon's sample
		text += " " + rest
	}
	if zone := c.zone.in(r); zone != "" && text != "" && (c.clock.in(r) != "" || strings.Contains(text, ":")) {
		if zone != c.lastZone {
			c.lastZone, c.lastSuffix = zone, zoneSuffix(zone, c.plantZone)
		}
		return text + c.lastSuffix
	}
	return text
}

func (c *clock) dateAndClock(r *row) string {
	date, clock := c.date.in(r), c.clock.in(r)
	switch {
	case c.year != nil && date != "":
		date = c.year.in(r) + "-" + c.month.in(r) + "-" + date
	case c.clock == nil && c.source.separator != 0:
		return date
	default:
		if days, ok := xlsx.Serial(date); ok && days > 1 {
			date = xlsx.SerialText(days, c.source.since1904)
		}
	}
	switch {
	case clock == "" && c.clock != nil && c.needsClock:
		return ""
	case date == "" || clock == "":
		return date
	case strings.Contains(date, ":"):
		date = idleMidnight.ReplaceAllString(date, "")
	}
	return date + " " + c.clockText(clock)
}

// isDayFraction tells a spreadsheet's time of day from one typed as 0.45.
func (c *clock) isDayFraction(text string) bool {
	days, isNumber := xlsx.Serial(text)
	return isNumber && days < 1 && strings.ContainsAny(text, ".,") && (c.source.separator == 0 || len(text) > len("00.45"))
}

// clockText spells out a time of day that is stored as a number.
func (c *clock) clockText(text string) string {
	days, isNumber := xlsx.Serial(text)
	switch {
	case !isNumber && len(text) > len("1899-12-30 "):
		return dayZero.ReplaceAllString(text, "")
	case !isNumber:
		return text
	case c.isDayFraction(text):
		return timestamp.Serial(days, false).Format("15:04:05.999")
	case text == "1" && c.dayFractions:
		return "24:00"
	case len(text) <= 2:
		return text + ":00"
	case len(text) == 3 && days >= 100:
		return "0" + text
	}
	return text
}

var (
	offsetAlone   = regexp.MustCompile(`(?i)^(?:(?:utc|gmt|z) ?(?:[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d:?[034][05])$`)
	shortZoneName = regexp.MustCompile(`^([B-DH-NP-S]|A|AE|AC|AW|NZ|SA|BR)[SD]T$`)
	longZoneName  = regexp.MustCompile(`(?i) (standard|daylight|summer) time$|^\((utc|gmt)[+-]`)
	hoursAlone    = regexp.MustCompile(`^[+-]?(1[0-4]|0?\d)$`)
	zoneInHeader  = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:utc|gmt)(?: ?([+-])(\d\d?)(?::?(\d\d))?|$|[^a-z])`)
	// zoneHours holds the short names that only one zone has. CST is left to the plant's zone.
	zoneHours = map[string]int{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
		"WET": 0, "WEST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "BST": 1, "SAST": 2, "JST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
)

func (f timeFinder) isZone(c *column) bool {
	complete, hinted := !c.sparse, zoneHints.within(c.slug) // with gaps, EST is rather a flag for an estimate
	afterClock := c.at > 0 && f.head.columns[c.at-1].some(func(text string) bool { return strings.Contains(text, ":") })
	return !c.wanted && c.all(func(text string) bool {
		_, known := zoneHours[text]
		return offsetAlone.MatchString(text) || known && (hinted || complete && text != "WET" && text != "WEST") || text == "CST" ||
			(hinted || complete && afterClock) && shortZoneName.MatchString(text) ||
			hinted && hoursAlone.MatchString(text) && (listOf("utc gmt _tz_ time").within(c.slug)) || namedZone(text) != nil || longZoneName.MatchString(text)
	}) || c.filled > 0 && listOf("timezone time_zone zeitzone _tz_ utc_offset gmt_offset").within(c.slug)
}

// namedZone loads a zone such as Europe/Madrid, or returns nil.
func namedZone(text string) *time.Location {
	if !strings.Contains(text, "/") || !isLetter(text[0]) || strings.Contains(text, ".") {
		return nil
	}
	zone, _ := time.LoadLocation(text)
	return zone
}

// zoneSuffix spells a cell's zone for the end of a time. What it does not know is left for the parser to take or refuse.
func zoneSuffix(text string, plant *time.Location) string {
	hours, known := zoneHours[text]
	for _, month := range [...]time.Month{time.January, time.July} {
		if name, _ := time.Date(2025, month, 15, 0, 0, 0, 0, plant).Zone(); name == text {
			known = false
		}
	}
	switch {
	case text == plant.String() && text != "UTC":
		return ""
	case known:
		return fmt.Sprintf(" UTC%+d", hours)
	case text[0] == '+' || text[0] == '-':
		return " UTC" + text
	case hoursAlone.MatchString(text):
		return " UTC+" + text
	}
	return " " + text
}

// statedZone returns the zone that a header such as "Time (UTC)" or "Date, GMT+01:00" gives, or a column with one zone's name, or nil.
func (t timeColumns) statedZone(h *head) *time.Location {
	if t.zone != nil && len(t.zone.texts) > 0 {
		return namedZone(t.zone.texts[0])
	}
	parts := zoneInHeader.FindStringSubmatch(t.stated(h))
	if parts == nil {
		return nil
	}
	offset, err := time.ParseDuration(parts[1] + parts[2] + "h0" + parts[3] + "m")
	if err != nil {
		return time.UTC
	}
	return time.FixedZone("UTC"+parts[1]+parts[2]+":"+cmp.Or(parts[3], "00"), int(offset.Seconds()))
}

func (t timeColumns) stated(h *head) string {
	return strings.Join(append(h.stated(t.date.at), h.stated(cmp.Or(t.clock, t.date).at)...), " ")
}

// datePattern is a date's spelling in the initials of many languages: MM/DD/YYYY, TT.MM.JJJJ, jj/mm/aaaa, pp.kk.vvvv.
var datePattern = regexp.MustCompile(`(?:^|\PL)([dtjgpmkyavrå]{1,4})[-/._]([dtjgpmk]{1,2})[-/._]([yajvrådtg]{1,4})(?:$|\PL)`)

// dateInitials brings other ways to spell a date's parts to those that datePattern knows.
var dateInitials = strings.NewReplacer("day", "dd", "month", "mm", "year", "yyyy", "д", "d", "м", "m", "г", "y", "gg.aa.y", "dd.mm.y", "ddmmy", "dd.mm.y", "mmddy", "mm.dd.y")

// statedOrder returns the date order that the header gives, if any.
func (t timeColumns) statedOrder(h *head) timestamp.Order {
	isMonth := func(part string) bool { return part[0] == 'm' || part[0] == 'k' }
	switch parts := datePattern.FindStringSubmatch(dateInitials.Replace(strings.ToLower(t.stated(h)))); {
	case parts == nil || isMonth(parts[1]) == isMonth(parts[2]):
		return ""
	case isMonth(parts[1]):
		return timestamp.MDY
	case len(parts[1]) > 2 || strings.ContainsAny(parts[1], "yavr") || strings.ContainsAny(parts[3], "dtg"):
		return timestamp.YMD
	}
	return timestamp.DMY
}

// noTimes explains why no column of times was found.
func noTimes(h *head, s Settings) error {
	c := cmp.Or(h.columns.first(func(c *column) bool { return instantHeaders.has(c.slug) }), h.columns[0])
	for _, r := range h.body {
		if text := c.in(&r); hasDigit(text) {
			if _, err := (timestamp.Parser{Format: s.TimeFormat, Location: s.Location}).Parse(text); err != nil {
				return fmt.Errorf("no column holds dates (line %d: %w); give their spelling with %s", r.line, err, formatSetting)
			}
		}
	}
	return fmt.Errorf("no column holds dates: add one, or name it with %s", timeSetting)
}
