package influx

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

var six = time.Date(2027, 1, 2, 6, 0, 0, 0, time.UTC)

// onEachVersion runs a test against the real InfluxDB 1.8 and 1.6.
func onEachVersion(t *testing.T, config []string, test func(*testing.T, *testbed.Influx)) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, ...string) *testbed.Influx{"1.8": testbed.StartInflux, "1.6": testbed.StartOldInflux} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t, config...))
		})
	}
}

func settingsOf(db *testbed.Influx) Settings { return Settings{URL: db.URL, Bucket: db.Database} }

func writerFor(t testing.TB, s Settings) *Writer {
	t.Helper()
	w, err := NewWriter(s, "mill 1,a=b")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

// estimates returns n points a second apart.
func estimates(n int) []Point {
	points := make([]Point, n)
	for i := range points {
		points[i] = EstimatePoint(sensor.Estimate{Time: six.Add(time.Duration(i) * time.Second), Target: "cod", Value: float64(i), Quality: sensor.Good})
	}
	return points
}

// write expects every point to be settled, and these to be refused.
func write(t testing.TB, w *Writer, points []Point, refused ...int) Receipt {
	t.Helper()
	receipt, err := w.Write(t.Context(), points)
	if err != nil || receipt.Settled != len(points) || !slices.EqualFunc(receipt.Refused, refused, func(r Refusal, i int) bool { return r.Index == i }) {
		t.Fatalf("got %+v, %v; want %d settled and %v refused", receipt, err, len(points), refused)
	}
	return receipt
}

// fail expects the write to keep every point.
func fail(t *testing.T, w *Writer, configuration bool, says string) Error {
	t.Helper()
	receipt, err := w.Write(t.Context(), estimates(4))
	var failure *Error
	if !errors.As(err, &failure) || failure.Configuration != configuration || !strings.Contains(err.Error(), says) || receipt.Settled != 0 || receipt.Refused != nil {
		t.Fatalf("got %+v, %#v; want configuration=%v saying %q", receipt, err, configuration, says)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the secret is in %q", err)
	}
	return *failure
}

func wantRows(t *testing.T, db *testbed.Influx, query string, want ...testbed.Row) {
	t.Helper()
	got := db.Query(query)
	for _, row := range got {
		delete(row, "time")
	}
	if !slices.EqualFunc(got, want, maps.Equal) {
		t.Errorf("%s:\n got %v\nwant %v", query, got, want)
	}
}

func wantStored(t *testing.T, db *testbed.Influx, n int) {
	t.Helper()
	wantRows(t, db, "SELECT count(quality) FROM effluent_estimate", testbed.Row{"count": fmt.Sprint(n)})
}

func TestSchema(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		nan, at := math.NaN(), six.Add(123*time.Nanosecond)
		points := []Point{
			EstimatePoint(sensor.Estimate{Time: at, Target: "cod", Value: 61, Lower: 0, Upper: 70.5, Exceedance: 0.25, Quality: sensor.Good, Model: "m1"}),
			EstimatePoint(sensor.Estimate{Time: at.Add(1), Target: `"ss"`, Value: nan, Lower: math.Inf(-1), Upper: nan, Exceedance: nan, Quality: sensor.Bad, Reasons: sensor.RecordedReasons("a\nb \"c\"\xff\\")}),
			AlarmPoint(sensor.Alarm{Name: sensor.ExportStalled, Active: true, Since: six, Message: "down"}),
		}
		w := writerFor(t, settingsOf(db))
		write(t, w, points)
		write(t, w, points)
		wantRows(t, db, "SELECT * FROM effluent_estimate",
			testbed.Row{"plant": "mill 1,a=b", "target": "cod", "value": "61", "lower": "0", "upper": "70.5", "exceedance": "0.25", "quality": "good", "reason": "", "model": "m1"},
			testbed.Row{"plant": "mill 1,a=b", "target": `"ss"`, "quality": "bad", "reason": "a b \"c\"\ufffd\\", "model": ""})
		wantRows(t, db, "SELECT * FROM effluent_alarm", testbed.Row{"plant": "mill 1,a=b", "alarm": "export_stalled", "active": "true", "message": "down"})
		if got := db.Query("SELECT value FROM effluent_estimate")[0].Time(); !got.Equal(at) {
			t.Errorf("stored at %v", got)
		}
		for _, row := range db.Query("SHOW FIELD KEYS FROM effluent_estimate") {
			if row["fieldKey"] == "value" && row["fieldType"] != "float" {
				t.Errorf("a whole number was stored as %v", row)
			}
		}
	})
}

func labPoint(value float64, bound sensor.Bound, status sensor.LabStatus) Point {
	return LabPoint(sensor.Result{Lab: sensor.Lab{Target: "cod", SampledAt: six, Value: value, Bound: bound}, Status: status})
}

func TestOnlyAUsableLabHasAValue(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		w := writerFor(t, settingsOf(db))
		neighbours := []string{fmt.Sprint("effluent_lab,plant=other,target=cod value=1 ", six.UnixNano()), fmt.Sprint(`effluent_lab,plant=mill\ 1\,a\=b,target=cod value=1 `, six.UnixNano()+1)}
		db.Write(neighbours...)
		ok := labPoint(61.2, "", sensor.LabOK)
		for _, step := range []struct {
			points []Point
			want   testbed.Row
		}{
			{[]Point{labPoint(450, "", sensor.LabHeld)}, testbed.Row{"result": "450", "status": "held"}},
			{[]Point{labPoint(45, "", sensor.LabOK), ok}, testbed.Row{"value": "61.2", "result": "61.2", "status": "ok"}},
			{[]Point{labPoint(5, sensor.Below, sensor.LabCensored)}, testbed.Row{"result": "<5", "status": "censored"}},
			{[]Point{ok, labPoint(61.2, "", sensor.LabVoid)}, testbed.Row{"result": "61.2", "status": "void"}},
			{[]Point{labPoint(61.2, "", sensor.LabVoid), ok}, testbed.Row{"value": "61.2", "result": "61.2", "status": "ok"}},
		} {
			write(t, w, step.points)
			wantRows(t, db, fmt.Sprint("SELECT value, result, status FROM effluent_lab WHERE plant != 'other' AND time = ", six.UnixNano()), step.want)
		}
		wantRows(t, db, "SELECT count(value) FROM effluent_lab WHERE value = 1", testbed.Row{"count": "2"})
	})
}

func TestRefusedPointsDoNotBlockTheRest(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		db.Write(fmt.Sprint(`effluent_lab value="text" `, six.UnixNano()))
		points := estimates(20)
		points[3] = labPoint(61, "", sensor.LabOK)
		points[8].time = time.Time{}
		points[9].time = time.Date(2300, 1, 1, 0, 0, 0, 0, time.UTC)
		points[19].target = `cod\`
		receipt := write(t, writerFor(t, settingsOf(db)), points, 3, 8, 9, 19)
		if r := receipt.Refused[0]; !strings.Contains(r.Reason, "field type conflict") || !strings.Contains(r.Line, "value=61") {
			t.Errorf("got %+v", r)
		}
		wantStored(t, db, 16)
	})
}

func TestPointsBeyondRetentionAreRefused(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		db.Query("CREATE RETENTION POLICY short ON effluent DURATION 1d REPLICATION 1")
		points := estimates(3)
		points[0].time, points[1].time, points[2].time = time.Now(), time.Now().AddDate(-1, 0, 0), time.Now().Add(time.Second)
		write(t, writerFor(t, Settings{URL: db.URL + "/", Bucket: "effluent/short"}), points, 1)
		wantRows(t, db, "SELECT count(value) FROM short.effluent_estimate", testbed.Row{"count": "2"})
	})
}

func TestTooLargeABatchIsHalved(t *testing.T) {
	onEachVersion(t, []string{"max-body-size = 2000"}, func(t *testing.T, db *testbed.Influx) {
		write(t, writerFor(t, settingsOf(db)), estimates(50))
		wantStored(t, db, 50)
	})
}

func TestOutageAndMissingDatabaseKeepThePoints(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		fail(t, writerFor(t, Settings{URL: db.URL, Bucket: "effluent/none"}), true, "retention policy not found")
		fail(t, writerFor(t, Settings{URL: db.URL + "/wrong", Bucket: "effluent"}), true, "404")
		db.Query("DROP DATABASE effluent")
		w := writerFor(t, settingsOf(db))
		fail(t, w, true, "database not found")
		db.Query("CREATE DATABASE effluent")
		write(t, w, estimates(1))
		db.Stop()
		fail(t, w, false, "no answer")
		if receipt, err := w.Write(t.Context(), []Point{labPoint(1, "", sensor.LabVoid)}); err == nil || receipt.Settled != 0 {
			t.Errorf("a void during the outage: %+v, %v", receipt, err)
		}
		db.Start()
		write(t, w, estimates(4))
		wantStored(t, db, 4)
	})
}

func save(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTokenIsReadAnew(t *testing.T) {
	onEachVersion(t, []string{"auth-enabled = true"}, func(t *testing.T, db *testbed.Influx) {
		db.Query("CREATE USER edge WITH PASSWORD 'hunter2'")
		s := settingsOf(db)
		s.TokenFile = filepath.Join(t.TempDir(), "token")
		w := writerFor(t, s)
		fail(t, w, true, "token_file: cannot read")
		save(t, s.TokenFile, "edge:hunter2-old\n")
		fail(t, w, true, "401")
		save(t, s.TokenFile, "edge:hunter2\r\n")
		fail(t, w, true, "403")
		db.Query("GRANT WRITE ON effluent TO edge")
		write(t, w, estimates(4))

		write(t, w, []Point{labPoint(61, "", sensor.LabOK), labPoint(61, "", sensor.LabVoid)})
		wantRows(t, db, "SELECT value, status FROM effluent_lab", testbed.Row{"status": "void"})
	})
}

func BenchmarkCatchUp(b *testing.B) {
	w, points := writerFor(b, settingsOf(testbed.StartInflux(b))), estimates(BatchSize)
	for b.Loop() {
		write(b, w, points)
	}
	b.ReportMetric(float64(b.N*BatchSize)/b.Elapsed().Seconds(), "points/s")
}
