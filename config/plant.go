package config

import (
	"regexp"
	"strings"
	"time"

	"softsensor/sensor"
)

// maxLateness bounds, in steps, how many frames are open at once.
const maxLateness = 100

// A name becomes part of MQTT topics, InfluxDB tags and CSV headers, so it
// keeps to what all three take as it is.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

func (f field) name(fallback string) string {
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

func (f field) step() time.Duration {
	step := f.duration(15*time.Minute, time.Second, 7*day)
	if step%time.Second != 0 {
		f.fail("%s has a fraction of a second; use whole seconds", f.node.Value)
	}
	return step
}

func (f field) location(fallback *time.Location) *time.Location {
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
	m.MaxRows = s.key("max_rows").integer(m.MaxRows, 20, 2000)
	m.RefitEvery = s.key("refit_every").duration(m.RefitEvery, time.Second, 10*year)
	m.RefitLabs = s.key("refit_labs").integer(m.RefitLabs, 1, 10_000)
	return m
}

func readInput(s *section, step time.Duration) sensor.Input {
	in := sensor.Input{
		Name:        s.need("name", "flow_in").name(""),
		Unit:        s.key("unit").text(""),
		Flow:        choice(s.key("role"), "", "flow") != "",
		Delay:       s.key("delay").duration(0, 0, 1000*step),
		StaleAfter:  s.key("stale_after").duration(0, time.Second, year),
		KeepSpikes:  s.key("keep_spikes").boolean(false),
		ByException: s.key("by_exception").boolean(false),
		FrozenAfter: -1,
	}
	in.Min, in.Max = s.bounds("min", "max")
	if frozen := s.key("frozen_after"); !frozen.off() {
		in.FrozenAfter = frozen.duration(0, time.Second, year)
	}
	return in
}

// bounds reads two optional numbers, of which the first must be the smaller.
func (s *section) bounds(lowKey, highKey string) (low, high *float64) {
	low, high = s.key(lowKey).optionalNumber(), s.key(highKey).optionalNumber()
	if low != nil && high != nil && *low >= *high {
		s.key(highKey).fail("%v is not greater than %s, which is %v; correct one of them", *high, lowKey, *low)
	}
	return low, high
}

func readTarget(s *section) sensor.Target {
	return sensor.Target{
		Name:     s.need("name", "cod").name(""),
		Unit:     s.key("unit").text(""),
		Limit:    s.key("limit").optionalNumber(),
		LabDelay: s.key("lab_delay").duration(day, time.Second, 90*day),
	}
}
