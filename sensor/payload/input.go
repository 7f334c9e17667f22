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
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/sparkplug"
)

// input is a source with what the decoder remembers of it.
type input struct {
	Source
	index       int
	name        string
	times       timestamp.Parser
	byException bool
	aliveEvery  time.Duration
	// node is set for a Sparkplug metric.
	node *sparkplug.Node

	// heard tells that a message came on its topic; foundOn is the topic of the last to mention it.
	heard      bool
	foundOn    string
	reportedAt time.Time
	// serial is the last message to mention it, and untimed counts its samples there without a time.
	serial  uint64
	untimed time.Duration
}

func newInput(plant sensor.Settings, in sensor.Input, index int, s Source) *input {
	return &input{
		Source: s, index: index, name: in.Name, byException: in.ByException,
		times:      timestamp.Parser{Location: plant.Location, Format: s.TimeFormat, OrderSetting: "time_format, as in \"%d/%m/%Y %H:%M:%S\""},
		aliveEvery: min(plant.Step, cmp.Or(in.StaleAfter, plant.Step)) / 4,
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
