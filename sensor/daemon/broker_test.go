package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/testbed"
)

func TestEstimatesFlowAndSilenceTurnsThemBad(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	first := r.tick()
	if first.Quality == "bad" || first.Model == "" {
		t.Fatalf("the first estimate is %+v", first)
	}
	r.clock.set(first.Time.Add(3 * day))
	bad := r.awaitEstimate("a bad estimate", func(p published) bool { return p.Quality == "bad" })
	if bad.Value != nil || !strings.Contains(bad.Reason, "missing") {
		t.Errorf("silence gives %+v", bad)
	}
	r.peer.Await("softsensor/mill/alarm/estimate_unavailable/cod", func(body string) bool { return strings.Contains(body, `"active":true`) })
	r.stop()
	r.peer.Await("softsensor/mill/status", func(body string) bool { return body == "offline" })
}

func TestRemovedTargetLeavesNothingRetainedOrRaised(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	r.start().clock.set(r.tick().Time.Add(day))
	gone := r.settings.Sensor.Targets[1].Name
	alarm := "softsensor/mill/alarm/estimate_unavailable/" + gone
	r.peer.Await(alarm, func(body string) bool { return strings.Contains(body, `"active":true`) })
	r.stop()
	r.settings.Sensor.Targets, r.settings.Payload.LabTopics = r.settings.Sensor.Targets[:1], r.settings.Payload.LabTopics[:1]
	r.start()
	for _, topic := range []string{alarm, "softsensor/mill/estimate/" + gone, "softsensor/mill/forecast/" + gone, "softsensor/mill/outlook/" + gone} {
		r.peer.Await(topic, func(body string) bool { return body == "" })
	}
	awaitCount(t, db, `SELECT count(active) FROM effluent_alarm WHERE alarm = 'estimate_unavailable' AND active = false`, 1)
}

// miss plays steps of the plant to the broker alone.
func (r *rig) miss(steps int) (last simulate.Tick) {
	for range steps {
		last = r.plant.Next()
		r.send(last.Readings, 0)
	}
	r.peer.Flush()
	r.clock.set(last.Time.Add(time.Minute))
	return last
}

func TestBacklogFillsTheMissedFrames(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	r := newRig(t, "set_tcp_nodelay true")
	db := r.withInflux()
	before := r.seed().start().tick()
	r.stop()
	const missed = 40
	last := r.miss(missed)
	r.launch()
	r.wantNumber(r.awaitEstimate("the current estimate", func(p published) bool { return p.Time.Equal(last.Time) }))
	for _, p := range r.published() {
		if p.Time.After(before.Time) && p.Time.Before(last.Time) {
			t.Errorf("the broker was given the old estimate of %v", p.Time)
		}
	}
	testbed.Eventually(t, "every estimate in InfluxDB", func() bool {
		rows := db.Query(`SELECT count(value) FROM effluent_estimate WHERE target = 'cod' AND reason !~ /missing|gap/`)
		return len(rows) == 1 && rows[0]["count"] == fmt.Sprint(missed+1)
	})
}

func TestBacklogIsAwaitedAcrossABrokenConnection(t *testing.T) {
	t.Parallel()
	r := newRig(t, "set_tcp_nodelay true")
	r.seed().start().tick()
	r.stop()
	const missed = 40
	r.miss(missed)
	conn := r.sideDoor()
	r.exec(conn, "BEGIN IMMEDIATE") // nothing is acknowledged, so the backlog cannot end
	r.launch()
	r.await("the backlog's start", func(s status.Snapshot) bool { return s.Counters.Readings > 0 })
	r.broker.Stop()
	r.awaitProblem("no connection")
	r.status() // the loop has turned since
	r.broker.Start()
	r.exec(conn, "ROLLBACK")
	r.await("the missed frames", func(s status.Snapshot) bool { return s.Counters.Frames == missed })
	r.stop()
	if all := r.stored(); numbers(all) != 2*(1+missed) {
		t.Errorf("%d of %d estimates have a number", numbers(all), len(all))
	}
}

func TestLongBacklogOfBareNumbersLeavesOnlyItsLast(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	at := r.tick().Time.Add(day)
	r.stop()
	for _, value := range []string{"900", "950", "1000"} {
		r.peer.Publish("in/flow_in", value)
	}
	r.clock.set(at.Add(-time.Minute))
	r.launch()
	r.await("the reading", func(s status.Snapshot) bool { return s.Counters.Readings > 0 })
	r.clock.set(at.Add(time.Minute))
	s := r.await("its frame", func(s status.Snapshot) bool { return s.Inputs[simulate.FlowIn].State == "fresh" })
	if got := *s.Inputs[simulate.FlowIn].Value; got != 1000 {
		t.Errorf("the frame has %v", got)
	}
	r.awaitProblem("2 readings without a time")
}

// A crash before the commit would make the estimate anew, from other readings.
func TestPublishedEstimateIsStoredWithoutLingering(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.clock = lingeringClock{r.clock}
	r.start()
	for range 3 {
		before := r.status().Counters.Frames
		testbed.Eventually(t, "a frame", func() bool {
			r.clock.set(r.clock.Now().Add(r.settings.Sensor.Step))
			return r.status().Counters.Frames > before
		})
		testbed.Eventually(t, "its estimates in the store", func() bool { return int64(len(r.stored())) == 2*r.status().Counters.Frames })
	}
}

// lingeringClock makes every wait for a time endless.
type lingeringClock struct{ *handClock }

func (lingeringClock) Until(time.Time) time.Duration { return 365 * day }

func TestReadingsOfAnOpenFrameSurviveARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clock.set(epoch.Add(time.Minute))
	for _, value := range []string{"1000", "1100"} {
		r.start().peer.Publish("in/flow_in", fmt.Sprintf(`{"time":%q,"value":%s}`, r.clock.Now().Format(time.RFC3339Nano), value))
		r.await("the reading", func(s status.Snapshot) bool { return s.Counters.Readings == 1 })
		r.stop()
	}
	r.clock.set(epoch.Add(16 * time.Minute))
	s := r.start().await("the frame", func(s status.Snapshot) bool { return s.Counters.Frames == 1 })
	if v := s.Inputs[simulate.FlowIn].Value; v == nil || *v != 1050 {
		t.Errorf("the frame has %v, want the mean of both", v)
	}
}

func TestLateReadingRepairsTheFrameAndNotTheEstimate(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	r.tick()
	tick := r.plant.Next()
	r.clock.set(tick.Time.Add(time.Minute))
	r.awaitEstimate("an estimate without readings", func(p published) bool { return p.Time.Equal(tick.Time) })
	r.stop()
	before := fmt.Sprint(r.stored())
	r.start().send(tick.Readings, 0)
	r.await("the late readings", func(s status.Snapshot) bool { return s.Counters.Late == int64(len(tick.Readings)) })
	r.stop()
	var f sensor.Frame
	err := r.admin().History().Frames(tick.Time.Add(-1), tick.Time, func(stored sensor.Frame) { f = stored.Clone() })
	must(t, err)
	if f.States[0] != sensor.Fresh || f.Values[0] != tick.Readings[0].Value {
		t.Errorf("the stored frame is %v", f)
	}
	if fmt.Sprint(r.stored()) != before {
		t.Error("an estimate was rewritten")
	}
}

func TestBrokerAbsentThenRestartedThenWithoutTheSession(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.broker.Stop()
	r.launch()
	r.awaitProblem("no connection to the broker")
	for _, comeBack := range []func(){
		r.broker.Start,
		r.broker.Restart,
		func() { r.broker.Kill(); must(t, r.broker.ForgetSessions()); r.broker.Start() },
	} {
		comeBack()
		r.reconnect()
		r.awaitSubscribed()
		r.wantNumber(r.tick())
	}
	r.awaitProblem("lost the session")
}

func TestMalformedMessagesAreCountedAcknowledgedAndLoggedSparingly(t *testing.T) {
	t.Parallel()
	r := newRig(t, "set_tcp_nodelay true").seed().start()
	const junk = 200 // ten times the broker's window
	for i := range junk {
		r.peer.Stream("in/flow_in", fmt.Sprintf(`{"value": "junk %d`, i))
	}
	r.wantNumber(r.tick())
	if s := r.awaitProblem("in/flow_in"); s.Counters.Malformed != junk {
		t.Errorf("%d are counted", s.Counters.Malformed)
	}
	if lines := strings.Count(r.log.String(), "a message was refused"); lines == 0 || lines > 15 {
		t.Errorf("%d are logged", lines)
	}
	r.stop()
	if s := r.start().status(); s.Counters.Malformed != 0 {
		t.Errorf("%d came again", s.Counters.Malformed)
	}
}

func TestRetainedMessagesAreNeitherFreshNorDoubled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clock.set(epoch.Add(day))
	r.peer.Retain("in/flow_in", "1000")
	r.peer.Retain("lab/cod", `{"sampled_at":"2026-03-01T08:00:00Z","value":450}`)
	r.start().await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })
	r.peer.Publish("lab/cod", `{"sampled_at":"2026-03-01T08:00:00Z","value":45}`)
	r.await("the correction", func(s status.Snapshot) bool { return s.Counters.Labs == 2 })
	r.stop()
	s := r.start().await("the retained lab", func(s status.Snapshot) bool { return s.Counters.Duplicates == 1 })
	if cod := s.Targets[0]; s.Counters.Readings != 0 || cod.Labs != 1 || cod.LastLab.Value != 45 {
		t.Errorf("%d readings, %d labs, the last %v", s.Counters.Readings, cod.Labs, cod.LastLab)
	}
}

func TestSecondInstanceIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	err := Run(t.Context(), r.settings, Options{})
	if !errors.Is(err, store.ErrLocked) || !strings.Contains(err.Error(), r.settings.Store.Dir) {
		t.Errorf("the second says: %v", err)
	}
	r.peer.Await("softsensor/mill/status", func(body string) bool { return body == "online" })
	elsewhere := r.settings
	elsewhere.Store.Dir = t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = Run(ctx, elsewhere, Options{rivalPatience: testbed.Patience, Ready: func(string) { cancel() }})
	if !errors.Is(err, mqtt.ErrRival) || !strings.Contains(err.Error(), `"softsensor-mill"`) {
		t.Errorf("one with a folder of its own says: %v", err)
	}
	if s := r.status(); !s.Broker.Connected || s.Counters.Reconnects != 0 {
		t.Errorf("the first was disturbed: %+v", s.Broker)
	}
}

func TestStatusLeftOnlineByAPowerCutKeepsNobodyOut(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.peer.Retain("softsensor/mill/status", "online")
	r.wantNumber(r.start().tick())
}

// With a linger before each commit, one message in flight would take 4 s apiece.
func TestBrokerWithAWindowOfOneIsKeptUpWith(t *testing.T) {
	t.Parallel()
	r := newRig(t, "max_inflight_messages 1", "set_tcp_nodelay true")
	r.options.clock = nil
	r.start()
	const sent = 100
	for i := range sent {
		r.peer.Stream("in/flow_in", fmt.Sprint(1000+i))
	}
	r.await("every reading", func(s status.Snapshot) bool { return s.Counters.Readings == sent })
}
