package mqtt

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// session is the daemon's use of one link.
type session struct {
	*link
	client  *Client
	allowed allowance
	// receipts has room for every packet id, so adding to it never blocks.
	receipts chan *receipt
	// opened is closed once the client's state shows the connection.
	opened chan struct{}
	// subscribed is closed once qos is known: the highest that the broker allows, up to 1.
	subscribed chan struct{}
	qos        byte
	// nonce tells this connection's markers from others, and pastBacklog is the last backlog whose end it has found.
	nonce                               string
	pastBacklog, arrived, acknowledging atomic.Int64
}

func (s *session) open(resumed bool) {
	c, lost := s.client, false
	if backlog := c.backlog.Add(1); !resumed {
		s.pastBacklog.Store(backlog)
	}
	c.update(func(state *State) {
		if lost = !resumed && (state.Subscribed || len(c.options.Former) > 0); lost {
			state.SessionsLost++
			state.SessionLostAt = time.Now()
		}
		state.Connected, state.Draining, state.Since, state.Error = true, resumed, time.Now(), ""
		state.Connections++
		state.NoRetain = !s.allowed.retain
	})
	close(s.opened)
	c.options.Log.Info("connected to the broker", "client_id", c.settings.ClientID, "session_resumed", resumed)
	if lost {
		c.options.Log.Warn("the broker had lost the session, so messages sent meanwhile are gone: " + keepSessions)
	}
}

// receive runs on paho's one delivery goroutine.
func (s *session) receive(stop context.Context, m paho.Message) {
	select {
	case <-s.opened:
	case <-s.alive.Done():
		return
	}
	c := s.client
	message := Message{Message: received(m)}
	if m.Qos() > 0 {
		message.receipt = s.expect(m.Ack)
	}
	if c.publishes(m.Topic()) {
		message.Ack()
		switch backlog := c.backlog.Load(); string(m.Payload()) {
		case s.marker(backlog):
			s.backlogEnded(backlog)
		case rivalQuestion + c.settings.ClientID:
			c.put(publication{topic: c.topic("sync"), body: []byte(rivalAnswer + c.settings.ClientID)})
		}
		return
	}
	if m.Qos() > 0 {
		s.arrived.Add(1)
	} else if !m.Retained() && !strings.HasPrefix(m.Topic(), "spBv1.0/") { // Sparkplug prescribes QoS 0
		c.update(func(state *State) { state.UnqueuedTopic, state.UnqueuedAt = message.Topic, message.Arrived })
	}
	// A message given up here is never acknowledged, nor is any after it.
	for room := true; room && !c.offer(message); {
		_, room = next(stop, s.alive, c.room)
	}
}

// expect puts an action at the end of the line of acknowledgements.
func (s *session) expect(send func()) *receipt {
	r := &receipt{done: make(chan struct{}), send: send}
	s.acknowledging.Add(1)
	select {
	case s.receipts <- r:
	case <-s.alive.Done():
	}
	return r
}

// acknowledge sends the acknowledgements in order of arrival. Once stop has
// ended it sends those that are ready and returns.
func (s *session) acknowledge(stop context.Context) {
	for {
		r, ok := next(stop, s.alive, s.receipts)
		if ok {
			_, ok = next(stop, s.alive, r.done)
		}
		if !ok {
			return
		}
		r.send()
		s.acknowledging.Add(-1)
	}
}

// next receives from a channel, and gives up if it has to wait after either context has ended.
func next[T *receipt | struct{}](stop, alive context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value = <-from:
		return value, true
	case <-stop.Done():
	case <-alive.Done():
	}
	select {
	case value = <-from:
		return value, true
	default:
		return value, false
	}
}

// publish sends the outbox as it changes, and once more after stop has ended.
func (s *session) publish(stop context.Context) {
	select {
	case <-s.subscribed:
	case <-s.alive.Done():
		return
	}
	out := &s.client.outbox
	// Online goes last, so that whoever sees it also has the newest estimates.
	due := append(out.take(true), s.client.status("online"))
	for s.send(due) {
		if _, ok := next(stop, s.alive, out.changed); !ok {
			return
		}
		due = out.take(false)
	}
}

func (s *session) send(due []publication) bool {
	var tokens []paho.Token
	for _, p := range due {
		qos := byte(0)
		if s.client.publishes(p.topic) {
			qos = s.qos
		}
		tokens = append(tokens, s.paho.Publish(p.topic, qos, p.retained && s.allowed.retain, p.body))
	}
	return !slices.ContainsFunc(tokens, func(t paho.Token) bool { return !s.await(t) })
}
