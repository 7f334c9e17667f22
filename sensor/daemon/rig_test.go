package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/payload"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/testbed"
)

const day = 24 * time.Hour

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// handClock stands still until it is set, but for a microsecond each time it is read.
type handClock struct {
	ns atomic.Int64
	// real makes what it is set by count as time that has really passed.
	real atomic.Bool
}

func (c *handClock) Now() time.Time  { return time.Unix(0, c.ns.Add(1000)).UTC() }
func (c *handClock) set(t time.Time) { c.ns.Store(t.UnixNano()) }

func (c *handClock) Until(t time.Time) time.Duration {
	if c.real.Load() {
		return t.Sub(c.Now())
	}
	return 5 * time.Millisecond
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// rig is a daemon on the simulated plant, with a real broker.
type rig struct {
	t        testing.TB
	settings Settings
	options  Options
	clock    *handClock
	plant    *simulate.Plant
	broker   *testbed.Broker
	peer     *testbed.Peer
	log      logBuffer
	url      string
	stop     func()
}

func settingsFor(t testing.TB, plant sensor.Settings) Settings {
	s := Settings{Plant: "mill", Sensor: plant, Store: store.Settings{Dir: t.TempDir()}}
	for _, in := range plant.Inputs {
		s.Payload.Sources = append(s.Payload.Sources, payload.Source{Topic: "in/" + in.Name})
	}
	for _, target := range plant.Targets {
		s.Payload.LabTopics = append(s.Payload.LabTopics, "lab/"+target.Name)
	}
	return s
}

func newRig(t testing.TB, brokerConfig ...string) *rig {
	plant := simulate.Settings()
	plant.Lateness, plant.Model.Method = 30*time.Second, sensor.PLS
	r := &rig{t: t, settings: settingsFor(t, plant), clock: &handClock{}, plant: simulate.New(1, epoch), stop: func() {}}
	r.broker = testbed.StartBroker(t, brokerConfig...)
	r.settings.MQTT.Broker = r.broker.URL
	r.options = Options{clock: r.clock, Log: slog.New(slog.NewTextHandler(&r.log, nil))}
	r.clock.set(epoch)
	r.reconnect()
	t.Cleanup(func() {
		if r.stop(); t.Failed() {
			t.Log(r.log.String())
		}
	})
	return r
}

func (r *rig) reconnect() { r.peer = testbed.Connect(r.t, r.broker.URL, "softsensor/#") }

func (r *rig) withInflux() *testbed.Influx {
	db := testbed.StartInflux(r.t)
	r.t.Cleanup(func() { r.stop() })
	r.settings.InfluxDB = &influx.Settings{URL: db.URL, Bucket: db.Database}
	return db
}

func (r *rig) admin() *admin.Admin {
	a, err := admin.Open(r.settings.Admin())
	must(r.t, err)
	a.Clock = r.clock.Now
	r.t.Cleanup(func() { _ = a.Close() })
	return a
}

// seeded holds the files that importMonth leaves in a new state folder.
var seeded struct {
	sync.Once
	files fstest.MapFS
}

// seed is importMonth for a new rig, done once for all tests.
func (r *rig) seed() *rig {
	seeded.Do(func() {
		first := &rig{t: r.t, settings: r.settings, clock: &handClock{}, plant: simulate.New(1, epoch)}
		first.settings.Store.Dir = r.t.TempDir()
		first.importMonth()
		seeded.files = fstest.MapFS{}
		for _, name := range []string{"softsensor.db", "automatic-backup.db"} {
			data, err := os.ReadFile(filepath.Join(first.settings.Store.Dir, name))
			must(r.t, err)
			seeded.files[name] = &fstest.MapFile{Data: data}
		}
	})
	r.month()
	must(r.t, os.CopyFS(r.settings.Store.Dir, seeded.files))
	return r
}

func (r *rig) month() simulate.History {
	h := r.plant.Run(30 * day)
	r.clock.set(time.Unix(0, slices.Max(h.Series[0].Times)).Add(time.Minute))
	return h
}

// importMonth imports the plant's next month, and fits every target.
func (r *rig) importMonth() {
	h, a := r.month(), r.admin()
	_, err := a.Edits.Import(r.t.Context(), admin.History{Series: h.Series, Labs: lab.Offers(h.Labs...), Source: "simulation"}, admin.Request{})
	must(r.t, err)
	for _, target := range r.settings.Sensor.Targets {
		_, err := a.Fits.Make(r.t.Context(), target, "test")
		must(r.t, err)
	}
	must(r.t, a.Close())
}

// launch runs the daemon until r.stop.
func (r *rig) launch() {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan string, 1), make(chan error, 1)
	options := r.options
	options.Ready = func(url string) { ready <- url }
	go func() { done <- Run(ctx, r.settings, options) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			r.t.Errorf("the daemon ended with: %v", err)
		}
	})
	select {
	case r.url = <-ready:
	case err := <-done:
		done <- nil
		r.t.Fatalf("the daemon did not start: %v", err)
	}
}

// start is launch, and a wait until the daemon hears the broker.
func (r *rig) start() *rig {
	r.launch()
	r.awaitSubscribed()
	return r
}

// awaitSubscribed sends empty messages, which mean nothing, until one arrives.
func (r *rig) awaitSubscribed() {
	before := r.status().Counters.Messages
	testbed.Eventually(r.t, "the subscription", func() bool {
		r.peer.Publish(r.settings.Payload.LabTopics[0], "")
		s := r.status()
		return s.Broker.Connected && s.Counters.Messages > before
	})
}

func (r *rig) status() (s status.Snapshot) {
	r.t.Helper()
	testbed.Eventually(r.t, "the daemon's status", func() bool {
		var err error
		s, err = admin.AskDaemon(r.t.Context(), r.settings.Store.Dir)
		return err == nil
	})
	return s
}

func (r *rig) await(what string, holds func(status.Snapshot) bool) (s status.Snapshot) {
	r.t.Helper()
	testbed.Eventually(r.t, what, func() bool { s = r.status(); return holds(s) })
	return s
}

func (r *rig) awaitProblem(words string) status.Snapshot {
	r.t.Helper()
	return r.await("a problem that says "+words, func(s status.Snapshot) bool { return hasProblem(s, words) })
}

func hasProblem(s status.Snapshot, words string) bool {
	return strings.Contains(strings.Join(s.Problems, "\n"), words)
}

// send streams readings, stamped by a gateway whose clock is off by skew.
func (r *rig) send(readings []sensor.Reading, skew time.Duration) {
	for _, x := range readings {
		r.peer.Stream(r.settings.Payload.Sources[x.Input].Topic, fmt.Sprintf(`{"time":%q,"value":%v}`, x.Time.Add(skew).Format(time.RFC3339Nano), x.Value))
	}
}

func (r *rig) sendLabs(labs []sensor.Lab) {
	for _, l := range labs {
		r.peer.Stream("lab/"+l.Target, fmt.Sprintf(`{"sampled_at":%q,"reported_at":%q,"value":%v}`,
			l.SampledAt.Format(time.RFC3339Nano), l.ReportedAt.Format(time.RFC3339Nano), l.Value))
	}
}

// tick plays one step of the plant, and returns the first target's estimate as the broker has it.
func (r *rig) tick() published { r.t.Helper(); return r.skewedTick(0) }

func (r *rig) skewedTick(skew time.Duration) published {
	r.t.Helper()
	tick := r.plant.Next()
	r.clock.set(tick.Time)
	r.send(tick.Readings, skew)
	r.peer.Flush()
	r.await("the readings", func(s status.Snapshot) bool {
		return !slices.ContainsFunc(s.Inputs, func(in status.Input) bool {
			return skew == 0 && (in.AgeSeconds == nil || *in.AgeSeconds > 60) || skew != 0 && in.Note == "" && in.State != "fresh"
		})
	})
	r.clock.set(tick.Time.Add(time.Minute))
	return r.awaitEstimate("the estimate of "+tick.Time.String(), func(p published) bool { return p.Time.Equal(tick.Time) })
}

// published is an estimate as a subscriber reads it.
type published struct {
	Time            time.Time
	Value           *float64
	Quality, Reason string
	Model           string
}

func (r *rig) published() (all []published) {
	for _, h := range r.peer.Heard("softsensor/mill/estimate/" + r.settings.Sensor.Targets[0].Name) {
		var p published
		must(r.t, json.Unmarshal([]byte(h.Payload), &p))
		all = append(all, p)
	}
	return all
}

func (r *rig) awaitEstimate(what string, holds func(published) bool) (last published) {
	r.t.Helper()
	testbed.Eventually(r.t, what, func() bool {
		all := r.published()
		if len(all) > 0 {
			last = all[len(all)-1]
		}
		return len(all) > 0 && holds(last)
	})
	return last
}

func (r *rig) wantNumber(p published) {
	r.t.Helper()
	if p.Value == nil {
		r.t.Fatalf("no number in %+v", p)
	}
}

func (r *rig) stored() (all []sensor.Estimate) {
	r.t.Helper()
	a, err := admin.OpenExisting(r.settings.Admin())
	must(r.t, err)
	defer a.Close()
	must(r.t, a.Estimates.Scan(r.t.Context(), time.Time{}, store.Forever, func(e sensor.Estimate) { all = append(all, e) }))
	return all
}

func numbers(estimates []sensor.Estimate) (n int) {
	for _, e := range estimates {
		if !math.IsNaN(e.Value) {
			n++
		}
	}
	return n
}
