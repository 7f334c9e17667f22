package mqtt

import (
	"time"

	"softsensor/sensor/wait"
)

const (
	markerEvery = time.Second
	quietPeriod = 50 * time.Millisecond
)

// findBacklogEnd finds where the broker's queue ends, which MQTT does not say.
//
// The session publishes a marker to itself, and that joins the queue behind
// the backlog. It is sent again in case a full queue dropped it. An access
// rule may swallow it without a word, so from the second try the backlog is
// also over when everything is acknowledged and the broker, shown to be awake
// by a round trip, sends nothing more.
func (s *session) findBacklogEnd() {
	for first := true; !s.pastBacklog.Load(); first = false {
		if !s.await(s.paho.Publish(s.client.topic("sync"), s.qos, false, s.marker)) {
			return
		}
		for sent := time.Now(); time.Since(sent) < markerEvery && !s.pastBacklog.Load(); {
			arrived := s.arrived.Load()
			idle := !first && s.acknowledging.Load() == 0 && s.await(s.paho.Unsubscribe(s.client.topic("sync/ping")))
			if !wait.Sleep(s.alive, quietPeriod) {
				return
			}
			if idle && s.arrived.Load() == arrived {
				s.backlogEnded()
			}
		}
	}
}

// backlogEnded ends Draining once the caller has acknowledged all that came before.
func (s *session) backlogEnded() {
	if s.pastBacklog.Swap(true) {
		return
	}
	Message{receipt: s.expect(func() {
		s.client.update(func(state *State) { state.Draining = false })
		s.client.inbox.ready.Raise()
	})}.Ack()
}
