package config

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor/notation"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-zA-Z]+) ?`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
	}
)

// parseDuration reads 90s, 15 min, 1.5h, 7d, 1d12h and 0. Past a century it saturates.
func parseDuration(text string) (time.Duration, bool) {
	if text == "0" {
		return 0, true
	}
	total := 0.0
	for {
		part := durationPart.FindStringSubmatch(text)
		if part == nil || part[2] == "M" { // as likely months as minutes
			return 0, false
		}
		count, err := strconv.ParseFloat(part[1], 64)
		unit, known := durationUnits[strings.ToLower(part[2])]
		if err != nil || !known {
			return 0, false
		}
		total += count * float64(unit)
		if text = text[len(part[0]):]; text == "" {
			return time.Duration(math.Round(min(total, float64(100*year)))), true
		}
	}
}

func (f field) duration(fallback, least, most time.Duration) time.Duration {
	text, ok := f.scalar()
	if !ok {
		return fallback
	}
	switch d, ok := parseDuration(text); {
	case !ok:
		f.fail("%s is not a length of time; write a number and its unit, like 30s, 15m, 2h or 7d", quote(text))
	case d < least || d > most:
		f.fail("%s is out of range; use %s to %s", text, notation.FormatDuration(least), notation.FormatDuration(most))
	default:
		return d
	}
	return fallback
}
