package notation

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"softsensor/sensor"
)

func TestParseLabValue(t *testing.T) {
	for want, texts := range map[string][]string{
		"61.2":    {"61.2", " 61,2 ", "+61.2", "6.12E1", "６１.２"},
		"1234.5":  {"1,234.5", "1.234,5", "1 234,5", "1\u00a0234.5", "1'234.5"},
		"1.234":   {"1.234"},
		"0.125":   {"0,125", ".125"},
		"-5":      {"-5", "−5", "(5)", "5-"},
		"1234567": {"1,234,567", "1.234.567", "12,34,567"},
		"<5":      {"<5", "< 5", "<=5", "≤5"},
		">400":    {">400", "≥ 400,0"},
	} {
		for _, text := range texts {
			value, bound, err := ParseLabValue(text)
			if got := string(bound) + strconv.FormatFloat(value, 'f', -1, 64); err != nil || got != want {
				t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "-", "nil", "NaN", "Inf", "-inf", "1e15", "0x10", "1_0", "5 mg/L", "1,2,3", "12 34", "--5", "<", "<LOD", "10³", "5-7", "1,234"} {
		if value, _, err := ParseLabValue(text); err == nil {
			t.Errorf("%q gives %g", text, value)
		}
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, text := range []string{"1.234,5", "-1e3", "(1 234)", "1,234", "５"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := ParseNumber(text)
		if ok && (math.Abs(n.Point) >= sensor.MaxValue || math.Abs(n.Comma) >= sensor.MaxValue) {
			t.Fatalf("%q gives %v", text, n)
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(want) < sensor.MaxValue && !strings.ContainsAny(text, "xX_") && (!ok || n.Point != want) {
			t.Fatalf("%q gives %v; strconv says %g", text, n, want)
		}
	})
}

func FuzzPlainNumber(f *testing.F) {
	for _, text := range []string{"1,234", "-0.1", "0.30000000000000004", "999999999999999", "1.", "012.345"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			return
		}
		if fast, ok := plainNumber(text); ok {
			if slow, ok := anyNumber(text); !ok || fmt.Sprint(fast) != fmt.Sprint(slow) {
				t.Fatalf("%q is %v, but the long way gives %v", text, fast, slow)
			}
		}
	})
}
