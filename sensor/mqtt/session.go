package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor/wait"
)

const (
	resubscribeEvery = time.Minute
	farewellTimeout  = 2 * time.Second
)

// session is the daemon's use of one link.
type session struct {
	*link
	client *Client
	// receipts has room for every packet id, so adding to it never blocks.
	receipts chan *receipt
	// opened is closed once the client's state shows the connection.
	opened chan struct{}
	// subscribed is closed once qos is known: the highest that the broker allows, up to 1.
	subscribed chan struct{}
	qos        byte
	// marker is what this connection sends itself to find the backlog's end.
	marker                 string
	pastBacklog            atomic.Bool
	arrived, acknowledging atomic.Int64
}

// connect serves one connection to its end. It lasted zero if none was made.
func (c *Client) connect(ctx context.Context) (lasted time.Duration, err error) {
	options, err := c.settings.options()
	if err != nil {
		return 0, err
	}
	options.SetClientID(c.settings.ClientID).SetCleanSession(false).SetAutoAckDisabled(true).
		SetWill(c.topic("status"), "offline", c.willQoS, true)
	s := &session{
		link: newLink(), client: c, receipts: make(chan *receipt, math.MaxUint16+1),
		opened: make(chan struct{}), subscribed: make(chan struct{}), marker: rand.Text(),
	}
	defer s.close()
	resumed, err := s.dial(ctx, options, func(m paho.Message) { s.receive(ctx, m) })
	if errors.Is(err, io.EOF) { // how a broker limited to QoS 0 refuses the will
		c.willQoS ^= 1
	}
	if err != nil {
		return 0, err
	}
	began := time.Now()
	s.open(resumed)

	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(farewellTimeout, func() { s.end(context.DeadlineExceeded) })
	})()
	var subscriber, senders sync.WaitGroup
	subscriber.Go(s.keepSubscribed)
	senders.Go(func() { s.acknowledge(ctx) })
	senders.Go(func() { s.publish(ctx) })
	senders.Wait()
	err = context.Cause(s.alive)
	if _, wasOnline := next(ctx, s.alive, s.subscribed); wasOnline {
		// A clean disconnection cancels the will. The reply also shows that the
		// broker has read every acknowledgement.
		s.send([]publication{c.status("offline")})
	}
	s.end(context.Canceled)
	subscriber.Wait()
	return time.Since(began), err
}

func (s *session) open(resumed bool) {
	c, lost := s.client, false
	s.pastBacklog.Store(!resumed)
	c.update(func(state *State) {
		if lost = !resumed && (state.Subscribed || len(c.options.Former) > 0); lost {
			state.SessionsLost++
			state.SessionLostAt = time.Now()
		}
		state.Connected, state.Draining, state.Since, state.Error = true, resumed, time.Now(), ""
		state.Connections++
	})
	close(s.opened)
	c.options.Log.Info("connected to the broker", "client_id", c.settings.ClientID, "session_resumed", resumed)
	if lost {
		c.options.Log.Warn("the broker had lost the session, so messages sent meanwhile are gone: turn persistence on at the broker")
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
		switch string(m.Payload()) {
		case s.marker:
			s.backlogEnded()
		case rivalQuestion + c.settings.ClientID:
			c.outbox.put(publication{topic: c.topic("sync"), body: []byte(rivalAnswer + c.settings.ClientID)})
		}
		return
	}
	if m.Qos() > 0 {
		s.arrived.Add(1)
	} else if !m.Retained() && !strings.HasPrefix(m.Topic(), "spBv1.0/") { // Sparkplug prescribes QoS 0
		c.update(func(state *State) { state.UnqueuedTopic, state.UnqueuedAt = message.Topic, message.Arrived })
	}
	// A message given up here is never acknowledged, nor is any after it.
	for room := true; room && !c.inbox.offer(message); {
		_, room = next(stop, s.alive, c.inbox.room)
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

// keepSubscribed brings the broker's session in line with the options, finds
// the backlog's end, and then asks again now and then for what was refused.
func (s *session) keepSubscribed() {
	c := s.client
	dropped := slices.DeleteFunc(slices.Clone(c.options.Former), func(f string) bool { return slices.Contains(c.options.Filters, f) })
	if len(dropped) > 0 && !s.await(s.paho.Unsubscribe(dropped...)) {
		return
	}
	asking := append(slices.Clone(c.options.Filters), c.topic("sync"))
	var downgraded []string
	for first := true; len(asking) > 0; first = false {
		refused, lowered, ok := s.subscribe(asking)
		if !ok {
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
			s.findBacklogEnd()
		}
		if asking = refused; len(asking) > 0 && !wait.Sleep(s.alive, resubscribeEvery) {
			return
		}
	}
}
