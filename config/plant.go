package config

import (
	"regexp"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/notation/timestamp"
)

// A name becomes part of MQTT topics, InfluxDB tags and CSV headers, so it
// keeps to what all three take as it is.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

func readName(f field, fallback string) string {
	name, ok := f.scalar()
	switch {
	case !ok:
		return fallback
	case len(name) > maxNameLength:
		f.fail("%s is longer than %d bytes; shorten it", quote(name), maxNameLength)
	case !validName.MatchString(name):
		f.fail("%s cannot be a name; use letters, digits and _ (and . or - after the first)", quote(name))
	case strings.EqualFold(name, "time"):
		f.fail("%s is taken by the time column; choose another name", quote(name))
	}
	return name
}

func readStep(f field) time.Duration {
	step := f.duration(15*time.Minute, time.Second, 7*day)
	if step%time.Second != 0 {
		f.fail("%s has a fraction of a second; use whole seconds", f.node.Value)
	}
	return step
}

// defaultLateness is long enough for a gateway that sends in batches or stamps
// in whole seconds, and short enough that the estimate is still news.
func defaultLateness(step time.Duration) time.Duration {
	return min(max(step/10, time.Second), 30*time.Second)
}

func readZone(f field, fallback *time.Location) *time.Location {
	name, ok := f.scalar()
	if !ok {
		return fallback
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		f.fail("%s is not a time zone; write a name like Europe/Madrid or UTC, with its capitals", quote(name))
		return fallback
	}
	return location
}

func readModel(s *section) sensor.ModelSettings {
	m := sensor.DefaultModel
	m.Method = choice(s.key("method"), m.Method, sensor.Methods...)
	m.Coverage = s.key("coverage").number(m.Coverage, 0.5, 0.99)
	m.MaxRows = s.key("max_rows").integer(m.MaxRows, 20, 1400)
	m.RefitEvery = s.key("refit_every").duration(m.RefitEvery, time.Second, 10*year)
	m.RefitLabs = s.key("refit_labs").integer(m.RefitLabs, 1, 10_000)
	return m
}

func readAlarms(s *section) alarm.Settings {
	return alarm.Settings{
		Probability:        s.key("probability").number(0, 0.01, 0.99),
		Deadband:           s.key("deadband").number(0, 0.001, 0.5),
		Delay:              s.key("delay").duration(0, time.Second, 30*day),
		LabOverdueAfter:    s.key("lab_overdue_after").duration(0, time.Second, year),
		ExportStalledAfter: s.key("export_stalled_after").duration(0, time.Second, year),
	}
}

func readRunning(s *section, inputs []sensor.Input) *sensor.Condition {
	c := &sensor.Condition{}
	if in := inputNamed(s.need("input", "flow_in"), inputs); in != nil {
		c.Input = in.Name
	}
	c.Above, c.Below = s.bounds("above", "below")
	if !s.given() {
		return nil
	}
	if !s.key("above").given() && !s.key("below").given() {
		s.fail("there is no bound; add above or below, as in above: 50")
	}
	return c
}

func readMaintenance(f field, zone *time.Location) []sensor.Period {
	var periods []sensor.Period
	parser := timestamp.Parser{Location: zone}
	for s := range f.sections(maxListLength) {
		from, to := s.need("from", "2027-03-01 06:00"), s.need("to", "2027-03-02 18:00")
		p := sensor.Period{From: readTime(from, parser.Parse), To: readTime(to, parser.ParseEnd)}
		if p.From.IsZero() || p.To.IsZero() {
			continue
		}
		if !p.To.After(p.From) {
			to.fail("the period ends before it begins; correct from or to")
		}
		periods = append(periods, p)
	}
	return periods
}

// readTime reads a time, or returns the zero time.
func readTime(f field, parse func(string) (time.Time, error)) time.Time {
	text, ok := f.scalar()
	if !ok {
		return time.Time{}
	}
	at, err := parse(text)
	if f.check(err) {
		return at
	}
	return time.Time{}
}
