package mqtt

import (
	"fmt"
	"slices"
	"time"

	"softsensor/sensor/wait"
)

const (
	markerEvery      = time.Second
	quietPeriod      = 50 * time.Millisecond
	resubscribeEvery = time.Minute
)

// keepSubscribed brings the broker's session in line with the options, finds
// each backlog's end, and asks again now and then for what was refused.
func (s *session) keepSubscribed() {
	c := s.client
	dropped := slices.DeleteFunc(slices.Clone(c.options.Former), func(f string) bool { return slices.Contains(c.options.Filters, f) })
	asking := append(slices.Clone(c.options.Filters), c.topic("sync"))
	var downgraded []string
	for first := true; ; first = false {
		refused, lowered, ok := s.subscribe(asking)
		if !ok || first && !s.unsubscribe(dropped) { // in this order, or a topic that passes from one filter to another would have a gap
			return
		}
		if first {
			if !slices.Contains(lowered, c.topic("sync")) {
				s.qos = 1
			}
			close(s.subscribed)
		}
		refused, downgraded = slices.DeleteFunc(refused, c.publishes), slices.Concat(downgraded, slices.DeleteFunc(lowered, c.publishes))
		c.update(func(state *State) { state.Subscribed, state.Refused, state.Downgraded = true, refused, downgraded })
		if first {
			for _, warning := range (State{Refused: refused, Downgraded: downgraded}).Warnings(time.Now()) {
				c.options.Log.Warn(warning)
			}
		}
		var again <-chan time.Time
		if asking = refused; len(asking) > 0 {
			again = time.After(resubscribeEvery)
		}
		if !s.findBacklogEndsUntil(again) {
			return
		}
	}
}

// findBacklogEndsUntil reports whether the connection has outlived the wait.
func (s *session) findBacklogEndsUntil(done <-chan time.Time) bool {
	for {
		s.findBacklogEnd(s.client.backlog.Load())
		select {
		case <-s.client.fellBehind:
		case <-done:
			return true
		case <-s.alive.Done():
			return false
		}
	}
}

func (s *session) marker(backlog int64) string { return fmt.Sprint(s.nonce, "/", backlog) }

// findBacklogEnd finds where the broker's queue ends, which MQTT does not say.
//
// The session publishes a marker to itself, and that joins the queue behind
// the backlog. It is sent again in case a full queue dropped it. An access
// rule may swallow it without a word, so from the second try the backlog is
// also over when everything is acknowledged and the broker, shown to be awake
// by a round trip, sends nothing more.
func (s *session) findBacklogEnd(backlog int64) {
	sought := func() bool { return s.pastBacklog.Load() != backlog && s.client.backlog.Load() == backlog }
	for first := true; sought(); first = false {
		if !s.await(s.paho.Publish(s.client.topic("sync"), s.qos, false, s.marker(backlog))) {
			return
		}
		for sent := time.Now(); time.Since(sent) < markerEvery && sought(); {
			arrived := s.arrived.Load()
			idle := !first && s.acknowledging.Load() == 0 && s.await(s.paho.Unsubscribe(s.client.topic("sync/ping")))
			if !wait.Sleep(s.alive, quietPeriod) {
				return
			}
			if idle && s.arrived.Load() == arrived {
				s.backlogEnded(backlog)
			}
		}
	}
}

// backlogEnded ends Draining once the caller has acknowledged all that came before.
func (s *session) backlogEnded(backlog int64) {
	if s.pastBacklog.Swap(backlog) == backlog {
		return
	}
	Message{receipt: s.expect(func() {
		s.client.update(func(state *State) { state.Draining = state.Draining && s.client.backlog.Load() != backlog })
		s.client.inbox.ready.Raise()
	})}.Ack()
}
