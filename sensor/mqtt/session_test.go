package mqtt

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/testbed"
)

func TestOnlyAcknowledgedMessagesAreForgotten(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t)
	first := subscribed(t, broker.URL, "in")
	peer := testbed.Connect(t, broker.URL)
	count(peer, "in", 10)
	taken := first.take(10)
	// Out of order, twice over, and with a gap at 4 that must hold back the 7.
	for _, i := range []int{7, 3, 2, 2, 1, 0} {
		taken[i].Ack()
	}
	first.stop()

	peer.Publish("in", "end")
	again := subscribed(t, broker.URL, "in").upTo()
	wantCount(t, again, 4, 10)
	if !again[0].Redelivered || taken[4].Redelivered {
		t.Error("only the second copy should be marked as redelivered")
	}
}

func TestBacklogComesInOrderAndDrainingEndsWithItsLastAck(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t)
	subscribed(t, broker.URL, "in").stop()
	const n = 3000
	count(testbed.Connect(t, broker.URL), "in", n)

	c := start(t, Settings{Broker: broker.URL}, Options{Filters: []string{"in"}})
	var got []Message
	for len(got) < n {
		for _, m := range c.next() {
			if !c.Draining() {
				t.Fatalf("not draining at message %d", len(got))
			}
			if got = append(got, m); len(got) < n {
				m.Ack()
			}
		}
	}
	wantCount(t, got, 0, n)
	time.Sleep(2 * markerEvery) // long enough for both ways of finding the end
	if !c.Draining() {
		t.Fatal("draining ended before the last message was acknowledged")
	}
	got[n-1].Ack()
	c.until("the backlog's end", func(s State) bool { return s.Connected && !s.Draining })
}

func TestDrainingEndsThoughTheMarkerIsLost(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		config        []string
		least, latest int
	}{
		"a full queue drops it":      {[]string{"max_queued_messages 100"}, 100, 120},
		"an access rule swallows it": {[]string{"acl_file " + file(t, "topic readwrite in\n")}, 500, 500},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := testbed.StartBroker(t, tc.config...)
			subscribed(t, broker.URL, "in").stop()
			count(testbed.Connect(t, broker.URL), "in", 500)
			c := subscribed(t, broker.URL, "in")
			var got []Message
			c.until("the backlog's end", func(s State) bool {
				if !s.Draining {
					return true
				}
				for _, m := range c.Take() {
					got = append(got, m)
					m.Ack()
				}
				return false
			})
			if len(got) < tc.least || len(got) > tc.latest {
				t.Fatalf("draining ended after %d messages, want %d to %d", len(got), tc.least, tc.latest)
			}
			wantCount(t, got, 0, len(got))
		})
	}
}

func TestAcksOfAnOldConnectionDoNoHarm(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t)
	c := subscribed(t, broker.URL, "in")
	count(testbed.Connect(t, broker.URL), "in", 5)
	old := c.take(5)
	broker.Restart()
	copies := c.take(5)
	for _, m := range old {
		m.Ack()
	}
	wantCount(t, copies, 0, 5)
	if state := c.State(); state.SessionsLost != 0 || state.Connections != 2 {
		t.Errorf("after a clean restart: %+v", state)
	}
	c.stop()
	testbed.Connect(t, broker.URL).Publish("in", "end")
	wantCount(t, subscribed(t, broker.URL, "in").upTo(), 0, 5)
}

func TestAbsentBrokerAndLostSession(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	broker.Kill()
	c := start(t, Settings{Broker: broker.URL}, Options{Filters: []string{"in"}})
	c.until("the cause", func(s State) bool { return !s.Connected && strings.Contains(s.Error, "connection refused") })
	broker.Start()
	if state := c.until("a connection", func(s State) bool { return s.Subscribed }); state.SessionsLost != 0 || state.Draining {
		t.Errorf("a first connection has no session to lose: %+v", state)
	}

	broker.Kill()
	c.until("the outage", func(s State) bool { return !s.Connected && s.Error != "" })
	broker.Start()
	state := c.until("the loss", func(s State) bool { return s.SessionsLost == 1 })
	if warnings := state.Warnings(time.Now()); len(warnings) != 1 || !strings.Contains(warnings[0], "lost the session") {
		t.Errorf("warnings: %q", warnings)
	}
	if warnings := state.Warnings(time.Now().Add(48 * time.Hour)); len(warnings) != 0 {
		t.Errorf("warnings two days on: %q", warnings)
	}
	testbed.Connect(t, broker.URL).Retain("in", "end")
	c.upTo() // it has subscribed again
}

func TestDroppedFiltersLeaveTheSession(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	subscribed(t, broker.URL, "kept", "dropped").stop()
	c := start(t, Settings{Broker: broker.URL}, Options{Filters: []string{"kept"}, Former: []string{"kept", "dropped"}})
	c.until("the subscription", func(s State) bool { return s.Subscribed })
	peer := testbed.Connect(t, broker.URL)
	peer.Publish("dropped", "1")
	peer.Publish("kept", "end")
	wantCount(t, c.upTo(), 0, 0)
}

func TestOverlappingFiltersAndOwnTopicsGiveNothingTwice(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t)
	c := subscribed(t, broker.URL, "#", "in/+")
	peer := testbed.Connect(t, broker.URL, "softsensor/mill/status")
	peer.Await("softsensor/mill/status", func(status string) bool { return status == "online" })
	count(peer, "in/a", 3)
	peer.Publish("in/a", "end")
	wantCount(t, c.upTo(), 0, 3)
}

func TestRetainedAndQoS0MessagesAreMarked(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	peer := testbed.Connect(t, broker.URL)
	peer.Retain("in", "old")
	c := subscribed(t, broker.URL, "in")
	peer.PublishQoS0("in", "new")
	got := c.take(2)
	if !got[0].Retained || got[1].Retained || !got[0].NeedsAck() || got[1].NeedsAck() {
		t.Errorf("got %+v", got)
	}
	if warnings := c.State().Warnings(time.Now()); len(warnings) != 1 || !strings.Contains(warnings[0], `"in" is published at QoS 0`) {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestDowngradedSubscriptionIsReported(t *testing.T) {
	t.Parallel()
	state := subscribed(t, testbed.StartBroker(t, "max_qos 0").URL, "in").State()
	if !slices.Equal(state.Downgraded, []string{"in"}) {
		t.Errorf("%+v", state)
	}
}

// Mosquitto's access rules grant what they deny, but the embedded broker says
// no to a filter that it cannot express.
func TestRefusedSubscriptionIsReportedAndTheRestWorks(t *testing.T) {
	t.Parallel()
	url := testbed.StartEmbeddedBroker(t)
	c := subscribed(t, url, "in", "with space")
	if state := c.State(); !slices.Equal(state.Refused, []string{"with space"}) || len(state.Warnings(time.Now())) != 1 {
		t.Errorf("%+v", state)
	}
	testbed.Connect(t, url).Publish("in", "end")
	c.upTo()
}

func TestRivalWithTheSameIDIsNamed(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	var log bytes.Buffer
	c := start(t, Settings{Broker: broker.URL}, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	start(t, Settings{Broker: broker.URL}, Options{})
	state := c.until("flapping", func(s State) bool { return s.Flapping })
	c.stop()
	warning := state.Warnings(time.Now())[0]
	if !strings.Contains(warning, `"softsensor-mill"`) || strings.Count(log.String(), strconv.Quote(warning)) != 1 {
		t.Errorf("the warning is %q, and the log:\n%s", warning, &log)
	}
}

func TestRivalCheckEndsAtOnceWhenNobodyIsOnline(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	for _, prepare := range []func(){func() {}, func() { subscribed(t, broker.URL, "in").stop() }, broker.Kill} {
		prepare()
		if err := CheckRival(ctx, Settings{Broker: broker.URL}, "mill"); err != nil || ctx.Err() != nil {
			t.Fatal(err, ctx.Err())
		}
	}
}

func TestOversizedMessageIsCutAndDoesNotBlockTheRest(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t)
	c := subscribed(t, broker.URL, "in")
	peer := testbed.Connect(t, broker.URL)
	peer.Publish("in", strings.Repeat("9", 2*payload.MaxSize))
	peer.Publish("in", "end")
	if got := c.upTo(); len(got) != 1 || len(got[0].Payload) != payload.MaxSize+1 || c.State().Connections != 1 {
		t.Errorf("got %d messages over %d connections", len(got), c.State().Connections)
	}
}

func TestQueueIsBoundedAndStopsWhileFull(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	broker := testbed.StartBroker(t, "max_inflight_messages 0")
	c := subscribed(t, broker.URL, "in")
	peer := testbed.Connect(t, broker.URL)
	const n = inboxMessages + 500
	count(peer, "in", n)
	testbed.Eventually(t, "a full queue", func() bool {
		c.inbox.mu.Lock()
		defer c.inbox.mu.Unlock()
		return len(c.messages) >= inboxMessages
	})
	c.PublishAlarm(sensor.Alarm{Name: sensor.ExportStalled}) // its reply waits behind the messages
	c.stop()
	testbed.Connect(t, broker.URL, statusTopic).Await(statusTopic, is("offline"))
	wantCount(t, c.Take(), 0, inboxMessages)
	peer.Publish("in", "end")
	wantCount(t, start(t, Settings{Broker: broker.URL}, Options{Filters: []string{"in"}}).upTo(), 0, n)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkIntake drains a backlog, with a pause for each batch that stands for a slow commit.
func BenchmarkIntake(b *testing.B) {
	for _, window := range []int{20, 1000} {
		b.Run(fmt.Sprint("window=", window), func(b *testing.B) {
			broker := testbed.StartBroker(b, fmt.Sprint("max_inflight_messages ", window), "set_tcp_nodelay "+fmt.Sprint(window > 20))
			subscribed(b, broker.URL, "in").stop()
			count(testbed.Connect(b, broker.URL), "in", b.N)
			b.ResetTimer()
			before := cpuTime()
			c := start(b, Settings{Broker: broker.URL}, Options{Filters: []string{"in"}})
			for got := 0; got < b.N; {
				batch := c.next()
				time.Sleep(10 * time.Millisecond)
				for _, m := range batch {
					m.Ack()
				}
				got += len(batch)
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
			b.ReportMetric(float64(cpuTime()-before)/float64(b.N), "cpu-ns/message")
		})
	}
}
