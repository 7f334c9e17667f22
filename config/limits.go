package config

import (
	"cmp"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

const (
	maxLimits = 12 // of one target
	// overSample is the span of a limit on one sample, which is no period.
	overSample sensor.Span = "sample"
)

// readTimeOfDay reads a time on the clock, such as 08:00.
func readTimeOfDay(f field) time.Duration {
	text, ok := f.scalar()
	if !ok {
		return 0
	}
	at, err := time.Parse("15:04", text)
	if err != nil {
		f.fail("%s is not a time of day; write it like 08:00, from 00:00 to 23:59", quote(text))
	}
	return time.Duration(at.Hour())*time.Hour + time.Duration(at.Minute())*time.Minute
}

// readLimits adds a target's limits, once its unit and the inputs are known.
func readLimits(target *section, t *sensor.Target, inputs []sensor.Input) {
	t.NonDetect = choice(target.key("non_detect"), "", sensor.HalfLimit, sensor.WholeLimit, sensor.ZeroValue)
	for s := range target.key("limits").sections(maxLimits) {
		limit := sensor.Limit{
			Over:      choice(s.need("over", "month"), "", overSample, sensor.Day, sensor.Week, sensor.Month, sensor.Year),
			Geometric: choice(s.key("mean"), "", "arithmetic", "geometric") == "geometric",
			Unit:      t.Unit,
		}
		readLoad(s, &limit, inputs)
		floor, ceiling := s.bounds("min", "max")
		if !s.key("min").given() && !s.key("max").given() {
			s.fail("there is no bound; add max or min, as in max: 60")
		}
		for _, bound := range []struct {
			key     string
			value   *float64
			ofOne   **float64
			isFloor bool
		}{{"max", ceiling, &t.Limit, false}, {"min", floor, &t.Floor, true}} {
			if bound.value == nil {
				continue
			}
			limit.Value, limit.Floor = *bound.value, bound.isFloor
			switch f := s.key(bound.key); {
			case limit.Over == "": // reported already, and comparable with no other
			case limit.Over == overSample && *bound.ofOne != nil, slices.ContainsFunc(t.Limits, func(l sensor.Limit) bool { return l.Name() == limit.Name() }):
				f.fail("%s already has such a limit; keep one of them", quote(t.Name))
			case limit.Over == overSample:
				*bound.ofOne = bound.value
			case limit.Geometric && limit.Value <= 0:
				f.fail("a geometric mean is always above zero; correct the limit, or remove mean")
			default:
				t.Limits = append(t.Limits, limit)
			}
		}
	}
	if t.Limit != nil && t.Floor != nil && *t.Floor >= *t.Limit {
		target.key("limits").fail("the min for a sample is not below its max, %v; correct one of them", *t.Limit)
	}
}

// readLoad makes the limit one on mass, if it names a flow.
func readLoad(s *section, limit *sensor.Limit, inputs []sensor.Input) {
	load, unit := s.key("load"), s.key("unit")
	flow := inputNamed(load, inputs)
	if !load.given() && !notation.SameUnit(unit.text(""), limit.Unit) {
		unit.fail("a limit without load is in the target's unit, %s; write it in that, or add load", limit.Unit)
	}
	if flow == nil {
		return
	}
	concentration, massUnit := limit.Unit, cmp.Or(unit.text(""), "kg/day")
	limit.Load, limit.Unit, limit.LoadFactor = flow.Name, massUnit, 1e-3 // mg/L times m3/day is g/day
	if limit.Over == overSample {
		limit.Over = sensor.Day // a load is a mass in a day
	}
	for _, c := range []struct {
		f                    field
		from, to, given, ask string
	}{
		{load, concentration, "mg/L", concentration, "the target needs a unit of concentration, such as mg/L"},
		{load, flow.Unit, "m3/day", flow.Unit, flow.Name + " needs a unit of flow, such as m3/h"},
		{unit, "kg/day", massUnit, massUnit, "it needs a unit of mass in time, such as kg/day or lb/day"},
	} {
		conversion, err := notation.Convert(c.from, c.to)
		if err != nil || !notation.StatesUnit(c.given) {
			c.f.fail("no load can be worked out from the unit %s; %s", quote(c.given), c.ask)
		}
		limit.LoadFactor *= conversion.Apply(1)
	}
}

// inputNamed returns the input that a value names, or nil.
func inputNamed(f field, inputs []sensor.Input) *sensor.Input {
	var names []string
	for _, in := range inputs {
		names = append(names, in.Name)
	}
	if i := slices.Index(names, choice(f, "", names...)); i >= 0 {
		return &inputs[i]
	}
	return nil
}
