package mqtt

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/testbed"
)

const (
	statusTopic   = "softsensor/mill/status"
	estimateTopic = "softsensor/mill/estimate/cod"
)

var six = time.Date(2027, 1, 2, 7, 0, 0, 0, time.FixedZone("", 3600))

func is(want string) func(string) bool { return func(got string) bool { return got == want } }

func TestRetainedOutputs(t *testing.T) {
	t.Parallel()
	for name, url := range map[string]func(testing.TB) string{
		"mosquitto": func(t testing.TB) string { testbed.NeedMosquitto(t); return testbed.StartBroker(t).URL },
		"embedded":  testbed.StartEmbeddedBroker,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, nan := url(t), math.NaN()
			c := subscribed(t, url, "in")
			c.PublishEstimate(sensor.Estimate{Time: six, Target: "cod", Value: 61.5, Lower: 0, Upper: 70, Exceedance: 0.02, Quality: sensor.Good, Verdict: sensor.NoSkill, Model: "m1"}, six.Add(time.Hour))
			c.PublishEstimate(sensor.Estimate{Time: six, Target: "ss", Value: nan, Lower: nan, Upper: math.Inf(1), Exceedance: nan, Quality: sensor.Bad, Reasons: sensor.RecordedReasons("no model")}, six)
			c.PublishAlarm(sensor.Alarm{Name: sensor.LabOverdue, Target: "cod", Active: true, Since: six, Message: "late", Pending: six})
			c.PublishAlarm(sensor.Alarm{Name: sensor.ExportStalled})
			for topic, want := range map[string]string{
				"status":                "online",
				"estimate/cod":          `{"time":"2027-01-02T06:00:00Z","value":61.5,"lower":0,"upper":70,"exceedance":0.02,"quality":"good","reason":"","verdict":"no skill","model":"m1","valid_until":"2027-01-02T07:00:00Z"}`,
				"estimate/ss":           `{"time":"2027-01-02T06:00:00Z","quality":"bad","reason":"no model","model":"","valid_until":"2027-01-02T06:00:00Z"}`,
				"alarm/lab_overdue/cod": `{"name":"lab_overdue","target":"cod","active":true,"since":"2027-01-02T06:00:00Z","message":"late"}`,
				"alarm/export_stalled":  `{"name":"export_stalled","active":false}`,
			} {
				testbed.AwaitRetained(t, url, "softsensor/mill/"+topic, want)
			}
			c.stop() // only now, since a stop gives a slow broker little time
			testbed.AwaitRetained(t, url, statusTopic, "offline")
		})
	}
}

func TestOnlyTheNewestEstimateFollowsAnOutage(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	c, err := New(Settings{Broker: broker.URL}, Options{Plant: "mill"})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 100 {
		c.PublishEstimate(sensor.Estimate{Time: six, Target: "cod", Value: float64(i)}, six)
	}
	c.Send(payload.Command{Topic: "command", Payload: []byte("once")})
	peer := testbed.Connect(t, broker.URL, "#")
	go c.Run(t.Context())
	for _, commands := range []int{1, 0} {
		peer.Await(statusTopic, is("online"))
		peer.Await(estimateTopic, func(string) bool { return true }) // retained ones come in any order
		if got := peer.Heard(estimateTopic); len(got) != 1 || !strings.Contains(got[0].Payload, `"value":99,`) {
			t.Errorf("estimates: %+v", got)
		}
		if got := peer.Heard("command"); len(got) != commands {
			t.Errorf("commands: %+v", got)
		}
		broker.Kill() // it forgets what was retained
		broker.Start()
		peer = testbed.Connect(t, broker.URL, "#")
	}
}

func TestWhatStandsIsSentAgainOnlyOnANewConnection(t *testing.T) {
	t.Parallel()
	c, err := New(Settings{Broker: "tcp://127.0.0.1:1"}, Options{Plant: "mill"})
	if err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		value         float64
		newConnection bool
		sent          int
	}{{1, false, 1}, {1, false, 0}, {1, true, 1}, {2, false, 1}} {
		c.PublishOutlooks([]sensor.Outlook{{Time: six, Target: "cod", Value: step.value}}, six)
		if got := len(c.take(step.newConnection)); got != step.sent {
			t.Errorf("step %d sent %d messages, want %d", i, got, step.sent)
		}
	}
}

func TestWillSaysOfflineWhenTheConnectionBreaks(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t, "max_packet_size 2000")
	peer := testbed.Connect(t, broker.URL, statusTopic)
	c := subscribed(t, broker.URL, "in")
	peer.Await(statusTopic, is("online"))
	c.Send(payload.Command{Topic: "big", Payload: make([]byte, 3000)}) // the broker hangs up
	testbed.Eventually(t, "three statuses", func() bool { return len(peer.Heard(statusTopic)) == 3 })
	if got := peer.Heard(statusTopic); got[1].Payload != "offline" || got[2].Payload != "online" {
		t.Errorf("got %+v", got)
	}
}

func TestListenLeavesTheDaemonAlone(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	daemon := subscribed(t, broker.URL, "in")
	testbed.Connect(t, broker.URL).Retain("in", "end")
	settings := Settings{Broker: broker.URL, ClientID: daemon.State().ClientID}
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	var heard payload.Message
	if err := Listen(ctx, settings, []string{"in"}, func(m payload.Message) { heard = m; cancel() }); err != nil || string(heard.Payload) != "end" {
		t.Fatalf("heard %+v, error %v", heard, err)
	}
	daemon.upTo()
	if state := daemon.State(); !state.Connected || state.Connections != 1 {
		t.Errorf("the daemon was disturbed: %+v", state)
	}

	err := Listen(t.Context(), settings, []string{"in"}, func(payload.Message) { broker.Kill() })
	if err == nil || !strings.Contains(err.Error(), "connection was lost") {
		t.Errorf("when the broker goes: %v", err)
	}
	if err = Listen(t.Context(), settings, []string{"in"}, nil); err == nil || !strings.Contains(err.Error(), broker.URL) {
		t.Errorf("with no broker: %v", err)
	}
}
