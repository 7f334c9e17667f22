package mqtt

import (
	"bytes"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor/payload"
	"softsensor/sensor/wait"
)

// Message is one publication from the broker.
type Message struct {
	payload.Message
	receipt *receipt
}

// Ack lets the broker forget the message. Call it for every message, malformed
// and repeated ones too, once what it holds is committed. It never blocks, and
// the acknowledgements leave in order of arrival whatever the order of calls.
func (m Message) Ack() {
	if m.receipt != nil {
		m.receipt.once.Do(func() { close(m.receipt.done) })
	}
}

// NeedsAck reports whether the broker waits for Ack; at QoS 0 it does not.
func (m Message) NeedsAck() bool { return m.receipt != nil }

// receipt is a place in a connection's line of acknowledgements.
type receipt struct {
	once sync.Once
	done chan struct{}
	send func()
}

func received(m paho.Message) payload.Message {
	body := m.Payload()
	if len(body) > payload.MaxSize {
		// Enough for the decoder to refuse it. paho's own limit would drop the
		// connection instead, and the broker would send the message for ever.
		body = bytes.Clone(body[:payload.MaxSize+1])
	}
	return payload.Message{Topic: m.Topic(), Payload: body, Arrived: time.Now(), Retained: m.Retained(), Redelivered: m.Duplicate()}
}

// The inbox takes no more once it holds this much; the broker keeps the rest.
const (
	inboxMessages = 4096
	inboxBytes    = 8 << 20
)

// inbox is the bounded queue between paho and the caller.
type inbox struct {
	mu          sync.Mutex
	messages    []Message
	bytes       int
	ready, room wait.Signal
}

func (in *inbox) offer(m Message) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.messages) >= inboxMessages || in.bytes >= inboxBytes {
		return false
	}
	in.messages = append(in.messages, m)
	in.bytes += len(m.Topic) + len(m.Payload)
	in.ready.Raise()
	return true
}

// Ready fires when Take may have something, and when Draining has turned false.
func (in *inbox) Ready() <-chan struct{} { return in.ready }

// Take returns every waiting message, oldest first, without blocking. Commit
// them together and at once: a stock broker sends only 20 until they are acknowledged.
func (in *inbox) Take() []Message {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.messages
	in.messages, in.bytes = nil, 0
	in.room.Raise()
	return taken
}
