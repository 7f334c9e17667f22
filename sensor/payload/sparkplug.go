package payload

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

const (
	sparkplugPrefix = "spBv1.0/"
	// rebirthEvery limits how often one node is asked.
	rebirthEvery = time.Minute
)

var sparkplugGood = qualities{"192"}

// sparkplugTopic is a topic's parts; node is "group/node".
type sparkplugTopic struct{ kind, node, device string }

func parseSparkplugTopic(topic string) (sparkplugTopic, bool) {
	levels := strings.SplitN(topic, "/", 6)
	if len(levels) < 4 || len(levels) > 5 || levels[0]+"/" != sparkplugPrefix || slices.Contains(levels, "") {
		return sparkplugTopic{}, false
	}
	t := sparkplugTopic{kind: levels[2], node: levels[1] + "/" + levels[3], device: strings.Join(levels[4:], "")}
	return t, t.kind == "+" || strings.HasPrefix(t.kind, "N") == (t.device == "")
}

func (t sparkplugTopic) String() string {
	group, node, _ := strings.Cut(t.node, "/")
	return strings.TrimSuffix(sparkplugPrefix+group+"/"+t.kind+"/"+node+"/"+t.device, "/")
}

// birth is what a node or device announced.
type birth struct {
	Aliases map[uint64]string `json:"aliases"`
	// Types holds every metric's data type by name.
	Types map[string]uint64 `json:"types"`
}

// node follows one edge node. It hears all the node's messages, as they share
// one sequence and each shows that the node is alive.
type node struct {
	name    string
	devices []*device
	rebirth bool
	payload sparkplugPayload

	// inStep tells that no message has been missed since the node's birth, so
	// that session, nextSeq and the births are certain.
	inStep           bool
	session, nextSeq uint64
	asked, lastHeard time.Time
}

// device holds the inputs of one device, or those of the node itself.
type device struct {
	name, key string
	inputs    []*input
	byMetric  map[string][]*input
	// blind tells that its values may be changing unseen, or that it is dead.
	blind bool
	// floor is the time of its death. What follows is stamped later, even by a slow clock.
	floor time.Time
}

func (d *Decoder) addMetric(in *input) {
	topic, _ := parseSparkplugTopic(in.Topic)
	filter := sparkplugTopic{kind: "+", node: topic.node, device: "#"}.String()
	var n *node
	for _, r := range d.wild {
		if known, ok := r.reader.(*node); ok && r.filter == filter {
			n = known
		}
	}
	if n == nil {
		n = &node{name: topic.node}
		d.route(filter, n)
	}
	n.rebirth = n.rebirth || in.Rebirth
	if in.device = n.device(topic.device); in.device == nil {
		in.device = &device{name: topic.device, key: strings.TrimSuffix(n.name+"/"+topic.device, "/"), byMetric: map[string][]*input{}}
		n.devices = append(n.devices, in.device)
	}
	in.device.inputs = append(in.device.inputs, in)
	in.device.byMetric[in.Tag] = append(in.device.byMetric[in.Tag], in)
}

func (n *node) device(name string) *device {
	if at := slices.IndexFunc(n.devices, func(dev *device) bool { return dev.name == name }); at >= 0 {
		return n.devices[at]
	}
	return nil
}

func (n *node) read(d *Decoder) {
	topic, ok := parseSparkplugTopic(d.message.Topic)
	if !ok || !slices.Contains([]string{"BIRTH", "DATA", "DEATH"}, topic.kind[1:]) {
		d.note("a Sparkplug command is no measurement")
		return
	}
	dev, event := n.device(topic.device), topic.kind[1:]
	if err := n.payload.parse(d.message.Payload); err != nil {
		if d.fail(err); dev != nil && event == "BIRTH" {
			dev.forget(d) // its aliases may have changed
		}
		return
	}
	switch {
	case d.message.Retained: // only its names can still be of use
		if d.note("a retained Sparkplug message is not taken for the present state"); dev != nil && event == "BIRTH" && d.names.Births[dev.key] == nil {
			dev.learn(d, &n.payload)
		}
		return
	case topic.kind == "NDEATH":
		n.die(d)
		return
	case topic.kind == "NBIRTH":
		n.begin(d)
	case n.inStep && n.payload.hasSeq && n.payload.seq != n.nextSeq:
		n.inStep = false
		d.note("a message of " + n.name + " was lost, so a value may be out of date until it next changes")
	}
	n.nextSeq, n.lastHeard = (n.payload.seq+1)%256, millis(n.payload.timestamp)
	switch {
	case dev == nil:
	case event == "DEATH":
		dev.die(d, n.deathTime(d))
	case event == "BIRTH":
		dev.learn(d, &n.payload)
		dev.read(d, n, true)
	default:
		dev.read(d, n, false)
	}
	n.afterNews(d, dev != nil && dev.blind && event == "DATA")
}

// afterNews vouches for the metrics that did not change, and asks for births if it may.
func (n *node) afterNews(d *Decoder, unreadable bool) {
	for _, dev := range n.devices {
		for _, in := range dev.inputs {
			if !dev.blind {
				d.vouch(in, in.clock(n.lastHeard))
			}
		}
	}
	if now := d.message.Arrived; n.rebirth && (!n.inStep || unreadable) && now.Sub(n.asked).Abs() >= rebirthEvery {
		n.asked = now
		d.out.Commands = append(d.out.Commands, Command{Topic: sparkplugTopic{kind: "NCMD", node: n.name}.String(), Payload: rebirthPayload(now)})
	}
}

// clock returns the gateway's time, or none if the input ignores it.
func (in *input) clock(at time.Time) time.Time {
	if in.TimeFormat == Arrival {
		return time.Time{}
	}
	return at
}

// begin starts a node's session, in which each device must be born again.
func (n *node) begin(d *Decoder) {
	n.inStep = true
	n.session, _ = n.payload.session()
	for _, dev := range n.devices {
		dev.forget(d)
	}
}

func (n *node) die(d *Decoder) {
	if session, ok := n.payload.session(); ok && n.inStep && session != n.session {
		d.note("the late will of an earlier session of " + n.name + " is ignored")
		return
	}
	n.inStep = false
	for _, dev := range n.devices {
		dev.die(d, n.deathTime(d))
	}
}

// deathTime is not the payload's: a will is written when the node connects.
func (n *node) deathTime(d *Decoder) time.Time {
	if d.dataClock {
		return n.lastHeard.Add(time.Nanosecond)
	}
	return d.message.Arrived
}

// session returns the bdSeq that pairs a node's birth with its will.
func (p *sparkplugPayload) session() (uint64, bool) {
	at := slices.IndexFunc(p.metrics, func(m metric) bool { return string(m.name) == "bdSeq" })
	if at < 0 {
		return 0, false
	}
	return p.metrics[at].value.number, true
}

// names returns each metric's whole name; one with an unknown alias has none.
func (p *sparkplugPayload) names(known *birth) []string {
	names := make([]string, len(p.metrics))
	for i, m := range p.metrics {
		switch {
		case len(m.name) == 0:
			if m.hasAlias && known != nil {
				names[i] = known.Aliases[m.alias]
			}
		case m.parent == 0:
			names[i] = clip(string(m.name))
		case names[m.parent-1] != "":
			names[i] = clip(names[m.parent-1] + "/" + string(m.name))
		}
	}
	return names
}

func (dev *device) learn(d *Decoder, p *sparkplugPayload) {
	b := &birth{Aliases: map[uint64]string{}, Types: map[string]uint64{}}
	for i, name := range p.names(nil) {
		if b.Types[name] = p.metrics[i].datatype; p.metrics[i].hasAlias {
			b.Aliases[p.metrics[i].alias] = name
		}
	}
	d.names.Births[dev.key], d.out.NamesChanged, dev.blind = b, true, false
	for _, in := range dev.inputs {
		if missing := dev.waiting(d, in); missing != "" {
			d.fail(fmt.Errorf("input %s: %s", in.name, missing))
			d.emit(in, in.clock(millis(p.timestamp)), 0, sensor.SourceDead)
		}
	}
}

func (dev *device) forget(d *Decoder) {
	d.out.NamesChanged = d.out.NamesChanged || d.names.Births[dev.key] != nil
	delete(d.names.Births, dev.key)
	dev.blind = true
}

func (dev *device) die(d *Decoder, at time.Time) {
	dev.blind, dev.floor = true, at
	for _, in := range dev.inputs {
		if at.Unix() > 0 {
			d.emit(in, at, 0, sensor.SourceDead)
		}
	}
}

func (dev *device) read(d *Decoder, n *node, isBirth bool) {
	known := d.names.Births[dev.key]
	names := n.payload.names(known)
	if unnamed := slices.Contains(names, ""); unnamed && (known == nil || !n.inStep) {
		// An alias that the stored birth lacks shows that a newer birth was
		// missed, in which the others may have changed too.
		dev.forget(d)
		d.note(dev.awaitedBirth())
		known, names = nil, n.payload.names(nil)
	} else if !isBirth && len(names) > 0 {
		dev.blind = false
	}
	for i, name := range names {
		m := &n.payload.metrics[i]
		for _, in := range dev.byMetric[name] {
			if m.datatype == 0 && known != nil {
				m.datatype = known.Types[name]
			}
			if m.datatype == 0 && m.isInteger() {
				dev.blind = true
				d.note(dev.awaitedBirth())
				continue
			}
			dev.readMetric(d, in, m, n.payload.timestamp, isBirth)
		}
	}
}

func (dev *device) readMetric(d *Decoder, in *input, m *metric, sentAt uint64, isBirth bool) {
	sent, err := m.number(m.datatype)
	good := sparkplugGood
	if len(in.Good) > 0 {
		good = in.Good
	}
	if quality := m.quality(); quality != "" && !good.match(quality) {
		sent = math.NaN()
	} else if err != nil {
		d.fail(fmt.Errorf("input %s: %w", in.name, err))
		return
	}
	at := in.clock(millis(m.timestamp))
	if m.historical && at.IsZero() {
		d.note("a historical value is ignored without its own time")
		return
	}
	if !m.historical {
		// A birth gives the present value, however long ago that last changed.
		if at.IsZero() || isBirth && sentAt > m.timestamp {
			at = in.clock(millis(sentAt))
		}
		if !at.IsZero() && !at.After(dev.floor) && dev.floor.Sub(d.message.Arrived) < time.Second {
			dev.floor = dev.floor.Add(time.Nanosecond)
			at = dev.floor
		}
	}
	value, kind := in.measure(sent)
	d.emit(in, at, value, kind)
}

func (dev *device) awaitedBirth() string {
	return "waiting for the birth of " + dev.key + ": restart its Sparkplug connection, or set rebirth: true to let softsensor ask for it"
}

func (dev *device) waiting(d *Decoder, in *input) string {
	known := d.names.Births[dev.key]
	if known == nil && (dev.blind || in.foundOn == "") {
		return dev.awaitedBirth()
	}
	if dev.blind {
		return dev.key + " has gone offline: waiting for its birth"
	}
	if known != nil {
		if _, announced := known.Types[in.Tag]; !announced {
			return fmt.Sprintf("the birth of %s has no metric %q: correct tag with the help of softsensor listen", dev.key, in.Tag)
		}
	}
	return ""
}
