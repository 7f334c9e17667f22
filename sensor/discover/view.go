package discover

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/lab"
	"softsensor/sensor/payload"
)

// shownBytes is how much of a payload listen prints.
const shownBytes = 600

// say prints a line of listen's, in which nothing from the broker can steer the terminal.
func say(out io.Writer, format string, args ...any) {
	var line strings.Builder
	for _, r := range fmt.Sprintf(format, args...) {
		if strconv.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	fmt.Fprintln(out, line.String())
}

func showMessage(out io.Writer, m payload.Message) {
	body, flag := fmt.Sprintf("(%d bytes, not text)", len(m.Payload)), ""
	if utf8.Valid(m.Payload) && !strings.HasPrefix(m.Topic, "spBv1.0/") {
		if body = string(m.Payload); len(body) > shownBytes {
			body = fmt.Sprintf("%s... (%d bytes)", strings.ToValidUTF8(body[:shownBytes], ""), len(body))
		}
	}
	if m.Retained {
		flag = " (retained)"
	}
	say(out, "%s  %s%s  %s", m.Arrived.UTC().Format(time.RFC3339), m.Topic, flag, body)
}

func showDecoded(out io.Writer, m payload.Message, decoded payload.Decoded, err error, plant sensor.Settings) {
	for _, r := range decoded.Readings {
		in := plant.Inputs[r.Input]
		switch r.Kind {
		case sensor.Measured:
			say(out, "  %s = %s %s%s", in.Name, strings.TrimSpace(fmt.Sprintf("%.10g %s", r.Value, in.Unit)), describeStamp(r, m), describeRange(r.Value, in))
		case sensor.Faulty:
			say(out, "  %s is faulty %s: bad quality, a sentinel, another unit or no value", in.Name, describeStamp(r, m))
		case sensor.SourceDead:
			say(out, "  %s has lost its source", in.Name)
		case sensor.SourceAlive:
		}
	}
	for _, o := range decoded.Offers {
		say(out, "  %s", describeOffer(o, m, plant))
	}
	for _, note := range decoded.Notes {
		say(out, "  note: %s", note)
	}
	if err != nil {
		say(out, "  error: %v", err)
	}
}

// describeStamp also gives the distance from arrival, where a wrong clock or zone shows.
func describeStamp(r sensor.Reading, m payload.Message) string {
	stamp, gap := "at "+r.Time.Format(time.RFC3339Nano), r.Time.Sub(m.Arrived)
	switch {
	case r.Undated:
		return "on arrival"
	case gap > align.MaxAhead:
		return fmt.Sprintf("%s (%s ahead: check the gateway's clock and zone)", stamp, gap.Round(time.Second))
	case gap < -time.Minute:
		return fmt.Sprintf("%s (%s old)", stamp, -gap.Round(time.Second))
	}
	return stamp
}

func describeRange(value float64, in sensor.Input) string {
	if in.Min != nil && value < *in.Min || in.Max != nil && value > *in.Max {
		return ", outside min and max"
	}
	return ""
}

// describeOffer says what a store without other results would make of a lab.
func describeOffer(o lab.Offer, m payload.Message, plant sensor.Settings) string {
	plan := lab.NewLedger(plant).Take([]lab.Offer{o}, lab.Terms{Door: sensor.ByMessage, Now: m.Arrived, Arrived: m.Arrived})
	if err := plan.Err(); err != nil {
		return "error: " + err.Error()
	}
	l := o.Lab
	text := fmt.Sprintf("lab %s: %s", l.Target, l.Action)
	if l.Action == sensor.Report && len(plan.Revisions) > 0 {
		l = plan.Revisions[0]
		text = fmt.Sprintf("lab %s = %s", l.Target, lab.Value(l))
	}
	if o.Then != sensor.Report {
		text += ", " + string(o.Then)
	}
	if l.ID != "" {
		text += ", id " + l.ID
	}
	if l.IsComposite() {
		text += ", composite from " + l.SampledFrom.UTC().Format(time.RFC3339)
	}
	if !l.SampledAt.IsZero() {
		text += ", sampled at " + l.SampledAt.UTC().Format(time.RFC3339)
	}
	return text
}

// ConfiguredView decodes as the daemon would.
type ConfiguredView struct {
	out     io.Writer
	plant   sensor.Settings
	sources []payload.Source
	decoder *payload.Decoder
	// measured and faulty count each input's readings.
	measured, faulty []int
}

// NewConfiguredView prints to out.
func NewConfiguredView(out io.Writer, plant sensor.Settings, s payload.Settings) (*ConfiguredView, error) {
	decoder, err := payload.NewDecoder(plant, s)
	n := len(plant.Inputs)
	return &ConfiguredView{out: out, plant: plant, sources: s.Sources, decoder: decoder, measured: make([]int, n), faulty: make([]int, n)}, err
}

// Filters lists the topic filters that the daemon would subscribe to.
func (v *ConfiguredView) Filters() []string { return v.decoder.Filters() }

// Show prints a message and what it holds.
func (v *ConfiguredView) Show(m payload.Message) {
	decoded, err := v.decoder.Decode(m)
	showMessage(v.out, m)
	showDecoded(v.out, m, decoded, err, v.plant)
	for _, r := range decoded.Readings {
		switch r.Kind {
		case sensor.Measured:
			v.measured[r.Input]++
		case sensor.Faulty:
			v.faulty[r.Input]++
		}
	}
}

// SumUp prints what each input has had.
func (v *ConfiguredView) SumUp() {
	fmt.Fprintln(v.out, "\nReadings by input:")
	for i, in := range v.plant.Inputs {
		topic, waiting := v.sources[i].Topic, v.decoder.Waiting(i)
		switch {
		case v.measured[i]+v.faulty[i] > 0:
			say(v.out, "  %s: %d good, %d faulty", in.Name, v.measured[i], v.faulty[i])
		case topic == "" && !in.Sensed():
		case topic == "":
			say(v.out, "  %s: none; it has no topic", in.Name)
		case waiting != "":
			say(v.out, "  %s: none; %s", in.Name, waiting)
		default:
			say(v.out, "  %s: none on %s", in.Name, topic)
		}
	}
}

// GuessingView decodes with the settings that init would propose.
type GuessingView struct {
	out       io.Writer
	discovery Discovery
	shown     map[string]bool
}

// NewGuessingView prints to out.
func NewGuessingView(out io.Writer) *GuessingView {
	return &GuessingView{out: out, discovery: Discovery{Location: time.Local}, shown: map[string]bool{}}
}

// Show prints a message, what it holds, and the settings for each value that is new.
func (v *GuessingView) Show(m payload.Message) {
	sighting, err := v.discovery.Hear(m)
	showMessage(v.out, m)
	plant := sensor.Settings{Location: v.discovery.Location}
	for _, p := range sighting.Inputs {
		plant.Inputs = append(plant.Inputs, sensor.Input{Name: p.Name})
	}
	if len(sighting.Offers) > 0 {
		plant.Targets = []sensor.Target{{Name: sighting.Offers[0].Target}}
	}
	showDecoded(v.out, m, sighting.Decoded, err, plant)
	for _, p := range sighting.Inputs {
		if !v.shown[p.Name] {
			v.shown[p.Name] = true
			say(v.out, "  new input: - %s", oneLine(p))
		}
	}
}

// oneLine spells a proposal as an item of the config's inputs.
func oneLine(p Proposal) string {
	var item yaml.Node
	err := item.Encode(struct {
		Name           string
		payload.Source `yaml:",inline"`
	}{p.Name, p.Source})
	if err != nil {
		return err.Error()
	}
	item.Style = yaml.FlowStyle
	text, err := yaml.Marshal(&item)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(text))
}
