package notation

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// FormatDuration writes d as a config would: 15m, 1d12h or 0.5s.
func FormatDuration(d time.Duration) string {
	text := ""
	for i, unit := range [...]time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if d >= unit {
			text, d = text+strconv.FormatInt(int64(d/unit), 10)+"dhm"[i:i+1], d%unit
		}
	}
	if d != 0 || text == "" {
		text += strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
	}
	return text
}

// FormatHorizon spells how far a forecast looks in one unit, no larger than hours: 90m, 24h, 72h.
func FormatHorizon(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%gs", d.Seconds())
}

// Roughly writes d for reading, in one unit: 45 min, 31.5 h or 16.9 days.
func Roughly(d time.Duration) string {
	size, unit := d.Seconds(), "s"
	switch {
	case d >= 48*time.Hour:
		size, unit = d.Hours()/24, "days"
	case d >= time.Hour:
		size, unit = d.Hours(), "h"
	case d >= time.Minute:
		size, unit = d.Minutes(), "min"
	}
	return fmt.Sprintf("%g %s", math.Round(10*size)/10, unit)
}
