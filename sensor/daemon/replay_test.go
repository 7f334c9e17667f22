package daemon

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/replay"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

// rows returns the history's readings, one slice for each time.
func rows(h simulate.History) (all [][]sensor.Reading) {
	for at, ns := range h.Series[0].Times {
		var row []sensor.Reading
		for input, series := range h.Series {
			row = append(row, sensor.Reading{Input: input, Time: time.Unix(0, ns).UTC(), Value: series.Values[at]})
		}
		all = append(all, row)
	}
	return all
}

func TestReplayEqualsTheBacktestAcrossRestartsAndRepeats(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	r := newRig(t, "max_inflight_messages 1000", "set_tcp_nodelay true")
	r.settings.DataClock, r.settings.Sensor.Model.Method, r.options.clock = true, sensor.Stack, nil
	r.lookAhead()
	db := r.withInflux()
	h := r.plant.Run(25 * day)
	backtest, err := replay.Run(t.Context(), r.settings.Sensor, h.Series, h.Labs, replay.Options{})
	must(t, err)
	want := slices.Collect(backtest.Estimates())
	want = want[:len(want)-len(backtest.Targets)] // the last frame stays open

	r.start()
	r.stop()
	r.sendLabs(h.Labs)
	all := rows(h)
	for i, row := range all {
		r.send(row, 0)
		if i%97 == 5 {
			r.send(all[i-3], 0)
			r.send(row, 0)
			r.sendLabs(h.Labs[:2])
		}
	}
	r.peer.Flush()
	// Each run is stopped as soon as it has begun a fit or made some frames.
	for done := false; !done; r.stop() {
		r.launch()
		r.await("progress", func(s status.Snapshot) bool {
			e := s.Targets[0].Estimate
			done = e != nil && e.Time.Equal(want[len(want)-1].Time) && s.InfluxDB.Backlog == 0
			return done || s.Counters.Frames > 200 || s.Counters.Fits > 0 && s.Counters.Frames > 50
		})
	}

	got := r.stored()
	if len(got) != len(want) || numbers(got) < len(got)/3 {
		t.Fatalf("%d estimates with %d numbers, want %d", len(got), numbers(got), len(want))
	}
	for i := range want {
		if want[i].Verdict = ""; fmt.Sprint(got[i]) != fmt.Sprint(want[i]) { // the verdict is not stored
			t.Fatalf("estimate %d is\n%v, and in the backtest\n%v", i, got[i], want[i])
		}
	}
	forecasts := slices.Collect(backtest.Forecasts())[:2*len(want)]
	r.wantStoredForecasts(forecasts)
	awaitCount(t, db, `SELECT count(quality) FROM effluent_forecast`, len(forecasts))
	if labs, err := r.admin().Labs.All(); err != nil || len(labs) != len(h.Labs) {
		t.Errorf("%d labs are stored, want %d (%v)", len(labs), len(h.Labs), err)
	}
	counts := db.Query(`SELECT count(quality) AS rows, count(value) AS numbers FROM effluent_estimate`)[0]
	if counts["rows"] != fmt.Sprint(len(want)) || counts["numbers"] != fmt.Sprint(numbers(want)) {
		t.Errorf("InfluxDB has %v, want %d rows with %d numbers", counts, len(want), numbers(want))
	}
}

func TestLabSentAheadWaitsOutTheLabDelay(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.settings.DataClock, r.options.clock = true, nil
	r.start().peer.Publish("lab/cod", `{"sampled_at":"2026-03-02T08:00:00Z","value":61}`)
	r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })
	r.stop()
	results, err := r.admin().Results("cod")
	must(t, err)
	if wait := results[0].ReportedAt.Sub(results[0].SampledAt); wait != r.settings.Sensor.Targets[0].LabDelay {
		t.Errorf("it waits %v", wait)
	}
}

func TestOneStampFromTheFutureDoesNotEndAReplay(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	r := newRig(t)
	r.settings.DataClock, r.options.clock = true, nil
	r.start()
	for i := range 4 {
		readings := r.plant.Next().Readings
		if r.send(readings, 0); i == 1 {
			r.send(readings[:1], 100*365*day)
		}
	}
	if s := r.await("three frames", func(s status.Snapshot) bool { return s.Counters.Frames >= 3 }); s.Counters.Malformed != 1 || s.Counters.Late != 0 {
		t.Errorf("the counters are %+v", s.Counters)
	}
}
