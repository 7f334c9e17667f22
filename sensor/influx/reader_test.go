package influx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/testbed"
)

func readerFor(t testing.TB, s Settings) *Reader {
	t.Helper()
	r, err := NewReader(s, time.Time{}, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func TestInputsAreFoundInTheUsualSchemas(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		db.Write(
			"inlet,host=old flow=1,ph=7i,running=true 1", "inlet,host=new flow=2 2",
			"FI_101 value=3 1",
			"mqtt_consumer,topic=plant/sensors/do value=4 1", "mqtt_consumer,topic=plant/sensors/other value=0 1",
			`historian,tag=TT\ 1 value="14,5" 1`, `historian,tag=TT\ 1 value="Bad" 2`,
			"basin,line=a level=5 1", "basin,line=b level=6 1", "a twice=1 1", "b twice=2 1",
			`x";DROP\ DATABASE\ effluent;--,k"='\ OR\ 'a'\='a f"=8 1`, `x";DROP\ DATABASE\ effluent;--,k"=other f"=9 1`,
			"effluent_estimate,target=ss value=1 1")
		r := readerFor(t, settingsOf(db))
		for _, tc := range []struct {
			name, column string
			source       Source
			want         []float64
			says         string
		}{
			{name: "flow", want: []float64{1, 2}, says: `{measurement: "inlet", field: "flow"}`},
			{name: "pH", want: []float64{7}},
			{name: "running", want: []float64{1}},
			{name: "q", column: "FI_101", want: []float64{3}},
			{name: "do", want: []float64{4}, says: `"topic": "plant/sensors/do"`},
			{name: "t", column: "TT 1", want: []float64{14.5}, says: "skipped as text: 1"},
			{name: "q", source: Source{Measurement: "FI_101"}, want: []float64{3}},
			{name: "q", source: Source{Field: "ph"}, want: []float64{7}},
			{name: "level", source: Source{Tags: map[string]string{"line": "b"}}, want: []float64{6}},
			{name: "q", source: Source{Measurement: `x";DROP DATABASE effluent;--`, Field: `f"`, Tags: map[string]string{`k"`: `' OR 'a'='a`}}, want: []float64{8}},
			{name: "level", says: `choose one with influxdb: {tags: {"line": "`},
			{name: "twice", says: "2 places"},
			{name: "ss", says: ErrNotFound.Error()},
			{name: "level", source: Source{Tags: map[string]string{"line": "c"}}, says: ErrNotFound.Error()},
		} {
			got, where, err := r.Input(t.Context(), tc.name, tc.column, tc.source)
			if !slices.Equal(got.Values, tc.want) || (err == nil) != (tc.want != nil) || !strings.Contains(fmt.Sprint(where, err), tc.says) {
				t.Errorf("%+v: got %v from %s, %v", tc, got, where, err)
			}
		}
		_, _, err := readerFor(t, Settings{URL: db.URL, Bucket: "none"}).Input(t.Context(), "flow", "", Source{})
		if err == nil || !strings.Contains(err.Error(), `"none"`) && !strings.Contains(err.Error(), "not found: none") {
			t.Errorf("a missing database: %v", err)
		}
	})
}

func storeMinutes(db *testbed.Influx, n int) {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("inlet flow=%d.5 %d", i, six.Add(time.Duration(i)*time.Minute).UnixNano()+1)
	}
	db.Write(lines...)
}

func TestLongHistoryComesInChunksAndWithinThePeriod(t *testing.T) {
	onEachVersion(t, []string{"max-row-limit = 100"}, func(t *testing.T, db *testbed.Influx) {
		storeMinutes(db, 25_000)
		r, err := NewReader(settingsOf(db), six.Add(10*time.Minute), six.Add(24_000*time.Minute))
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := r.Input(t.Context(), "flow", "", Source{})
		if err != nil || len(got.Times) != 23_990 {
			t.Fatalf("got %d values, %v", len(got.Times), err)
		}
		for i, at := range got.Times {
			if at != six.Add(time.Duration(i+10)*time.Minute).UnixNano()+1 || got.Values[i] != float64(i+10)+0.5 {
				t.Fatalf("value %d is %v at %d", i, got.Values[i], at)
			}
		}
	})
}

func TestLabsKeepTheirBounds(t *testing.T) {
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		db.Write(fmt.Sprint(`lab cod="61.2" `, six.UnixNano()), fmt.Sprint(`lab cod="<5" `, six.Add(time.Hour).UnixNano()))
		r := readerFor(t, settingsOf(db))
		got, _, err := r.Labs(t.Context(), sensor.Target{Name: "cod"}, "", Source{})
		want := []sensor.Lab{
			{Target: "cod", SampledAt: six, Value: 61.2},
			{Target: "cod", SampledAt: six.Add(time.Hour), Value: 5, Bound: sensor.Below},
		}
		if err != nil || !slices.EqualFunc(got, want, func(o lab.Offer, l sensor.Lab) bool { return o.Lab == l }) {
			t.Errorf("got %v, %v", got, err)
		}
		if _, _, err = r.Labs(t.Context(), sensor.Target{Name: "ss"}, "", Source{}); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkReadHistory(b *testing.B) {
	const n = 100_000
	db := testbed.StartInflux(b)
	storeMinutes(db, n)
	r := readerFor(b, settingsOf(db))
	for b.Loop() {
		if got, _, err := r.Input(b.Context(), "flow", "", Source{}); err != nil || len(got.Values) != n {
			b.Fatal(len(got.Values), err)
		}
	}
	b.ReportMetric(float64(b.N*n)/b.Elapsed().Seconds(), "values/s")
}
