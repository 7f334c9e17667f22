package config

import (
	"errors"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/derive"
	"softsensor/sensor/formula"
)

// readLabInputs takes the inputs' sections after the targets.
func (c *Config) readLabInputs(sections []*section) {
	for i, s := range sections {
		in := c.Sensor.Inputs[i]
		if !s.key("lab_delay").given() {
			if topic := s.key("lab_topic"); topic.given() {
				topic.fail("only an input that the lab measures has one; add its usual time from sample to result, as in lab_delay: 6h")
			}
			continue
		}
		c.readLabDoors(s, in.Name)
		if slices.ContainsFunc(c.Sensor.Targets, func(t sensor.Target) bool { return strings.EqualFold(t.Name, in.Name) }) {
			s.key("name").fail("a target is also named %s, and the lab's results could be for either; rename the input, as in %s_in", quote(in.Name), in.Name)
		}
	}
}

// readFormulas takes the inputs' sections once all their names are known.
func (c *Config) readFormulas(sections []*section) {
	inputs, names := c.Sensor.Inputs, make([]string, len(sections))
	for i, in := range inputs {
		names[i] = in.Name
	}
	for i, s := range sections {
		f := s.key("formula")
		text, given := f.scalar()
		if !given {
			continue
		}
		for _, key := range []string{"topic", "column", "influxdb", "lab_delay", "stale_after", "frozen_after", "keep_spikes", "by_exception"} {
			if s.key(key).given() {
				s.key(key).fail("an input with a formula is computed, not read; remove %s or formula", key)
			}
		}
		var err error
		inputs[i].Formula, err = formula.Parse(text, names)
		if unknown, ok := errors.AsType[formula.UnknownNameError](err); ok {
			f.fail("%v; %s", err, operandMend(string(unknown), text, names))
		} else {
			f.check(err)
		}
	}
	if cycle := derive.Cycle(inputs); cycle != nil {
		var path []string
		for _, i := range append(cycle, cycle[0]) {
			path = append(path, names[i])
		}
		sections[cycle[0]].key("formula").fail("the formulas form a cycle, %s; compute one of them from other inputs", strings.Join(path, " needs "))
	}
}

func operandMend(unknown, text string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, unknown+"-") && strings.Contains(text, name) }); i >= 0 {
		return "put a name with a dash in quotes, as in 2 * '" + names[i] + "'"
	}
	if near, ok := nearest(unknown, names); ok {
		return "did you mean " + near + "?"
	}
	return "a formula can name only inputs"
}
