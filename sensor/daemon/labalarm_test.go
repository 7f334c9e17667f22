package daemon

import (
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

func TestHeldLabsRaiseTheAlarmAtOnceAndWithdrawGood(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	sampled := r.tick().Time
	for i, c := range []struct {
		value float64
		want  string
	}{{400, "at 400 mg/L"}, {1700, "at 1700 mg/L"}} {
		r.sendLabs([]sensor.Lab{{Target: "cod", SampledAt: sampled.Add(time.Duration(i-1) * time.Second), ReportedAt: sampled.Add(time.Minute), Value: c.value}})
		r.peer.Flush()
		r.peer.Await("softsensor/mill/alarm/lab_exceeded/cod", func(payload string) bool { return strings.Contains(payload, c.want) })
		testbed.Eventually(t, "a log line", func() bool { return strings.Contains(r.log.String(), c.want) })
	}
	if p := r.tick(); p.Quality != "uncertain" || !strings.Contains(p.Reason, "held for review") {
		t.Errorf("got %+v", p)
	}
}

func TestALabInputThatComesHoursLateReachesTheNextFrame(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	mlss := len(r.settings.Sensor.Inputs)
	r.settings.Sensor.Inputs = append(r.settings.Sensor.Inputs, sensor.Input{Name: "mlss", LabDelay: 6 * time.Hour})
	r.settings.Payload.Sources = settingsFor(t, r.settings.Sensor).Payload.Sources
	r.start().send([]sensor.Reading{{Input: mlss, Time: epoch.Add(-6 * time.Hour), Value: 3200}}, 0)
	r.peer.Flush()
	r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })
	r.plant.Next()
	tick := r.plant.Next()
	r.clock.set(tick.Time)
	r.send(tick.Readings, 0)
	r.peer.Flush()
	r.await("the readings", func(s status.Snapshot) bool { return s.Counters.Readings >= int64(mlss) })
	r.clock.set(tick.Time.Add(time.Minute))
	s := r.await("the frame", func(s status.Snapshot) bool { return s.Inputs[mlss].Value != nil })
	if *s.Inputs[mlss].Value != 3200 || s.Counters.Late != 0 {
		t.Errorf("got %+v, with %+v", s.Inputs[mlss], s.Counters)
	}
}

func TestARestartMakesNoLabOfTheResultThatATagHolds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for i := range 2 {
		at := epoch.Add(time.Duration(i) * 10 * time.Minute)
		r.clock.set(at)
		r.start().peer.Publish("lab/cod", `{"value": 55, "timestamp": "`+at.Format(time.RFC3339)+`"}`)
		r.await("the message", func(s status.Snapshot) bool { return s.Counters.Labs+s.Counters.Duplicates > 0 })
		r.stop()
	}
	if labs, err := r.admin().Labs.All(); err != nil || len(labs) != 1 {
		t.Errorf("got %+v, %v", labs, err)
	}
}
