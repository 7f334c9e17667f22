package notation

import (
	"fmt"
	"math"
	"strconv"
)

// Rounded writes a value as the status page's cards do: to three figures or,
// given the width of its interval, to the place of that width's second figure.
func Rounded(value, width float64) string {
	decimalsFor := func(size float64, figures int) int {
		if size == 0 {
			return 0
		}
		return figures - 1 - int(math.Floor(math.Log10(math.Abs(size))))
	}
	decimals := decimalsFor(value, 3)
	if width > 0 {
		decimals = min(decimalsFor(width, 2), decimalsFor(value, 6))
	}
	decimals = min(max(decimals, 0), 6)
	if math.Abs(value) <= math.Pow10(-decimals)/2 {
		value = 0 // and not -0
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Chance writes a probability as the cards do, which never claim certainty.
func Chance(p float64) string {
	switch {
	case p < 0.01:
		return "under 1%"
	case p > 0.99:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}
