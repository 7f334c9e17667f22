// Package sparkplug reads Sparkplug B: its topics, its payloads, and the births
// and deaths that give an edge node's messages their meaning.
package sparkplug

import (
	"slices"
	"strings"
)

// Prefix begins every Sparkplug B topic.
const Prefix = "spBv1.0/"

// Topic is a topic's parts.
type Topic struct {
	// Kind is the message type, such as NBIRTH or DDATA, or + for any.
	Kind string
	// Node is "group/node".
	Node string
	// Device is empty for the node itself.
	Device string
}

// ParseTopic reports whether the topic is a node's or a device's.
func ParseTopic(topic string) (Topic, bool) {
	levels := strings.SplitN(topic, "/", 6)
	if len(levels) < 4 || len(levels) > 5 || levels[0]+"/" != Prefix || slices.Contains(levels, "") {
		return Topic{}, false
	}
	t := Topic{Kind: levels[2], Node: levels[1] + "/" + levels[3], Device: strings.Join(levels[4:], "")}
	return t, t.Kind == "+" || strings.HasPrefix(t.Kind, "N") == (t.Device == "")
}

func (t Topic) String() string {
	group, node, _ := strings.Cut(t.Node, "/")
	return strings.TrimSuffix(Prefix+group+"/"+t.Kind+"/"+node+"/"+t.Device, "/")
}

// Sender is "group/node" or "group/node/device".
func (t Topic) Sender() string { return strings.TrimSuffix(t.Node+"/"+t.Device, "/") }

// Event is a message type without its first letter, which tells nodes from devices.
type Event string

// The events that say something of metrics.
const (
	Born Event = "BIRTH"
	Data Event = "DATA"
	Died Event = "DEATH"
)

// Event returns what the topic's messages announce.
func (t Topic) Event() Event { return Event(t.Kind[1:]) }
