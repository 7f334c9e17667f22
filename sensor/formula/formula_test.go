package formula

import (
	"math"
	"strings"
	"testing"

	"softsensor/model/is"
)

var names = []string{"a", "b", "zero", "line-2", "tank.do", "Zulauf_ö", "count"}

func TestArithmetic(t *testing.T) {
	values, nan := []float64{6, 4, 0, 10, 2, 3, 5}, math.NaN()
	for text, want := range map[string]float64{
		"a * b / 1000": 0.024, "a - b - 1": 1, "a + b * 2": 14, "(a + b) * 2": 20, "1 / 2 * a": 3, "-b ^ 2": -16, "2 ^ b ^ 0.5": 4, "a ** 2": 36,
		"1e3 * a": 6000, "max(a, b, 7) + min(a, b)": 11, "sqrt(b) + abs(-a)": 8, "ln(exp(a)) + log10('line-2')": 7, "tank.do * Zulauf_ö + count": 11,
		"a / zero": nan, "zero / zero": nan, "1 / (a / zero)": nan, "min(a / zero, 1)": nan, "(a / zero) ^ 0": nan, "sqrt(-a)": nan, "ln(zero)": nan,
	} {
		f, err := Parse(text, names)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := f.Of(values); !is.Near(got, want, 1e-12) && !(math.IsNaN(got) && math.IsNaN(want)) {
			t.Errorf("%s is %g, want %g", text, got, want)
		}
	}
}

func TestAllElseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a * c": `no input "c"`, "a *": "at character", "a * 0,5": "point for decimals", "2 + 2": "names no input", "a > b": "not allowed",
		"a > 0 ? a : b": "not allowed", "len(a)": "not allowed", "a % 2": "not allowed", "1..9999999": "not allowed", "sqrt(a, b)": "not allowed",
		"max(a)": "not allowed", "a; b": "not allowed", "$env": "no input", strings.Repeat("(", 5000): "longer than",
	} {
		if _, err := Parse(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
}
