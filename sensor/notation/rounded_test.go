package notation

import (
	"math"
	"testing"
)

func TestRoundedAsOnTheCards(t *testing.T) {
	for _, c := range []struct {
		value, width float64
		want         string
	}{{10.325, 4.1, "10.3"}, {10.325, 41, "10"}, {7.1234, 0.05, "7.123"}, {1234.5, math.NaN(), "1234"}, {0.012345, 0, "0.0123"}, {-0.01, 5, "0.0"}, {0, 0, "0"}} {
		if got := Rounded(c.value, c.width); got != c.want {
			t.Errorf("%g with an interval %g wide is %q, want %q", c.value, c.width, got, c.want)
		}
	}
	if got := Chance(0.004) + Chance(0.742) + Chance(1); got != "under 1%74%over 99%" {
		t.Error(got)
	}
}
