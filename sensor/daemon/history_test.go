package daemon

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/plant"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

func TestImportOfCorrectedReadingsBringsOneRefit(t *testing.T) {
	t.Parallel()
	for _, dataClock := range []bool{false, true} {
		r := newRig(t)
		r.settings.DataClock = dataClock
		r.importMonth()
		before := r.start().status()
		h := simulate.New(1, epoch).Run(30 * day)
		for i := range h.Series[simulate.FlowIn].Values {
			h.Series[simulate.FlowIn].Values[i] *= 1.05
		}
		_, err := r.admin().Edits.Import(t.Context(), admin.History{Series: h.Series}, admin.Request{Replace: true})
		must(t, err)
		after := r.await("both refits", func(s status.Snapshot) bool {
			return !slices.ContainsFunc(s.Targets, func(t status.Target) bool { return t.Fits[0].Trigger != "the stored readings changed" })
		})
		if after.Targets[0].Model == before.Targets[0].Model {
			t.Errorf("two models have the id %s", after.Targets[0].Model)
		}
		r.stop()
		if s := r.start().status(); s.Counters.Fits > 0 || s.Targets[0].Fitting {
			t.Error("the restart has brought another fit")
		}
	}
}

func TestLateReadingsRescueALab(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.tick()
	var missed simulate.Tick
	for range 20 {
		missed = r.plant.Next()
	}
	r.clock.set(missed.Time.Add(time.Hour))
	r.awaitEstimate("the silence", func(p published) bool { return p.Time.After(missed.Time) })
	r.sendLabs([]sensor.Lab{{Target: "cod", SampledAt: missed.Time, ReportedAt: missed.Time.Add(time.Minute), Value: 61}})
	r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })
	awaitReason := func(words string) {
		r.awaitEstimate(words, func(p published) bool {
			r.clock.set(p.Time.Add(r.settings.Sensor.Step + time.Minute))
			return strings.Contains(p.Reason, words)
		})
	}
	awaitReason("1 cannot be used")
	r.send(missed.Readings, 0)
	awaitReason("needs 7 more")
}

func TestLateChangeStandsInTheFramesSince(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.settings.Sensor.Inputs[0].ByException = true
	step, frames := r.settings.Sensor.Step, int64(0)
	play := func(readings ...sensor.Reading) {
		frames++
		at := epoch.Add(time.Duration(frames) * step)
		r.clock.set(at)
		taken := r.status().Counters.Readings + int64(len(readings)) + 1
		r.send(append(readings, sensor.Reading{Input: 1, Time: at, Value: float64(frames)}), 0)
		r.await("the readings", func(s status.Snapshot) bool { return s.Counters.Readings == taken })
		r.clock.set(at.Add(time.Minute))
		r.awaitEstimate("their frame", func(p published) bool { return p.Time.Equal(at) })
	}
	r.start()
	play(sensor.Reading{Time: epoch.Add(10 * time.Minute), Value: 1000})
	play()
	play()
	r.send([]sensor.Reading{{Time: epoch.Add(step), Value: 3000}}, 0)
	r.await("the late change", func(s status.Snapshot) bool { return s.Counters.Late == 1 })
	r.stop()
	r.start()
	play()
	r.stop()
	var got []float64
	must(t, r.admin().Frames.Visit(epoch, store.Forever, func(f sensor.Frame) { got = append(got, f.Values[0]) }))
	if !slices.Equal(got, []float64{1000, 3000, 3000, 3000}) {
		t.Errorf("the frames have %v", got)
	}
}

func TestFlushOfBareNumbersLeavesOnlyItsLast(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	at := r.tick().Time
	frame := func(steps int, restart bool, values ...string) float64 {
		at = at.Add(time.Duration(steps) * r.settings.Sensor.Step)
		r.clock.set(at.Add(-time.Minute))
		taken := r.status().Counters.Readings + int64(len(values))
		for _, value := range values {
			r.peer.Publish("in/flow_in", value)
		}
		if r.await("the readings", func(s status.Snapshot) bool { return s.Counters.Readings == taken }); restart {
			r.stop()
			r.start()
		}
		r.clock.set(at.Add(time.Minute))
		r.awaitEstimate("their frame", func(p published) bool { return p.Time.Equal(at) })
		return *r.status().Inputs[simulate.FlowIn].Value
	}
	got := []float64{frame(10, false, "900", "950", "1000"), frame(1, false, "900", "1000"), frame(10, true, "900", "950", "1000")}
	if !slices.Equal(got, []float64{1000, 950, 1000}) {
		t.Errorf("after a silence, an ordinary step, and a silence with a restart, the frames have %v", got)
	}
}

func TestPausedDaemonWaitsForItsBacklog(t *testing.T) {
	t.Parallel()
	r := newRig(t, "set_tcp_nodelay true").seed()
	paused, resume := make(chan struct{}), make(chan struct{})
	pause := sync.OnceFunc(func() { close(paused); <-resume })
	r.options.Stepped = func(plant.Output) { pause() }
	r.start()
	tick := r.plant.Next()
	r.clock.set(tick.Time)
	r.send(tick.Readings, 0)
	r.await("the readings", func(s status.Snapshot) bool { return s.Counters.Readings == int64(len(tick.Readings)) })
	r.clock.set(tick.Time.Add(time.Minute))
	<-paused
	const missed = 20
	last := r.miss(missed)
	r.clock.real.Store(true)
	close(resume)
	r.awaitEstimate("the current estimate", func(p published) bool { return p.Time.Equal(last.Time) })
	r.stop()
	if all := r.stored(); numbers(all) != 2*(1+missed) {
		t.Errorf("%d of %d estimates have a number", numbers(all), len(all))
	}
}

func TestStatusIsTrueAfterAnOldImport(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.clock.set(r.clock.Now().Add(10 * day))
	for _, in := range r.start().status().Inputs {
		if in.State != "missing" || in.Value != nil || in.AgeSeconds == nil || !(*in.AgeSeconds > (10 * day).Seconds()) {
			t.Errorf("ten days after its last reading: %+v", in)
		}
	}
	r.peer.Publish("in/flow_in", "1000")
	r.await("an arriving input", func(s status.Snapshot) bool { return s.Inputs[simulate.FlowIn].State == status.Arriving })
}

func TestStatusIsTheSameAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withInflux()
	r.seed().start().tick()
	r.await("both models", func(s status.Snapshot) bool { return s.Counters.Exported > 0 && !s.Targets[1].Fitting })
	r.tick()
	before := r.awaitExported()
	r.stop()
	after := r.start().status()
	if len(before.Targets[0].Drivers) == 0 || !slices.EqualFunc(after.Targets[0].Drivers, before.Targets[0].Drivers, func(a, b status.Driver) bool {
		return a.Input == b.Input && math.Abs(a.Effect-b.Effect) < 1e-6
	}) {
		t.Errorf("the drivers are %v, and were %v", after.Targets[0].Drivers, before.Targets[0].Drivers)
	}
	if age := after.Inputs[0].AgeSeconds; age == nil || !(math.Abs(*age-*before.Inputs[0].AgeSeconds) < 1) {
		t.Errorf("the input is %+v", after.Inputs[0])
	}
	if after.InfluxDB.LastWrite.Before(before.InfluxDB.LastWrite) || after.InfluxDB.LastWrite.IsZero() {
		t.Errorf("InfluxDB's last write is %v", after.InfluxDB.LastWrite)
	}
}

func TestReplayedEstimatesScoreButAreNeverPublished(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h, a := r.month(), r.admin()
	imported, err := a.Edits.Import(t.Context(), admin.History{Series: h.Series, Labs: lab.Offers(h.Labs...)}, admin.Request{})
	must(t, err)
	r.start()
	done, err := a.Edits.Replay(t.Context(), imported, nil)
	must(t, err)
	s := r.await("a score", func(s status.Snapshot) bool { return s.Targets[0].Score.Labs > 50 })
	if target := s.Targets[0]; target.Estimate != nil || len(r.published()) > 0 || !strings.Contains(target.Score.Summary, "replayed") {
		t.Errorf("the estimate is %+v, and the score %+v", target.Estimate, target.Score)
	}
	first := r.tick().Time
	r.stop()
	trend, err := a.Past.Trend("cod", time.Time{}, store.Forever, 100)
	must(t, err)
	if want := [][2]float64{{status.Seconds(done.From), status.Seconds(done.To)}}; !slices.Equal(trend.Replayed, want) || trend.Estimates < 2000 || !done.To.Before(first) {
		t.Errorf("of %d estimates, %v are marked, want %v", trend.Estimates, trend.Replayed, want)
	}
	if n := len(r.stored()); n != 2 {
		t.Errorf("%d estimates count as published", n)
	}
}
