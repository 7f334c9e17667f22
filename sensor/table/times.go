package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor/notation/timestamp"
)

// timeColumns is where a time stands: in one column, or with its time of day in a second.
type timeColumns struct {
	date, clock int
	// rest is a further column with the minutes, or with AM and PM.
	rest int
}

var noTime = timeColumns{absent, absent, absent}

func (t timeColumns) has(at int) bool { return at == t.date || at == t.clock || at == t.rest }

var (
	clockAlone   = regexp.MustCompile(`(?i)^\d{1,2}[:h]\d\d(:\d\d([.,]\d+)?)?[\s\pZ]*([ap]\.? ?m\.?|z|[+-]\d\d:?\d\d)?$`)
	idleMidnight = regexp.MustCompile(`(?i)[ T]+(0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$`)
	// dayZero is the date that Excel and Access put before a bare time of day.
	dayZero = regexp.MustCompile(`^(1899-12-3[01]|1900-01-01|30[/.]12[/.]1899|12/30/1899)[ T]`)
)

// findTimes finds the columns of times and tells a lab's three times apart by their headers.
func (l *layout) findTimes(s Settings, names *directory, labs bool, isTime func(string) bool) error {
	l.sampled, l.reported, l.from = noTime, noTime, noTime
	dates := l.dateColumns(names, isTime)
	l.dates = slices.Clone(dates)
	take := func(words ...string) int {
		i := slices.IndexFunc(dates, func(at int) bool { return mentions(l.header.cell(at), words...) })
		if i < 0 {
			return absent
		}
		at := dates[i]
		dates = slices.Delete(dates, i, i+1)
		return at
	}
	if s.TimeColumn != "" {
		// A history file and a lab file seldom share the name, so one with a single time needs none.
		l.sampled.date = slices.IndexFunc(l.header.cells, func(text string) bool { return fold(text) == fold(s.TimeColumn) })
		dates = slices.DeleteFunc(dates, l.sampled.has)
		if l.sampled.date == absent && len(dates) > 1 && !slices.Contains(l.header.cells, "sampled_at") {
			return fmt.Errorf("no column is called %q: name one of %s with %s", s.TimeColumn, quoteList(l.headers()), timeSetting)
		}
	}
	if labs && (len(dates) > 1 || l.sampled.date != absent || slices.Contains(l.header.cells, "reported_at")) {
		l.reported.date = take("report", "result", "release", "approv", "authori", "complet")
	}
	if labs && (len(dates) > 1 || l.sampled.date != absent) {
		l.from.date = take("from", "start", "begin")
	}
	for labs && len(dates) > 1 && take("receiv", "analy", "enter") != absent {
		continue // what happened at the laboratory is not when the sample was taken
	}
	if l.sampled.date == absent {
		l.sampled.date = take("sampl", "collect", "taken")
	}
	plain := func(at int) bool { return instantRole.rank(l.header.cell(at)) >= 0 }
	if labs && l.sampled.date == absent && len(dates) > 1 && !slices.ContainsFunc(dates, plain) {
		return fmt.Errorf("both %q and %q hold dates: name the time of sampling with %s", l.header.cell(dates[0]), l.header.cell(dates[1]), timeSetting)
	}
	if l.sampled.date == absent && len(dates) > 0 {
		l.sampled.date = slices.MaxFunc(dates, func(a, b int) int { return l.fitness(a) - l.fitness(b) })
	}
	if l.sampled.date == absent {
		return l.noTimes(s)
	}
	l.findClocks(names, isTime)
	for _, t := range [...]*timeColumns{&l.sampled, &l.reported, &l.from} {
		next := max(t.date, t.clock) + 1
		if t.date != absent && (l.count(next, isHalfOfDay) > 0 || t.clock != absent && minuteRole.rank(l.header.cell(next)) >= 0) {
			t.rest = next
		}
	}
	return nil
}

func isHalfOfDay(text string) bool {
	return strings.EqualFold(text, "am") || strings.EqualFold(text, "pm")
}

// fitness ranks columns of dates: one with a plain header first, then the one that changes most.
func (l *layout) fitness(at int) int {
	if instantRole.rank(l.header.cell(at)) >= 0 {
		return l.distinct(at) + headRows
	}
	return l.distinct(at)
}

func (l *layout) distinct(at int) int {
	seen := map[string]bool{}
	for _, r := range l.body {
		seen[r.cell(at)] = true
	}
	return len(seen)
}

// dateColumns lists the columns that hold dates. A number passes for one only
// under a fitting header or in the first column, for a flow can be 45000 too.
func (l *layout) dateColumns(names *directory, isTime func(string) bool) (dates []int) {
	first := true
	var numeric []int
	for at := range l.width {
		header := l.header.cell(at)
		filled := l.count(at, func(string) bool { return true })
		written := l.count(at, func(text string) bool { return isTime(text) && !isNumber(text) && !dayZero.MatchString(text) })
		numbers := l.count(at, func(text string) bool { return isTime(text) && isNumber(text) })
		switch {
		case header == "reported_at" || header == "sampled_from": // may be empty throughout the head
			dates = append(dates, at)
		case names.knows(header) || idRole.rank(header) >= 0:
		case written > 0 && (instantRole.rank(header) >= 0 || 2*written >= l.count(at, hasDigit)):
			dates = append(dates, at)
		case numbers > 0 && (instantRole.rank(header) >= 0 || mentions(header, "date", "time", "sampled", "reported", "collected")):
			dates = append(dates, at)
		case first && 2*numbers > filled:
			numeric = append(numeric, at)
		}
		first = first && filled == 0
	}
	if len(dates) == 0 {
		return numeric
	}
	return dates
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// findClocks pairs each column of bare dates with the nearest free column of times of day.
func (l *layout) findClocks(names *directory, isTime func(string) bool) {
	isClock := func(at int) bool {
		header := l.header.cell(at)
		if at < 0 || l.holdsTimes(at) || names.knows(header) || mentions(header, "retention", "duration", "elapsed", "run") {
			return false
		}
		if clockRole.rank(header) >= 0 || (mentions(header, "time") && mentions(header, "sampl", "collect", "report", "start", "end", "local", "utc")) {
			return l.count(at, hasDigit) > 0 && l.count(at, func(text string) bool { return isTime(text) && !dayZero.MatchString(text) }) == 0
		}
		return 2*l.count(at, clockAlone.MatchString) > l.count(at, hasDigit)
	}
	timed := func(text string) bool {
		if days, ok := serial(text); ok {
			return days != float64(int(days))
		}
		return isTime(text) && !isTime(idleMidnight.ReplaceAllString(text, "")+" 12:00") && strings.Contains(text, ":")
	}
	for distance := 1; distance < min(l.width, 10); distance++ {
		for _, side := range [...]int{distance, -distance} {
			for _, t := range [...]*timeColumns{&l.sampled, &l.reported, &l.from} {
				if t.date != absent && t.clock == absent && isClock(t.date+side) && l.count(t.date, timed) == 0 {
					t.clock = t.date + side
				}
			}
		}
	}
}

var zoneInHeader = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:utc|gmt)(?: ?([+-])(\d\d?)(?::?(\d\d))?|$|[^a-z])`)

// statedZone returns the zone that a header such as "Time (UTC)" or "Date, GMT+01:00", or a row of units, gives, or nil.
func (l *layout) statedZone() *time.Location {
	var stated []string
	for _, r := range l.fromHeader() {
		stated = append(stated, r.cell(l.sampled.date), r.cell(l.sampled.clock))
	}
	parts := zoneInHeader.FindStringSubmatch(strings.Join(stated, " "))
	if parts == nil {
		return nil
	}
	offset, err := time.ParseDuration(parts[1] + parts[2] + "h0" + parts[3] + "m")
	if err != nil {
		return time.UTC
	}
	return time.FixedZone("UTC"+parts[1]+parts[2]+":"+cmp.Or(parts[3], "00"), int(offset.Seconds()))
}

// pairTimes notices tables side by side, or a trend export, in which each column or
// group of columns follows a time of its own, and gives each column that one.
func (s *sheet) pairTimes() error {
	var dates []int
	values := true // two dates with no values between them belong to one table
	for at := range s.width {
		switch {
		case values && slices.Contains(s.dates, at) && fold(s.header.cell(at)) == fold(s.header.cell(s.sampled.date)):
			dates, values = append(dates, at), false
		case !values && !s.holdsTimes(at):
			values = s.header.cell(at) != "" && clockRole.rank(s.header.cell(at)) < 0
		}
	}
	if len(dates) < 2 && !s.labs && s.settings.TimeColumn == "" && s.sampled.clock == absent && s.alternate(s.dates) {
		dates = s.dates
	}
	if len(dates) < 2 || slices.ContainsFunc(s.columns, func(c *column) bool { return c.at < dates[0] }) {
		return nil
	}
	if s.reported != noTime || s.from != noTime {
		return fmt.Errorf("columns %d and %d each begin a table of results: save each as its own file", dates[0]+1, dates[1]+1)
	}
	for _, c := range s.columns {
		after, _ := slices.BinarySearch(dates, c.at)
		c.timeAt = s.timesAt(dates[after-1])
	}
	s.paired, s.summary.TimeColumn = true, "the column before each"
	return nil
}

// alternate reports whether columns of dates under different headers are each a series' own. Times side
// by side are a start and an end, and one that seldom changes is something else, such as the day of a calibration.
func (l *layout) alternate(dates []int) bool {
	for i, at := range dates {
		if (i > 0 && at == dates[i-1]+1) || 10*l.distinct(at) < 9*l.count(at, hasDigit) {
			return false
		}
	}
	return true
}

// timesAt returns a column of dates with those around it that are headed as the first time's are.
func (l *layout) timesAt(date int) timeColumns {
	twin := func(at int) int {
		if other := at - l.sampled.date + date; at != absent && fold(l.header.cell(other)) == fold(l.header.cell(at)) {
			return other
		}
		return absent
	}
	return timeColumns{date, twin(l.sampled.clock), twin(l.sampled.rest)}
}

// timeTitle says which columns the times are taken from.
func (l *layout) timeTitle() string {
	switch date := l.header.cell(l.sampled.date); {
	case date == "":
		return fmt.Sprintf("column %d", l.sampled.date+1)
	case l.sampled.clock == absent:
		return fmt.Sprintf("%.60q", date)
	default:
		return fmt.Sprintf("%.60q and %.60q", date, l.header.cell(l.sampled.clock))
	}
}

// noTimes explains why no column of times was found.
func (l *layout) noTimes(s Settings) error {
	at := slices.IndexFunc(l.header.cells, func(text string) bool { return instantRole.rank(text) >= 0 })
	for _, r := range l.body {
		if text := r.cell(max(at, 0)); hasDigit(text) {
			_, err := timestamp.Parser{Format: s.TimeFormat, Location: s.Location}.Parse(text)
			return fmt.Errorf("no column holds dates (line %d: %w); give their spelling with %s", r.line, err, formatSetting)
		}
	}
	return fmt.Errorf("no column holds dates: add one, or name it with %s", timeSetting)
}

// serial reads a spreadsheet's count of days.
func serial(text string) (days float64, ok bool) {
	if text == "" || text[0] > '9' || strings.ContainsAny(text, ":/") {
		return 0, false
	}
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return days, err == nil && days >= 0 && days < 1e5
}

// timeText returns a row's time as one text, or "" if it has none.
func (s *sheet) timeText(r *row, t timeColumns) string {
	text := s.dateAndClock(r, t)
	switch rest := r.cell(t.rest); {
	case rest == "" || text == "":
		return text
	case hasDigit(rest):
		return fmt.Sprintf("%s:%02s", strings.TrimSuffix(text, ":00"), rest)
	case strings.Contains(text, ":"):
		return text + " " + rest
	}
	return text // a morning or an afternoon sample, with no time of day
}

func (s *sheet) dateAndClock(r *row, t timeColumns) string {
	date := r.cell(t.date)
	if t.clock == absent && s.book == nil {
		return date
	}
	clock := r.cell(t.clock)
	if days, ok := serial(date); ok && days > 1 {
		layout := "2006-01-02 15:04:05.999"
		if days == float64(int(days)) {
			layout = "2006-01-02"
		}
		date = timestamp.Serial(days, s.book != nil && s.book.since1904).Format(layout)
	}
	if clock == "" && t.clock != absent && !s.labs {
		return "" // a sample may be known by its day alone, but a reading was not taken at midnight
	}
	if date == "" || clock == "" {
		return date
	}
	if strings.Contains(date, ":") {
		date = idleMidnight.ReplaceAllString(date, "")
	}
	return date + " " + s.clockText(clock)
}

// isDayFraction tells a spreadsheet's time of day from one typed as 0.45.
func (s *sheet) isDayFraction(text string) bool {
	days, isNumber := serial(text)
	return isNumber && days < 1 && strings.ContainsAny(text, ".,") && (s.book != nil || len(text) > len("00.45"))
}

// clockText spells out a time of day that is stored as a number.
func (s *sheet) clockText(text string) string {
	days, isNumber := serial(text)
	switch {
	case !isNumber && len(text) > len("1899-12-30 "):
		return dayZero.ReplaceAllString(text, "")
	case !isNumber:
		return text
	case s.isDayFraction(text):
		return timestamp.Serial(days, false).Format("15:04:05.999")
	case text == "1" && s.dayFractions:
		return "24:00"
	case len(text) <= 2:
		return text + ":00"
	case len(text) == 3 && days >= 100:
		return "0" + text
	}
	return text
}
