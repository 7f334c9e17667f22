package payload

import (
	"fmt"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/sparkplug"
)

// Decoder decodes one plant's messages. It is not safe for concurrent use.
type Decoder struct {
	plant sensor.Settings
	// inputs is nil for one that has no topic.
	inputs []*input
	// exact holds the readers by topic; wild those of filters with a wildcard.
	exact   map[string][]reader
	wild    []route
	filters []string

	// Inputs and targets share the reader of their topic.
	documents map[channel]*documentReader
	nodes     map[string]*nodeReader
	metadata  map[string]*siemensReader
	labs      map[string]*labReader

	names   *names
	current decoding
}

// reader reads one kind of message.
type reader interface{ read(d *decoding) }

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
	d := &Decoder{
		plant: plant, names: newNames(), exact: map[string][]reader{},
		documents: map[channel]*documentReader{}, nodes: map[string]*nodeReader{}, metadata: map[string]*siemensReader{}, labs: map[string]*labReader{},
	}
	d.current = decoding{names: d.names, dataClock: s.DataClock}
	for i, source := range s.Sources {
		if err := d.AddInput(plant.Inputs[i], source); err != nil {
			return nil, err
		}
	}
	analytes := plant.Analytes()
	for i, topic := range s.LabTopics {
		if err := d.AddTarget(analytes[i], topic); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// AddInput takes the next input.
func (d *Decoder) AddInput(described sensor.Input, source Source) error {
	if err := source.Validate(); err != nil {
		return fmt.Errorf("input %s: %w", described.Name, err)
	}
	if source.Topic == "" {
		d.inputs = append(d.inputs, nil)
		return nil
	}
	in := newInput(d.plant, described, len(d.inputs), source)
	d.inputs = append(d.inputs, in)
	if source.Format == Sparkplug {
		topic, _ := sparkplug.ParseTopic(source.Topic)
		if d.nodes[topic.Node] == nil {
			d.nodes[topic.Node] = newNodeReader(topic.Node, d.names.Births, d.current.dataClock)
			for _, device := range []string{"", "+"} { // not #, which on AWS IoT would leave out the node itself
				d.route(sparkplug.Topic{Kind: "+", Node: topic.Node, Device: device}.String(), d.nodes[topic.Node])
			}
		}
		d.nodes[topic.Node].add(in, topic.Device)
		return nil
	}
	key := channel{source.Topic, source.Format == LineProtocol}
	if d.documents[key] == nil {
		d.documents[key] = &documentReader{lines: key.lines}
		d.route(source.Topic, d.documents[key])
	}
	d.documents[key].add(in)
	if source.Format == Siemens {
		topic := SiemensMetadataTopic(source.Topic)
		if d.metadata[topic] == nil {
			d.metadata[topic] = &siemensReader{}
			d.route(topic, d.metadata[topic])
		}
		d.metadata[topic].dataTopics = append(d.metadata[topic].dataTopics, source.Topic)
	}
	return nil
}

// AddTarget takes a target's labs from a topic, unless that is empty.
func (d *Decoder) AddTarget(target sensor.Target, topic string) error {
	if topic == "" {
		return nil
	}
	if err := CheckFilter(topic); err != nil {
		return fmt.Errorf("target %s: lab_topic: %w", target.Name, err)
	}
	for other, r := range d.labs {
		if other != topic && (covers(other, topic) || covers(topic, other)) {
			return fmt.Errorf("target %s: lab_topic: its messages would also count as labs of %s: give each target its own topic", target.Name, r.targets[0])
		}
	}
	if d.labs[topic] == nil {
		d.labs[topic] = &labReader{topic: topic, times: timestamp.Parser{Location: d.plant.Location}}
		d.route(topic, d.labs[topic])
	}
	d.labs[topic].targets = append(d.labs[topic].targets, target.Name)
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

// ErrTooLarge refuses a message past MaxSize.
var ErrTooLarge = fmt.Errorf("the message is larger than %d MiB: send fewer samples in each", MaxSize>>20)

// Decode reads a message. An error names the topic, the cause and the mend;
// what could be read is returned beside it.
func (d *Decoder) Decode(m Message) (Decoded, error) {
	current := &d.current
	current.begin(m)
	switch readers := d.readers(m.Topic); {
	case len(m.Payload) > MaxSize:
		current.fail(ErrTooLarge)
	case len(m.Payload) == 0:
		current.note("an empty message, which only clears the retained one")
	case len(readers) == 0:
		current.note("no input or target has this topic")
	default:
		for _, r := range readers {
			r.read(current)
		}
	}
	return current.Decoded, current.err()
}

func (d *Decoder) readers(topic string) []reader {
	readers := slices.Clip(d.exact[topic])
	for _, r := range d.wild {
		if covers(r.filter, topic) {
			readers = append(readers, r.reader)
		}
	}
	return readers
}

// Waiting says what must arrive before the input can be read, or nothing.
func (d *Decoder) Waiting(input int) string {
	if input >= len(d.inputs) || d.inputs[input] == nil {
		return ""
	}
	switch in := d.inputs[input]; {
	case in.node != nil:
		topic, _ := sparkplug.ParseTopic(in.Topic)
		return in.node.Waiting(topic.Device, in.Tag, in.foundOn != "")
	case in.foundOn != "" || !in.heard:
		return ""
	case in.Format == Siemens && len(d.names.Points) == 0:
		return "waiting for the names of the data points on " + SiemensMetadataTopic(in.Topic)
	case in.byException:
		return fmt.Sprintf("messages arrive on %s, but none has held %s, which is sent when it changes: if it should have, compare the settings with what softsensor listen shows", in.Topic, in.sought())
	default:
		return fmt.Sprintf("messages arrive on %s, but none has held %s: compare the settings with what softsensor listen shows", in.Topic, in.sought())
	}
}
