package daemon

import (
	"cmp"
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

// malformedShown is how long a refused message stays among the problems.
const malformedShown = time.Hour

// intake takes the broker's messages one by one, and passes on their readings and labs.
type intake struct {
	*shared
	broker  *mqtt.Client
	decoder *payload.Decoder
	framer  *framer
	labs    *lab.Ledger
	// followLabs brings them up to date with the store.
	followLabs func() error
	// learn is given each lab that is news.
	learn func(*sensor.Lab)

	// inbox holds the messages that wait their turn, and backlog is set if they have waited at the broker.
	inbox   []mqtt.Message
	backlog bool
	// malformed is the latest refusal of a message, at malformedAt.
	malformed   error
	malformedAt time.Time
}

// arrivals fires when fetch may find messages. While some wait here, the rest stay in the client's bounded queue.
func (in *intake) arrivals() <-chan struct{} {
	if len(in.inbox) > 0 {
		return nil
	}
	return in.broker.Ready()
}

// fetch refills an empty inbox. While tapped, messages come as they are sent, whatever the session has queued.
func (in *intake) fetch(tapped bool) {
	if len(in.inbox) == 0 {
		in.inbox = in.broker.Take()
		in.backlog = in.broker.Draining() && !tapped
	}
}

// fallBehind treats what has piled up during a pause as a backlog.
func (in *intake) fallBehind() {
	in.broker.FallBehind()
	in.backlog = in.broker.Draining()
}

// takeNext handles the first message of the inbox, and returns it to be acknowledged.
func (in *intake) takeNext() mqtt.Message {
	m := in.inbox[0]
	in.inbox[0], in.inbox = mqtt.Message{}, in.inbox[1:]
	in.take(m.Message, false)
	return m
}

func (in *intake) take(m payload.Message, tapped bool) {
	in.counters.Messages++
	arrived := in.time.arrive(m, in.backlog)
	m.Arrived = arrived.at
	// Unacknowledged, a message that caused a panic would come back after every restart.
	var decoded payload.Decoded
	in.refuse(plant.Guarded(func() (err error) {
		decoded, err = in.decoder.Decode(m)
		return err
	}))
	for _, note := range decoded.Notes {
		in.Log.Debug(note, "topic", m.Topic)
	}
	if decoded.NamesChanged {
		in.journal.SetState(store.Aliases, in.decoder.Names())
	}
	for _, command := range decoded.Commands {
		in.broker.Send(command)
	}
	if len(decoded.Offers) > 0 && !tapped { // it also waits in the session, and one copy is enough
		in.takeLabs(decoded.Offers, m.Topic, arrived)
	}
	for _, r := range decoded.Readings {
		if in.settings.Sensor.Inputs[r.Input].LabDelay > 0 {
			if !tapped {
				in.takeAnalysis(r, m, arrived)
			}
		} else if err := in.framer.take(r, arrived); err != nil {
			in.refuse(fmt.Errorf("topic %q: %w", m.Topic, err))
		}
	}
}

func (in *intake) takeLabs(offers []lab.Offer, topic string, arrived arrival) {
	_ = in.followLabs() // so that a message meets what was typed a moment ago; the loader reports a fault
	plan := in.labs.Take(offers, lab.Terms{Door: sensor.ByMessage, Now: in.time.now(), Arrived: arrived.undated, Replay: arrived.replayed})
	in.journal.AddLabs(plan, store.Author{Time: in.time.shown(), Origin: "message on " + topic})
	for _, l := range lab.Shared(plan.Revisions) {
		in.learn(l)
	}
	for _, row := range plan.Rows {
		switch why := row.Explain(in.settings.Sensor.Location); {
		case row.Outcome == lab.Refused:
			in.refuse(fmt.Errorf("topic %q: %s", topic, why))
		case row.Why == lab.Outdated || row.Why == lab.Ambiguous || row.Why == lab.ReusedID:
			in.complaints.warn("a lab needs a look", "topic", topic, "reason", why)
		case !row.Changes():
			in.counters.Duplicates++
		}
	}
}

// takeAnalysis takes a reading of an input that the lab measures as the lab result that it is.
func (in *intake) takeAnalysis(r sensor.Reading, m payload.Message, arrived arrival) {
	if r.Kind != sensor.Measured {
		return
	}
	input := in.settings.Sensor.Inputs[r.Input]
	o, news := in.labs.Tags.Of(input.Name).Offer(input, r.Time, r.Value)
	if !news {
		return
	}
	if o.Bare, o.Redelivered = r.Undated, m.Retained || m.Redelivered; arrived.replayed && !r.Undated {
		o.ReportedAt, o.ReportedAs = r.Time.Add(input.LabDelay), sensor.Assumed // a replay has no time of arrival
	}
	in.takeLabs([]lab.Offer{o}, m.Topic, arrived)
}

func (in *intake) refuse(cause error) {
	if cause != nil {
		in.counters.Malformed++
		in.malformed, in.malformedAt = cause, time.Now()
		in.complaints.warn("a message was refused", "error", cause)
	}
}

func (in *intake) show(s *status.Snapshot) {
	for i := range s.Inputs {
		s.Inputs[i].Note = cmp.Or(s.Inputs[i].Note, in.decoder.Waiting(i))
	}
	if in.malformed != nil && time.Since(in.malformedAt) < malformedShown {
		addProblem(s, "a message was refused (%d so far): %v", in.counters.Malformed, in.malformed)
	}
}
