package payload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
)

// Decoder decodes one plant's messages. It is not safe for concurrent use.
type Decoder struct {
	inputs    []*input
	dataClock bool
	// exact holds the readers by topic; wild those of filters with a wildcard.
	exact     map[string][]reader
	wild      []route
	documents map[channel]*documentReader
	filters   []string
	names     names

	// The rest describes the message in progress.
	message Message
	serial  uint64
	out     Decoded
	fault   error
	faults  int
}

// reader reads one kind of message into the decoder's output.
type reader interface{ read(d *Decoder) }

type route struct {
	filter string
	reader reader
}

// channel is a topic filter that carries JSON, or one that carries line protocol.
type channel struct {
	topic string
	lines bool
}

// NewDecoder prepares for the plant's sources.
func NewDecoder(plant sensor.Settings, s Settings) (*Decoder, error) {
	d := newDecoder(s.DataClock)
	for i, source := range s.Sources {
		if err := source.Validate(); err != nil {
			return nil, fmt.Errorf("input %s: %w", plant.Inputs[i].Name, err)
		}
		d.addInput(plant, plant.Inputs[i], source)
	}
	return d, d.addLabs(plant, s.LabTopics)
}

func newDecoder(dataClock bool) *Decoder {
	return &Decoder{exact: map[string][]reader{}, documents: map[channel]*documentReader{}, dataClock: dataClock, names: newNames()}
}

// addInput takes the next input, whose source must be valid.
func (d *Decoder) addInput(plant sensor.Settings, described sensor.Input, source Source) {
	if source.Topic == "" {
		d.inputs = append(d.inputs, nil)
		return
	}
	in := newInput(plant, described, len(d.inputs), source)
	d.inputs = append(d.inputs, in)
	if source.Format == Sparkplug {
		d.addMetric(in)
		return
	}
	key := channel{source.Topic, source.Format == LineProtocol}
	if d.documents[key] == nil {
		d.documents[key] = &documentReader{lines: key.lines}
		d.route(source.Topic, d.documents[key])
	}
	d.documents[key].add(in)
	if metadata := siemensMetadataTopic(source.Topic); source.Format == Siemens && !slices.Contains(d.filters, metadata) {
		d.route(metadata, siemensReader{})
	}
}

func (d *Decoder) addLabs(plant sensor.Settings, topics []string) error {
	readers := map[string]*labReader{}
	for i, topic := range topics {
		if topic == "" {
			continue
		}
		target := plant.Targets[i].Name
		if err := CheckFilter(topic); err != nil {
			return fmt.Errorf("target %s: lab_topic: %w", target, err)
		}
		for j, other := range topics[:i] {
			if other != topic && other != "" && (covers(other, topic) || covers(topic, other)) {
				return fmt.Errorf("target %s: lab_topic: its messages would also count as labs of %s: give each target its own topic", target, plant.Targets[j].Name)
			}
		}
		if readers[topic] == nil {
			readers[topic] = &labReader{times: timestamp.Parser{Location: plant.Location}}
			d.route(topic, readers[topic])
		}
		readers[topic].targets = append(readers[topic].targets, target)
	}
	return nil
}

func (d *Decoder) route(filter string, r reader) {
	d.filters = append(d.filters, filter)
	if strings.ContainsAny(filter, "+#") {
		d.wild = append(d.wild, route{filter, r})
	} else {
		d.exact[filter] = append(d.exact[filter], r)
	}
}

// Filters lists the topic filters to subscribe to.
func (d *Decoder) Filters() []string { return widest(d.filters) }

var errTooLarge = fmt.Errorf("the message is larger than %d MiB: send fewer samples in each", MaxSize>>20)

// Decode reads a message. An error names the topic, the cause and the mend;
// what could be read is returned beside it.
func (d *Decoder) Decode(m Message) (Decoded, error) {
	d.out = Decoded{Readings: d.out.Readings[:0]}
	d.message, d.fault, d.faults = m, nil, 0
	d.serial++
	switch {
	case len(m.Payload) > MaxSize:
		d.fail(errTooLarge)
	case len(m.Payload) == 0:
		d.note("an empty message, which only clears the retained one")
	case !d.dispatch():
		d.note("no input or target has this topic")
	}
	switch d.faults {
	case 0:
		return d.out, nil
	case 1:
		return d.out, fmt.Errorf("topic %.200q: %w", m.Topic, d.fault)
	}
	return d.out, fmt.Errorf("topic %.200q, first of %d faults: %w", m.Topic, d.faults, d.fault)
}

func (d *Decoder) dispatch() (wanted bool) {
	for _, r := range d.exact[d.message.Topic] {
		r.read(d)
		wanted = true
	}
	for _, r := range d.wild {
		if covers(r.filter, d.message.Topic) {
			r.reader.read(d)
			wanted = true
		}
	}
	return wanted
}

func (d *Decoder) fail(err error) {
	if d.faults++; d.fault == nil {
		d.fault = err
	}
}

// maxNotes bounds the notes on one message.
const maxNotes = 8

func (d *Decoder) note(text string) {
	if len(d.out.Notes) < maxNotes && !slices.Contains(d.out.Notes, text) {
		d.out.Notes = append(d.out.Notes, text)
	}
}

const retainedNote = "a retained message with no time of its own is ignored, as its age is unknown"

// emit adds a reading. One with no time takes the arrival's.
func (d *Decoder) emit(in *input, at time.Time, value float64, kind sensor.ReadingKind) {
	if in.serial != d.serial {
		in.serial, in.untimed = d.serial, 0
	}
	in.foundOn = d.message.Topic
	if at.IsZero() {
		if d.message.Retained {
			d.note(retainedNote)
			return
		}
		// A nanosecond apart, or all but the first would pass for duplicates.
		at = d.message.Arrived.Add(in.untimed)
		in.untimed++
	}
	in.lastWord = at
	d.out.Readings = append(d.out.Readings, sensor.Reading{Input: in.index, Time: at.UTC(), Value: value, Kind: kind})
}

// vouch tells that the source of a by-exception input spoke without mentioning
// it. A few such readings a frame say as much as one for each message.
func (d *Decoder) vouch(in *input, at time.Time) {
	if at.IsZero() && !d.dataClock {
		at = d.message.Arrived
	}
	if in.byException && in.serial != d.serial && !d.message.Retained && !at.IsZero() && at.Sub(in.lastWord).Abs() >= in.vouchEvery {
		in.lastWord = at
		d.out.Readings = append(d.out.Readings, sensor.Reading{Input: in.index, Time: at.UTC(), Kind: sensor.SourceAlive})
	}
}

// Waiting says what must arrive before the input can be read, or nothing.
func (d *Decoder) Waiting(input int) string {
	if input >= len(d.inputs) || d.inputs[input] == nil {
		return ""
	}
	switch in := d.inputs[input]; {
	case in.device != nil:
		return in.device.waiting(d, in)
	case in.foundOn != "" || !in.heard:
		return ""
	case in.Format == Siemens && len(d.names.Points) == 0:
		return "waiting for the names of the data points on " + siemensMetadataTopic(in.Topic)
	case !in.byException:
		return fmt.Sprintf("messages arrive on %s, but none has held %s: compare the settings with what softsensor listen shows", in.Topic, in.sought())
	}
	return ""
}
