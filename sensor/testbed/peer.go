package testbed

import (
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// Peer is another client of the broker: a gateway, a lab system or a
// controller. It does not reconnect; after a broker's restart, Connect anew.
type Peer struct {
	t      testing.TB
	url    string
	client paho.Client
	unsent []paho.Token

	mu    sync.Mutex
	heard []Heard
}

// Heard is a message that a Peer received.
type Heard struct {
	Topic, Payload string
	Retained       bool
}

// Connect joins the broker with a clean session and subscribes to the filters.
func Connect(t testing.TB, url string, filters ...string) *Peer {
	t.Helper()
	p := &Peer{t: t, url: url}
	p.client = paho.NewClient(paho.NewClientOptions().AddBroker(url).SetClientID("peer-" + rand.Text()[:12]).SetAutoReconnect(false).
		SetLogger(slog.New(slog.DiscardHandler)).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.heard = append(p.heard, Heard{m.Topic(), string(m.Payload()), m.Retained()})
		}))
	p.await(p.client.Connect())
	t.Cleanup(func() { p.client.Disconnect(100) })
	for _, filter := range filters {
		p.await(p.client.Subscribe(filter, 1, nil))
	}
	return p
}

func (p *Peer) await(token paho.Token) {
	p.t.Helper()
	if !token.WaitTimeout(Patience) {
		p.t.Fatal("the broker does not answer")
	}
	must(p.t, token.Error())
}

// Publish sends at QoS 1 and waits until the broker has the message.
func (p *Peer) Publish(topic, payload string) {
	p.t.Helper()
	p.await(p.client.Publish(topic, 1, false, payload))
}

// Retain is Publish with the retain flag. It returns once new subscribers get the message.
func (p *Peer) Retain(topic, payload string) {
	p.t.Helper()
	p.await(p.client.Publish(topic, 1, true, payload))
	AwaitRetained(p.t, p.url, topic, payload)
}

// AwaitRetained subscribes again and again until the broker hands out the payload
// as retained. The embedded broker does so only some time after its acknowledgement.
func AwaitRetained(t testing.TB, url, topic, payload string) {
	t.Helper()
	p := Connect(t, url)
	defer p.client.Disconnect(100)
	Eventually(t, payload+" retained on "+topic, func() bool {
		p.await(p.client.Subscribe(topic, 0, nil))
		return slices.Contains(p.Heard(topic), Heard{topic, payload, true})
	})
}

// PublishQoS0 sends with no acknowledgement.
func (p *Peer) PublishQoS0(topic, payload string) {
	p.t.Helper()
	p.await(p.client.Publish(topic, 0, false, payload))
}

// Stream is Publish without the wait, for many messages in order. End with Flush.
func (p *Peer) Stream(topic, payload string) {
	p.t.Helper()
	if p.unsent = append(p.unsent, p.client.Publish(topic, 1, false, payload)); len(p.unsent) > 500 {
		p.await(p.unsent[0])
		p.unsent = p.unsent[1:]
	}
}

// Flush waits until the broker has everything streamed.
func (p *Peer) Flush() {
	p.t.Helper()
	for _, token := range p.unsent {
		p.await(token)
	}
	p.unsent = nil
}

// Heard returns the messages received so far on the topic, or on all topics if it is empty.
func (p *Peer) Heard(topic string) []Heard {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.heard), func(h Heard) bool { return topic != "" && h.Topic != topic })
}

// Await waits until the topic's latest payload passes the test, and returns it.
func (p *Peer) Await(topic string, passes func(payload string) bool) Heard {
	p.t.Helper()
	var heard []Heard
	Eventually(p.t, "a message on "+topic, func() bool {
		heard = p.Heard(topic)
		return len(heard) > 0 && passes(heard[len(heard)-1].Payload)
	})
	return heard[len(heard)-1]
}
