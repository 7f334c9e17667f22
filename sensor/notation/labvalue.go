package notation

import (
	"fmt"
	"strings"

	"softsensor/sensor"
)

// ParseLabValue reads one result as a laboratory writes it: 61.2, 61,2, <5 or
// >400. Where a comma may group thousands, as in 1,234, it refuses to guess.
func ParseLabValue(text string) (float64, sensor.Bound, error) {
	bound, rest := CutBound(text)
	n, ok := ParseNumber(rest)
	switch {
	case !ok:
		return 0, sensor.Exact, fmt.Errorf("%.40q is no lab value: write a number such as 61.2, or a bound such as <5", text)
	case n.Ambiguous() && strings.Contains(rest, ","):
		return 0, sensor.Exact, fmt.Errorf("%q is ambiguous: write %g or %g", text, n.Comma, n.Point)
	case n.FitsPoint():
		return n.Point, bound, nil
	}
	return n.Comma, bound, nil
}

// CutBound splits a leading <, <=, ≤ or their opposites from a result.
func CutBound(text string) (sensor.Bound, string) {
	text = strings.TrimSpace(text)
	if rest := strings.TrimLeft(text, "<≤＜"); rest != text {
		return sensor.Below, strings.TrimPrefix(rest, "=")
	}
	if rest := strings.TrimLeft(text, ">≥＞"); rest != text {
		return sensor.Above, strings.TrimPrefix(rest, "=")
	}
	return sensor.Exact, text
}
