package sparkplug

import (
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
)

// Message is one publication of a node or its devices.
type Message struct {
	Topic    string
	Payload  []byte
	Arrived  time.Time
	Retained bool
}

// News is what a message says of the watched metrics.
type News struct {
	Samples []Sample
	Notes   []string
	// Fault is set for a payload that cannot be read.
	Fault error
	// BirthsChanged asks for the Births to be stored again.
	BirthsChanged bool
	// NeedsBirth tells that only new births would make every value certain.
	NeedsBirth bool
}

// Sample is news of one watched metric. A zero Time means that the node gave none.
type Sample struct {
	sensor.Reading
	// Quality and Unit are empty unless the node gave them.
	Quality, Unit string
	Historical    bool
	// Fault says why the metric cannot be read.
	Fault error
}

// Node follows one edge node. It must hear all the node's messages, as they
// share one sequence and each shows that the node is alive.
type Node struct {
	name      string
	births    Births
	dataClock bool
	devices   []*device
	// samples is the memory for each message's.
	samples []Sample

	// inStep tells that no message has been missed since the node's birth, so
	// that session, nextSeq and the births are certain.
	inStep           bool
	session, nextSeq uint64
	lastSent         time.Time
}

// NewNode follows the node "group/node", and keeps what it announces in births.
// With dataClock, a death is dated by the node's last message and not by its arrival.
func NewNode(name string, births Births, dataClock bool) *Node {
	return &Node{name: name, births: births, dataClock: dataClock}
}

// Watch asks for a metric's samples, as those of the input.
func (n *Node) Watch(deviceName, metric string, input int) {
	dev := n.device(deviceName)
	if dev == nil {
		dev = &device{name: deviceName, key: Topic{Node: n.name, Device: deviceName}.Sender(), births: n.births, inputs: map[string][]int{}}
		n.devices = append(n.devices, dev)
	}
	dev.watch(metric, input)
}

// Waiting says what must arrive before a watched metric can be read, or nothing.
func (n *Node) Waiting(deviceName, metric string, everRead bool) string {
	switch dev := n.device(deviceName); {
	case dev.birth() == nil && (dev.blind || !everRead):
		return dev.awaitedBirth()
	case dev.blind:
		return dev.key + " has gone offline: waiting for its birth"
	case dev.birth() != nil && dev.lacks(metric) != nil:
		return dev.lacks(metric).Error()
	}
	return ""
}

func (n *Node) device(name string) *device {
	if at := slices.IndexFunc(n.devices, func(dev *device) bool { return dev.name == name }); at >= 0 {
		return n.devices[at]
	}
	return nil
}

// Read takes the node's next message. The samples are valid until the one after.
func (n *Node) Read(m Message) (news News) {
	topic, ok := ParseTopic(m.Topic)
	if !ok || !slices.Contains([]Event{Born, Data, Died}, topic.Event()) {
		return News{Notes: []string{"a Sparkplug command is no measurement"}}
	}
	dev, event := n.device(topic.Device), topic.Event()
	p, err := Parse(m.Payload)
	news.Samples = n.samples[:0]
	switch {
	case err != nil:
		if news.Fault = err; dev != nil && event == Born {
			dev.forget(&news) // its aliases may have changed
		}
	case m.Retained: // only its names can still be of use
		news.Notes = []string{"a retained Sparkplug message is not taken for the present state"}
		if dev != nil && event == Born && dev.birth() == nil {
			dev.learn(p, &news)
		}
	case topic.Device == "" && event == Died:
		n.die(p, m.Arrived, &news)
	default:
		n.follow(topic, p, &news)
		n.readDevice(dev, event, p, m.Arrived, &news)
	}
	n.samples = news.Samples
	return news
}

// follow keeps count of the node's session and sequence.
func (n *Node) follow(topic Topic, p *Payload, news *News) {
	switch {
	case topic.Device == "" && topic.Event() == Born: // each device must be born again
		n.inStep = true
		n.session, _ = p.session()
		for _, dev := range n.devices {
			dev.forget(news)
		}
	case n.inStep && p.seq != nil && *p.seq != n.nextSeq:
		n.inStep = false
		news.Notes = append(news.Notes, fmt.Sprintf("a message of %s was lost, so a value may be out of date until it next changes", n.name))
	}
	n.nextSeq, n.lastSent = 1, p.sent
	if p.seq != nil {
		n.nextSeq = (*p.seq + 1) % 256
	}
}

// readDevice reads a device's message, which also shows that the metrics left out have not changed.
func (n *Node) readDevice(dev *device, event Event, p *Payload, arrived time.Time, news *News) {
	switch {
	case dev == nil:
	case event == Died:
		n.bury(dev, arrived, news)
	case event == Born:
		dev.learn(p, news)
		dev.read(p, true, arrived, news)
	default:
		dev.resolve(p, n.inStep, news)
		dev.read(p, false, arrived, news)
	}
	for _, dev := range n.devices {
		if !dev.blind {
			dev.report(sensor.SourceAlive, p.sent, news)
		}
	}
	news.NeedsBirth = !n.inStep || dev != nil && dev.blind && event == Data
}

func (n *Node) die(will *Payload, arrived time.Time, news *News) {
	if session, ok := will.session(); ok && n.inStep && session != n.session {
		news.Notes = append(news.Notes, "the late will of an earlier session of "+n.name+" is ignored")
		return
	}
	n.inStep = false
	for _, dev := range n.devices {
		n.bury(dev, arrived, news)
	}
}

// bury does not use the payload's time: a will is written when the node connects.
func (n *Node) bury(dev *device, arrived time.Time, news *News) {
	dev.blind, dev.diedAt = true, arrived
	if !n.dataClock {
		dev.report(sensor.SourceDead, time.Time{}, news)
	} else if dev.diedAt = n.lastSent.Add(time.Nanosecond); !n.lastSent.IsZero() {
		dev.report(sensor.SourceDead, dev.diedAt, news)
	}
}
