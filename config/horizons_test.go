package config

import (
	"strings"
	"testing"
	"time"
)

func TestHorizonsAreWholeSteps(t *testing.T) {
	for lines, want := range map[string][]time.Duration{
		"2h":                       {6 * time.Hour, 12 * time.Hour, day},
		"7m":                       {},
		"15m\nhorizons: []":        nil,
		"15m\nhorizons: 90m":       {90 * time.Minute},
		"15m\nhorizons: [3d, 12h]": {12 * time.Hour, 3 * day},
	} {
		equal(t, parse(t, strings.Replace(minimal, "15m", lines, 1)).Sensor.Horizons, want)
	}
	for horizons, want := range map[string]string{
		"[20m]":                                "20m is not a whole number of steps of 15m; use 15m",
		"[1d, 24h]":                            "24h is listed twice",
		"[0]":                                  "out of range",
		"[3]":                                  "not a length of time",
		"[1h, 2h, 3h, 4h, 5h, 6h, 7h, 8h, 9h]": "keep at most 8",
	} {
		if _, err := Parse("plant.yaml", []byte("horizons: "+horizons+"\n"+minimal)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", horizons, err, want)
		}
	}
}
