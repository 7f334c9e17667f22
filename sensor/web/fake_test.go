package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/alarm"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

const day = 24 * time.Hour

// fakeNow is 12:00 in Madrid, three days after its clocks went back.
var fakeNow = time.Date(2026, 10, 28, 11, 0, 0, 0, time.UTC)

// fake is a Backend with a still clock. Its estimates are the simulated plant's true effluent.
type fake struct {
	plant    sensor.Settings
	effluent []sensor.Series
	labs     []sensor.Lab
	// admin is opened when the fake is first served.
	admin *admin.Admin

	mu       sync.Mutex
	snapshot status.Snapshot
	// failure, when set, is what Status returns.
	failure error
}

func newFake(t testing.TB, history time.Duration) *fake {
	t.Helper()
	run := simulate.New(1, fakeNow.Add(-history)).Run(history)
	f := &fake{plant: simulate.Settings(), effluent: run.Effluent, labs: run.Labs}
	var err error
	f.plant.Location, err = time.LoadLocation("Europe/Madrid")
	must(t, err)
	f.snapshot = status.Snapshot{
		Plant: "mill1", Version: "1.2.3", Time: fakeNow, Running: true, Simulated: true, Started: fakeNow.Add(-day),
		StepSeconds: f.plant.Step.Seconds(), Coverage: 0.9,
		Broker:   status.Broker{URL: "tcp://127.0.0.1:1883", Connected: true},
		InfluxDB: &status.InfluxDB{URL: "http://127.0.0.1:8086", LastWrite: fakeNow.Add(-time.Minute), Backlog: 7},
		Disk:     status.Disk{StoreBytes: 12 << 20, CapBytes: 1 << 30, FreeBytes: 9 << 30},
		Counters: status.Counters{Messages: 672, Malformed: 2},
	}
	alarmed := f.plant
	alarmed.Horizons, alarmed.Targets = []time.Duration{time.Hour}, slices.Clone(f.plant.Targets)
	alarmed.Targets[0].Limits = []sensor.Limit{{Value: 60, Over: sensor.Month}}
	for _, alarm := range alarm.NewPanel(alarmed, alarm.Settings{}, nil).All() {
		f.snapshot.Alarms = append(f.snapshot.Alarms, status.Alarm{Name: string(alarm.Name), Target: alarm.Target})
	}
	for i, in := range f.plant.Inputs {
		values := run.Series[i].Values
		f.snapshot.Inputs = append(f.snapshot.Inputs, status.Input{Name: in.Name, Unit: in.Unit, Value: &values[len(values)-1], State: "fresh", AgeSeconds: new(40.0)})
	}
	for i, target := range f.plant.Targets {
		f.snapshot.Targets = append(f.snapshot.Targets, status.Target{
			Name: target.Name, Unit: target.Unit, Limit: target.Limit, Model: "m1",
			Estimate: status.EstimateOf(f.estimate(i, len(run.Effluent[i].Times)-1), fakeNow),
			Drivers:  []status.Driver{{Input: "cod_in", Effect: 6.1}, {Input: "do_basin", Effect: -2.4}},
			Members:  []status.Member{{Name: "pls", Weight: new(0.3), RMSE: new(5.0)}, {Name: "svr", Weight: new(0.7)}},
			Fits:     []sensor.FitRecord{{ID: "m1", Time: fakeNow.Add(-day), Trigger: "new labs", Outcome: sensor.Promoted, Labs: 30}},
			Score: status.ScoreOf(sensor.Score{
				Labs: 30, Model: sensor.Accuracy{RMSE: 4}, LastLab: sensor.Accuracy{RMSE: 10}, MeanRMSE: 11, Coverage: 0.87, Verdict: sensor.Skilled,
			}),
		})
	}
	return f
}

func (f *fake) estimate(target, row int) sensor.Estimate {
	value := f.effluent[target].Values[row]
	return sensor.Estimate{
		Time: time.Unix(0, f.effluent[target].Times[row]), Target: f.plant.Targets[target].Name, Value: value, Lower: 0.9 * value, Upper: 1.1 * value,
		Exceedance: 0.04, Spread: math.NaN(), Quality: sensor.Good, Model: "m1",
	}
}

// edit changes the fake while it is being served.
func (f *fake) edit(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) Status(context.Context) (status.Snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	snapshot := f.snapshot
	snapshot.Targets, snapshot.Inputs, snapshot.Alarms = slices.Clone(snapshot.Targets), slices.Clone(snapshot.Inputs), slices.Clone(snapshot.Alarms)
	for i, target := range snapshot.Targets {
		results, _ := f.admin.Results(target.Name)
		snapshot.Targets[i].SetResults(slices.Values(results))
	}
	return snapshot, f.failure
}

// store opens a real store that holds the fake's labs and estimates.
func (f *fake) store(t testing.TB) {
	t.Helper()
	var err error
	f.admin, err = admin.Open(admin.Settings{Plant: "mill1", Sensor: f.plant, Store: store.Settings{Dir: t.TempDir()}})
	must(t, err)
	t.Cleanup(func() { must(t, f.admin.Close()) })
	f.admin.Clock = func() time.Time { return fakeNow }
	journal, err := f.admin.NewJournal(false)
	must(t, err)
	frame := sensor.Frame{Values: slices.Repeat([]float64{800}, len(f.plant.Inputs)), States: make([]sensor.InputState, len(f.plant.Inputs))}
	for row, at := range f.effluent[0].Times {
		// The distant past is sparse, to keep the tests quick.
		if frame.Time = time.Unix(0, at); fakeNow.Sub(frame.Time) < 10*day || row%8 == 0 {
			journal.AddFrame(frame)
			journal.AddEstimate(f.estimate(0, row))
			journal.AddEstimate(f.estimate(1, row))
		}
	}
	journal.Seal()
	must(t, journal.Commit())
	history := admin.History{Source: "history"}
	for _, l := range f.labs {
		history.Labs = append(history.Labs, lab.Offer{Lab: l})
	}
	_, err = f.admin.Edits.Import(t.Context(), history, admin.Request{Door: sensor.ByCommand, Origin: "set-up"})
	must(t, err)
}

// resultsAt describes the cod results sampled at a time, such as "<5 censored".
func (f *fake) resultsAt(sampledAt string) string {
	results, _ := f.admin.Results("cod")
	var found []string
	for _, r := range results {
		if r.SampledAt.UTC().Format(time.RFC3339) == sampledAt {
			found = append(found, fmt.Sprintf("%s%g %s", r.Bound, r.Value, r.Status))
		}
	}
	return strings.Join(found, ", ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a served page.
type site struct {
	t    testing.TB
	url  string
	stop func()
}

func serve(t testing.TB, settings Settings, f *fake) site {
	t.Helper()
	if settings.Listen == "" {
		settings.Listen = "127.0.0.1:0"
	}
	if f.admin == nil {
		f.store(t)
	}
	server, err := Listen(settings, f.plant, f, f.admin, slog.New(slog.DiscardHandler))
	must(t, err)
	// It outlives the test's context, so that a tab closes before its page goes.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		must(t, <-done)
	})
	t.Cleanup(stop)
	return site{t, server.URL(), stop}
}

// do sends a request with headers given as "Name: value".
func (s site) do(method, path, body string, headers ...string) (code int, text string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(content)
}

// expect checks an answer's status, and that it holds some text.
func (s site) expect(wantCode int, wantText, method, path, body string, headers ...string) string {
	s.t.Helper()
	code, text := s.do(method, path, body, headers...)
	if code != wantCode || !strings.Contains(text, wantText) {
		s.t.Errorf("%s %s %.200s %v: got %d %.300q, want %d with %q", method, path, body, headers, code, text, wantCode, wantText)
	}
	return text
}

func getJSON[T any](s site, path string) (result T) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.expect(http.StatusOK, "", http.MethodGet, path, "")), &result))
	return result
}
