package config

import (
	"strings"
	"testing"

	"softsensor/model/is"
)

func withLimits(flowUnit, unit, limits string) string {
	return "step: 15m\ninputs: [{name: flow, unit: " + flowUnit + "}]\ntargets: [{name: cod, unit: " + unit + ", limit: 90, limits: [" + limits + "]}]"
}

func TestLoadsAreInTheirUnit(t *testing.T) {
	for text, want := range map[string]float64{
		withLimits("m3/h", "mg/L", "{max: 1, over: month, load: flow}"):            0.024,
		withLimits("L/s", "g/L", "{max: 1, over: sample, load: flow}"):             86.4,
		withLimits("MGD", "mg/L", "{max: 1, over: day, load: flow, unit: lb/day}"): 8.3454, // the 8.34 of US permits
	} {
		if got := parse(t, text).Sensor.Targets[0].Limits[0].LoadFactor; !is.Near(got, want, 1e-5*want) {
			t.Errorf("%s\nhas the factor %v, not %v", text, got, want)
		}
	}
}

func TestAnUnknownPeriodIsOneMistake(t *testing.T) {
	for _, limits := range []string{"{max: 70, over: daily}", "{max: 70}", "{min: 95, over: daily}", "{max: 70, over: day, load: flow}, {max: 9, over: mnth, load: flow}"} {
		if _, err := Parse("plant.yaml", []byte(withLimits("m3/h", "mg/L", limits))); err == nil || strings.Contains(err.Error(), "one of them") {
			t.Errorf("%s gives %v", limits, err)
		}
	}
}

func TestMistakesInLimits(t *testing.T) {
	for text, want := range map[string]string{
		withLimits("mg/L", "mg/L", "{max: 1, over: month, load: flow}"):             "flow needs a unit of flow",
		withLimits("m3/h", "NTU", "{max: 1, over: month, load: flow}"):              "the target needs a unit of concentration",
		withLimits("m3/h", "mg/L", "{max: 1, over: month, load: flow, unit: mg/L}"): "a unit of mass in time",
		withLimits("m3/h", "mg/L", "{max: 1, over: month, unit: kg/day}"):           "or add load",
		withLimits("m3/h", "mg/L", "{max: 1, over: month, load: flo}"):              "did you mean flow?",
		withLimits("m3/h", "mg/L", "{max: 1}"):                                      "over is missing",
		withLimits("m3/h", "mg/L", "{over: week}"):                                  "there is no bound",
		withLimits("m3/h", "mg/L", "{max: 80, over: sample}"):                       "already has such a limit",
		withLimits("m3/h", "mg/L", "{min: 95, over: sample}"):                       "is not below its max",
		withLimits("m3/h", "mg/L", "") + "\nday_starts: 25:00":                      "is not a time of day",
	} {
		if _, err := Parse("plant.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, without %q", text, err, want)
		}
	}
}
