package config

import (
	"slices"
	"time"

	"softsensor/sensor/notation"
)

const (
	maxHorizons = 8
	maxHorizon  = 30 * day
)

var defaultHorizons = []time.Duration{time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day}

// readHorizons reads how far ahead to forecast, and sorts it.
func readHorizons(f field, step time.Duration) (horizons []time.Duration) {
	if step <= 0 || f.off() {
		return nil
	}
	if !f.given() || isNull(f.node) {
		return slices.DeleteFunc(slices.Clone(defaultHorizons), func(h time.Duration) bool { return h%step != 0 })
	}
	for _, item := range f.values() {
		switch h := item.duration(0, time.Minute, maxHorizon); {
		case h == 0:
		case h%step != 0:
			item.fail("%s is not a whole number of steps of %s; use %s", item.node.Value, notation.FormatDuration(step),
				notation.FormatDuration(max(h.Round(step), step)))
		case slices.Contains(horizons, h):
			item.fail("%s is listed twice; remove one", item.node.Value)
		default:
			horizons = append(horizons, h)
		}
	}
	if len(horizons) > maxHorizons {
		f.fail("there are %d horizons; keep at most %d", len(horizons), maxHorizons)
	}
	slices.Sort(horizons)
	return horizons
}
