// Package discover shows what arrives from a broker, and works out the settings that would read it.
package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/payload/sparkplug"
)

// MaxProposals bounds what a Discovery remembers.
const MaxProposals = 2000

// Proposal is an input or a target that could go in the config.
type Proposal struct {
	// Name is unique, and made of lower-case letters, digits and underscores.
	Name string
	// Source holds only the topic for a target.
	Source payload.Source
}

// Discovery works out a config from messages alone. It is not safe for concurrent use.
type Discovery struct {
	// Location is the zone of times without an offset; nil means UTC.
	Location *time.Location

	streams map[string]*stream
	order   []*stream
	taken   map[string]bool
}

// stream holds the proposals of one topic, Sparkplug node or Siemens connector.
type stream struct {
	inputs, targets []Proposal
	known           map[string]bool
	decoder         *payload.Decoder
}

// Sighting is a message as the proposals read it.
type Sighting struct {
	payload.Decoded
	// Inputs is what the readings' Input counts in.
	Inputs []Proposal
}

// ownOutput matches what a running daemon publishes, which must not become an input.
var ownOutput = regexp.MustCompile(`^softsensor/[^/]+/(status$|sync$|(estimate|alarm|forecast|outlook)/)`)

// Hear proposes settings for whatever is new in the message, and decodes it with them.
func (d *Discovery) Hear(m payload.Message) (Sighting, error) {
	if d.streams == nil {
		d.streams, d.taken = map[string]*stream{}, map[string]bool{}
	}
	if ownOutput.MatchString(m.Topic) {
		return Sighting{Decoded: payload.Decoded{Notes: []string{"this is softsensor's own output"}}}, nil
	}
	key := streamOf(m.Topic)
	s := cmp.Or(d.streams[key], &stream{known: map[string]bool{}})
	sources, isLab, cause := candidates(m)
	before := len(s.known)
	for _, c := range sources {
		place := c.Source
		place.TimePath, place.QualityPath = "", "" // a value is the same one with or without them
		if id := fmt.Sprint(place); !s.known[id] && len(d.taken) < MaxProposals && c.Source.Validate() == nil {
			s.known[id], c.Name = true, d.unique(c)
			if err := s.add(c, isLab, d.Location); err != nil {
				return Sighting{}, err
			}
		}
	}
	switch {
	case before == 0 && len(s.known) > 0:
		d.streams[key], d.order = s, append(d.order, s)
	case s.decoder == nil && len(sources) > 0 && len(d.taken) >= MaxProposals:
		return Sighting{}, fmt.Errorf("topic %.200q: more than %d values have been heard: listen to a narrower topic", m.Topic, MaxProposals)
	case s.decoder == nil && cause != nil:
		return Sighting{}, fmt.Errorf("topic %.200q: %w", m.Topic, cause)
	case s.decoder == nil:
		return Sighting{Decoded: payload.Decoded{Notes: []string{"it holds no number"}}}, nil
	}
	decoded, err := s.decoder.Decode(m)
	return Sighting{decoded, s.inputs}, err
}

// Inputs returns the inputs proposed so far, topic by topic.
func (d *Discovery) Inputs() []Proposal {
	var all []Proposal
	for _, s := range d.order {
		all = append(all, s.inputs...)
	}
	return all
}

// Targets returns a proposal for each topic that carried labs.
func (d *Discovery) Targets() []Proposal {
	var all []Proposal
	for _, s := range d.order {
		all = append(all, s.targets...)
	}
	return all
}

func streamOf(topic string) string {
	if t, ok := sparkplug.ParseTopic(topic); ok {
		return sparkplug.Prefix + t.Node
	}
	return cmp.Or(payload.SiemensMetadataTopic(topic), topic)
}

// add extends the stream's decoder, as a gateway may bring its tags one message at a time.
func (s *stream) add(p Proposal, isLab bool, zone *time.Location) error {
	if s.decoder == nil {
		s.decoder, _ = payload.NewDecoder(sensor.Settings{Location: zone}, payload.Settings{}) // without sources it cannot fail
	}
	if isLab {
		s.targets = append(s.targets, p)
		return s.decoder.AddTarget(sensor.Target{Name: p.Name}, p.Source.Topic)
	}
	s.inputs = append(s.inputs, p)
	return s.decoder.AddInput(sensor.Input{Name: p.Name}, p.Source)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// unique makes a name of the candidate's, with the topic's last levels before it if it is taken.
func (d *Discovery) unique(c Proposal) string {
	clean := func(text string) string {
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "_"), "_")
		name = strings.TrimLeft(name[max(0, len(name)-48):], "_")
		if name == "" || name[0] <= '9' || name == "time" {
			return strings.TrimSuffix("in_"+name, "_")
		}
		return name
	}
	name, levels := c.Name, strings.Split(c.Source.Topic, "/")
	for _, level := range slices.Backward(levels[max(0, len(levels)-3):]) {
		if name != "" && !d.taken[clean(name)] {
			break
		}
		name = level + "_" + name
	}
	free := clean(name)
	for n := 2; d.taken[free]; n++ {
		free = fmt.Sprintf("%s_%d", clean(name), n)
	}
	d.taken[free] = true
	return free
}
