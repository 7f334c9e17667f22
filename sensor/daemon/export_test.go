package daemon

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

func (r *rig) awaitExported() status.Snapshot {
	r.t.Helper()
	return r.await("an empty backlog", func(s status.Snapshot) bool { return s.InfluxDB.Backlog == 0 && s.InfluxDB.Error == "" })
}

func awaitCount(t *testing.T, db *testbed.Influx, query string, want int) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprint(want, " from ", query), func() bool {
		rows := db.Query(query)
		return len(rows) == 1 && rows[0]["count"] == fmt.Sprint(want)
	})
}

func TestInfluxDBDownForThirtyDaysCatchesUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, "max_inflight_messages 1000", "set_tcp_nodelay true")
	r.settings.DataClock, r.options.clock = true, nil
	db := r.withInflux()
	db.Stop()
	r.start().awaitSubscribed()
	all := rows(r.plant.Run(30 * day))
	for _, row := range all {
		r.send(row[:1], 0)
	}
	want := 2 * (len(all) - 1)
	r.await("the backlog", func(s status.Snapshot) bool {
		return s.InfluxDB.Backlog >= int64(want) && s.Counters.Readings == int64(len(all))
	})
	r.awaitProblem("wait on disk for InfluxDB")
	r.peer.Await("softsensor/mill/alarm/export_stalled", func(body string) bool { return strings.Contains(body, `"active":true`) })
	r.stop()

	db.Start()
	r.start().awaitExported()
	awaitCount(t, db, `SELECT count(quality) FROM effluent_estimate`, want)
	awaitCount(t, db, `SELECT count(active) FROM effluent_alarm WHERE alarm = 'export_stalled'`, 2)
	r.stop()
	if s := r.start().awaitExported(); s.Counters.Exported != 0 {
		t.Errorf("%d points were sent again", s.Counters.Exported)
	}
}

func TestStalledExportStaysRaisedUntilAWriteSucceeds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var silent atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, _ = io.Copy(io.Discard, request.Body); silent.Load() {
			<-request.Context().Done()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	defer func() { r.stop() }()
	r.settings.InfluxDB = &influx.Settings{URL: server.URL, Bucket: "effluent"}
	stalled := func(s status.Snapshot) bool {
		return slices.ContainsFunc(s.Alarms, func(a status.Alarm) bool { return a.Name == string(sensor.ExportStalled) && a.Active })
	}
	r.start().await("the alarm", func(s status.Snapshot) bool { r.tick(); return stalled(s) })
	r.stop()
	silent.Store(true)
	if !stalled(r.start().status()) {
		t.Error("the restart has cleared the alarm")
	}
}

// InfluxDB 1.8 cannot be made to give most of these replies, so a proxy in front of it does.
func TestExportOutlastsEveryPassingReply(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	behind, err := url.Parse(db.URL)
	must(t, err)
	var reply atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if code := int(reply.Load()); code != 0 {
			w.Header().Set("Location", "/login")
			w.WriteHeader(code)
			return
		}
		httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, request)
	}))
	defer proxy.Close()
	defer func() { r.stop() }()
	r.settings.InfluxDB.URL = proxy.URL
	r.seed().start()
	for i, code := range []int32{401, 404, 429, 302, 503} {
		reply.Store(code)
		r.wantNumber(r.tick())
		r.awaitProblem(fmt.Sprint(code))
		reply.Store(0)
		awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*(i+1))
	}
	if s := r.awaitExported(); s.InfluxDB.DeadLetters != 0 {
		t.Errorf("%d points were given up", s.InfluxDB.DeadLetters)
	}
}

func TestRefusedPointIsCountedAndBlocksNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	db.Write(fmt.Sprintf(`effluent_lab value="text" %d`, epoch.UnixNano())) // the week's labs now conflict
	r.clock.set(epoch.Add(time.Hour))
	r.start().peer.Publish("lab/cod", `{"sampled_at":"2026-03-01T00:10:00Z","value":61}`)
	r.awaitProblem("refused 1 points")
	r.clock.set(epoch.Add(80 * time.Minute))
	testbed.Eventually(t, "estimates", func() bool { return len(db.Query(`SELECT quality FROM effluent_estimate`)) > 0 })
	r.stop()
	letters, err := r.admin().Outbox.DeadLetters(-1)
	if err != nil || len(letters) != 1 || !strings.Contains(letters[0].Line, "value=61") || !strings.Contains(letters[0].Reason, "conflict") {
		t.Errorf("dead letters: %v, %v", letters, err)
	}
}

func TestLabRevisionsReachInfluxDB(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	r.clock.set(epoch.Add(day))
	a := r.start().admin()
	first, moved := epoch.Add(time.Hour), epoch.Add(2*time.Hour)
	for _, c := range []struct {
		lab  sensor.Lab
		want string
	}{
		{sensor.Lab{SampledAt: first, Value: 450}, "01:00 450"},
		{sensor.Lab{SampledAt: first, Value: 45}, "01:00 45"},
		{sensor.Lab{SampledAt: first, Value: 450}, "01:00 450"},
		{sensor.Lab{SampledAt: moved, Value: 45}, "02:00 45"},
		{sensor.Lab{Action: sensor.Void}, ""},
	} {
		c.lab.Target, c.lab.ID = "cod", "A1"
		_, err := a.Edits.Enter(t.Context(), lab.Offer{Lab: c.lab}, admin.Request{Door: sensor.ByCommand, Replace: true})
		must(t, err)
		testbed.Eventually(t, "the row "+c.want, func() bool {
			var got []string
			for _, row := range db.Query(`SELECT value FROM effluent_lab`) {
				got = append(got, row.Time().Format("15:04 ")+row["value"])
			}
			return strings.Join(got, ", ") == c.want
		})
	}
}
