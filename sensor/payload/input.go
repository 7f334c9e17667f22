package payload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
)

// input is a source with what the decoder remembers of it.
type input struct {
	Source
	index       int
	name        string
	times       timestamp.Parser
	byException bool
	vouchEvery  time.Duration
	// device is set for a Sparkplug metric.
	device *device

	// heard tells that a message came on its topic; foundOn is the topic of the last to mention it.
	heard    bool
	foundOn  string
	lastWord time.Time
	// serial is the last message to mention it, and untimed counts its samples there without a time.
	serial  uint64
	untimed time.Duration
}

func newInput(plant sensor.Settings, in sensor.Input, index int, s Source) *input {
	return &input{
		Source: s, index: index, name: in.Name, byException: in.ByException,
		times:      timestamp.Parser{Location: plant.Location, Format: s.TimeFormat, OrderSetting: "time_format, as in \"%d/%m/%Y %H:%M:%S\""},
		vouchEvery: min(plant.Step, cmp.Or(in.StaleAfter, plant.Step)) / 4,
	}
}

// sought describes what the input looks for in a message.
func (in *input) sought() string {
	what := fmt.Sprintf("a number at %q", cmp.Or(in.ValuePath, "value"))
	if in.Tag != "" {
		what = fmt.Sprintf("the tag %q", in.Tag)
	}
	if len(in.Where) > 0 {
		what += " where " + strings.TrimPrefix(fmt.Sprintf("%q", in.Where), "map")
	}
	return what
}

// measure turns a number as sent into a reading's value and kind.
func (in *input) measure(sent float64) (float64, sensor.ReadingKind) {
	value := sent
	if in.Scale != nil {
		value = float64(value * *in.Scale) // the conversion stops a fused multiply-add, which not every machine has
	}
	value += in.Offset
	// A gateway that holds 9999.9999 in 32 bits prints it as 10000.
	isSentinel := func(s float64) bool { return s == sent || float32(s) == float32(sent) }
	if !(math.Abs(value) < sensor.MaxValue) || slices.ContainsFunc(in.Sentinels, isSentinel) {
		return 0, sensor.Faulty
	}
	return value, sensor.Measured
}

// parseNumber reads a number in text. A word for "no value" gives NaN.
func parseNumber(text string) (float64, error) {
	word := strings.TrimSpace(text)
	if len(word) > 2 && word[0] == '[' && word[len(word)-1] == ']' && !strings.Contains(word, ",") {
		word = strings.TrimSpace(word[1 : len(word)-1])
	}
	if x, err := strconv.ParseFloat(word, 64); err == nil && !strings.ContainsAny(word, "xX_") {
		return x, nil
	}
	if len(word) < 64 {
		switch strings.ToLower(word) {
		case "true", "on":
			return 1, nil
		case "false", "off":
			return 0, nil
		case "", "null", "none", "bad", "unavailable", "unknown":
			return math.NaN(), nil
		}
		switch n, ok := notation.ParseNumber(word); {
		case ok && n.Ambiguous():
			return 0, fmt.Errorf("%q may be %g or %g: send it with a decimal point and no thousands mark", word, n.Comma, n.Point)
		case ok && n.FitsPoint():
			return n.Point, nil
		case ok:
			return n.Comma, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a number: send one such as 7.31, or set format or value_path to find it", text)
}

// qualities is a list of patterns, as in Source.Good.
type qualities []string

func (patterns qualities) match(quality string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.EqualFold(pattern, quality) {
			return true
		}
		if start, open := strings.CutSuffix(pattern, "*"); open {
			return len(quality) >= len(start) && strings.EqualFold(quality[:len(start)], start)
		}
		from, to, isRange := strings.Cut(pattern, "..")
		return isRange && numberOrNaN(from) <= numberOrNaN(quality) && numberOrNaN(quality) <= numberOrNaN(to)
	})
}

func numberOrNaN(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}
