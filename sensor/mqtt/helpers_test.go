package mqtt

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

// running is a Client under Run.
type running struct {
	*Client
	t    testing.TB
	stop func()
}

func start(t testing.TB, s Settings, o Options) *running {
	t.Helper()
	o.Plant = "mill"
	c, err := New(s, o)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	done.Go(func() { c.Run(ctx) })
	r := &running{Client: c, t: t, stop: func() { cancel(); done.Wait() }}
	t.Cleanup(r.stop)
	return r
}

// subscribed starts a client and waits for its subscriptions.
func subscribed(t testing.TB, url string, filters ...string) *running {
	t.Helper()
	r := start(t, Settings{Broker: url}, Options{Filters: filters})
	r.until("the subscription", func(s State) bool { return s.Subscribed })
	return r
}

func (r *running) until(what string, holds func(State) bool) (state State) {
	r.t.Helper()
	testbed.Eventually(r.t, what, func() bool { state = r.State(); return holds(state) })
	return state
}

// next waits for messages, and does not acknowledge them.
func (r *running) next() []Message {
	r.t.Helper()
	for {
		select {
		case <-r.Ready():
			if taken := r.Take(); len(taken) > 0 {
				return taken
			}
		case <-time.After(testbed.Patience):
			r.t.Fatal("no message came")
		}
	}
}

// take waits for at least n messages, and does not acknowledge them.
func (r *running) take(n int) (taken []Message) {
	r.t.Helper()
	for len(taken) < n {
		taken = append(taken, r.next()...)
	}
	return taken
}

// upTo acknowledges messages until one says "end", and returns those before it.
func (r *running) upTo() (taken []Message) {
	r.t.Helper()
	for {
		for _, m := range r.next() {
			if m.Ack(); string(m.Payload) == "end" {
				return taken
			}
			taken = append(taken, m)
		}
	}
}

// count publishes the numbers below n.
func count(peer *testbed.Peer, topic string, n int) {
	for i := range n {
		peer.Stream(topic, strconv.Itoa(i))
	}
	peer.Flush()
}

func wantCount(t *testing.T, messages []Message, from, to int) {
	t.Helper()
	if len(messages) != to-from {
		t.Fatalf("got %d messages, want %d", len(messages), to-from)
	}
	for i, m := range messages {
		if string(m.Payload) != strconv.Itoa(from+i) {
			t.Fatalf("message %d is %q, want %d", i, m.Payload, from+i)
		}
	}
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rewrite(t, path, content)
	return path
}

func rewrite(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
