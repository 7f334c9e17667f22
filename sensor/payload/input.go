package payload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/sparkplug"
)

// input is a source with what the decoder remembers of it.
type input struct {
	Source
	index      int
	name, unit string
	// qualityKey names it among the stored quality codes.
	qualityKey  string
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
	// conversion is from sentUnit, the last unit that a message stated.
	sentUnit   string
	conversion notation.Conversion
}

func newInput(plant sensor.Settings, in sensor.Input, index int, s Source) *input {
	return &input{
		Source: s, index: index, name: in.Name, unit: in.Unit, qualityKey: in.Name + " " + s.Topic, byException: in.ByException,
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

// convert brings a number into the input's unit, unless scale or offset does that.
func (in *input) convert(sent float64, unit string) (float64, error) {
	if in.Scale != nil || in.Offset != 0 {
		return sent, nil
	}
	if unit != in.sentUnit {
		conversion, err := notation.Convert(unit, in.unit)
		if err != nil {
			return math.NaN(), fmt.Errorf("the message's unit %w: correct the input's unit, or give the factor as scale", err)
		}
		in.sentUnit, in.conversion = strings.Clone(unit), conversion
	}
	return in.conversion.Apply(sent), nil
}

// measure turns a number as sent into a reading's value and kind. One in a unit
// that cannot be converted is faulty, and the error says so.
func (in *input) measure(sent float64, unit string) (float64, sensor.ReadingKind, error) {
	value, err := in.convert(sent, unit)
	if in.Scale != nil {
		value = float64(value * *in.Scale) // the conversion stops a fused multiply-add, which not every machine has
	}
	value += in.Offset
	// A gateway that holds 9999.9999 in 32 bits prints it as 10000.
	isSentinel := func(s float64) bool { return s == sent || float32(s) == float32(sent) }
	if !(math.Abs(value) < sensor.MaxValue) || slices.ContainsFunc(in.Sentinels, isSentinel) {
		return 0, sensor.Faulty, err
	}
	return value, sensor.Measured, nil
}
