package daemon

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/testbed"
)

func (r *rig) lookAhead() {
	r.settings.Sensor.Horizons = []time.Duration{time.Hour, 6 * time.Hour}
	r.settings.Sensor.Targets[0].Limits = []sensor.Limit{{Value: 80, Over: sensor.Month}}
}

func (r *rig) wantStoredForecasts(want []sensor.Forecast) {
	r.t.Helper()
	var got []sensor.Forecast
	must(r.t, r.admin().Forecasts.Scan(r.t.Context(), time.Time{}, store.Forever, func(f sensor.Forecast) { got = append(got, f) }))
	if len(got) != len(want) || !(got[len(got)-1].Upper > 0) {
		r.t.Fatalf("%d forecasts, want %d that end with an interval", len(got), len(want))
	}
	for i := range want {
		if fmt.Sprint(got[i]) != fmt.Sprint(want[i]) {
			r.t.Fatalf("forecast %d is\n%v, and in the backtest\n%v", i, got[i], want[i])
		}
	}
}

func TestForecastsAndOutlooksReachEveryOutputFromTheFirstStepAfterAnImport(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.lookAhead()
	db := r.withInflux()
	now := r.start().tick().Time

	var message struct {
		ValidUntil time.Time `json:"valid_until"`
		Forecasts  []status.Forecast
		Outlooks   []status.Outlook
	}
	for _, topic := range []string{"softsensor/mill/outlook/cod", "softsensor/mill/forecast/cod"} {
		r.peer.Await(topic, func(body string) bool {
			return json.Unmarshal([]byte(body), &message) == nil && message.ValidUntil.After(now)
		})
	}
	f, o := message.Forecasts[1], message.Outlooks[0]
	if !f.Time.Equal(now.Add(6*time.Hour)) || f.Horizon != "6h" || f.Upper == nil || f.Exceedance == nil || o.Name != "month_max_80" || o.Value == nil {
		t.Fatalf("MQTT has %+v and %+v", f, o)
	}
	awaitCount(t, db, fmt.Sprintf(`SELECT count(upper) FROM effluent_forecast WHERE target = 'cod' AND horizon = '6h' AND time = %d`, f.Time.UnixNano()), 1)
	awaitCount(t, db, fmt.Sprintf(`SELECT count(value) FROM effluent_outlook WHERE "limit" = 'month_max_80' AND time = %d`, o.Time.UnixNano()), 1)

	live := r.status()
	r.stop()
	stopped, err := admin.Status(t.Context(), r.settings.Admin(), "")
	must(t, err)
	for _, s := range []status.Snapshot{live, stopped} {
		if cod := s.Targets[0]; len(cod.Forecasts) != 2 || *cod.Forecasts[1].Value != *f.Value || len(cod.Outlooks) != 1 || cod.ForecastScores[1].Labs < 30 {
			t.Errorf("while running is %t, the status has %+v", s.Running, cod)
		}
	}

	r.settings.Sensor.Horizons, r.settings.Sensor.Targets[0].Limits = nil, nil
	r.start()
	for _, topic := range []string{"softsensor/mill/outlook/cod", "softsensor/mill/forecast/cod"} {
		r.peer.Await(topic, func(body string) bool { return body == "" })
	}
	if cod := r.status().Targets[0]; len(cod.Forecasts)+len(cod.Outlooks) > 0 {
		t.Errorf("the status still has %+v", cod)
	}
}

func TestAPeriodAtRiskIsKnownBeforeTheFirstStepAfterAnImport(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.settings.Sensor.Targets[0].Limits = []sensor.Limit{{Value: 10, Over: sensor.Year}}
	r.start()
	r.peer.Await("softsensor/mill/outlook/cod", func(body string) bool { return strings.Contains(body, "year_max_10") })
	r.peer.Await("softsensor/mill/alarm/period_at_risk/cod", func(body string) bool { return strings.Contains(body, `"active":true`) })
	if frames := r.status().Counters.Frames; frames > 0 {
		t.Errorf("it took %d steps", frames)
	}
}

func TestAReloadBeforeTheCommitDoesNotBringBackOlderForecasts(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.lookAhead()
	r.start().tick()
	r.stop()
	r.options.commitDelay = 2 * time.Second
	now := r.start().tick().Time
	// An import of nothing but replayed estimates has every target made anew.
	must(t, r.admin().Replayed.Replace(t.Context(), nil))
	s := r.await("the reload", func(status.Snapshot) bool { return strings.Contains(r.log.String(), "changed by a command") })
	if made := s.Targets[0].Forecasts[0].MadeAt; !made.Equal(now) {
		t.Errorf("the forecasts are those of %v, at %v", made, now)
	}
}

func TestALabReachesTheOutlookAndItsAlarmWithoutAStep(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.settings.Sensor.Targets[0].Limits = []sensor.Limit{{Value: 150, Over: sensor.Month}}
	r.start()
	stored := func(n int) (all []sensor.Outlook) {
		a := r.admin()
		testbed.Eventually(t, fmt.Sprint(n, " stored outlooks"), func() bool {
			all = nil
			must(t, a.Outlooks.Scan(t.Context(), time.Time{}, store.Forever, func(o sensor.Outlook) { all = append(all, o) }))
			return len(all) == n
		})
		return all
	}
	stored(1)
	now := r.clock.Now()
	r.sendLabs([]sensor.Lab{{Target: "cod", SampledAt: now, ReportedAt: now, Value: 50000}})
	r.peer.Flush()
	r.peer.Await("softsensor/mill/alarm/period_at_risk/cod", func(body string) bool { return strings.Contains(body, `"active":true`) })
	if o := stored(2); !(o[0].SoFar < 150 && o[1].SoFar > 150) || r.status().Counters.Frames > 0 {
		t.Errorf("got %+v, after %d steps", o, r.status().Counters.Frames)
	}
	r.tick()
	if o := stored(3); !(o[2].SoFar == o[1].SoFar) {
		t.Errorf("the step went from %+v to %+v", o[1], o[2])
	}
}
