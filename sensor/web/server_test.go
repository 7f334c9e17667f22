package web

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/chart"
	"softsensor/sensor/status"
)

func TestStatusIsTheSnapshot(t *testing.T) {
	f := newFake(t, 10*day)
	s := serve(t, Settings{}, f)
	want, err := f.Status(t.Context())
	must(t, err)
	want = want.Summarised(f.plant)
	if got := getJSON[status.Snapshot](s, "/api/status"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestHealth(t *testing.T) {
	f := newFake(t, day)
	s := serve(t, Settings{}, f)
	f.edit(func() { f.snapshot.Problems = []string{"the broker is away"} })
	s.expect(http.StatusOK, "ok\nthe broker is away\n", http.MethodGet, "/healthz", "")
	f.edit(func() { f.snapshot.Stalled = true })
	s.expect(http.StatusServiceUnavailable, "stalled", http.MethodGet, "/healthz", "")
	f.edit(func() { f.failure = errors.New("shutting down") })
	s.expect(http.StatusServiceUnavailable, "shutting down", http.MethodGet, "/healthz", "")
	s.expect(http.StatusInternalServerError, "shutting down", http.MethodGet, "/metrics", "")
}

func TestTrendCoversThePeriod(t *testing.T) {
	f := newFake(t, 365*day)
	s := serve(t, Settings{}, f)
	year := getJSON[chart.Data](s, "/api/trend?target=cod")
	stored, peak := 0, 0.0
	must(t, f.admin.Estimates.Visit("cod", fakeNow.Add(-400*day), fakeNow, func(e sensor.Estimate) { stored, peak = stored+1, max(peak, e.Value) }))
	if rows := len(year.Trend.Times); year.Trend.Estimates != stored || rows > 2*trendSlices+2 || float32(slices.Max(year.Trend.Values)) != float32(peak) {
		t.Errorf("%d rows for %d estimates, up to %v of %v", rows, year.Trend.Estimates, slices.Max(year.Trend.Values), peak)
	}
	s.expect(http.StatusOK, "", http.MethodPost, "/api/labs", goodEntry)
	const hour = "/api/trend?target=cod&from=2026-10-27T09:01:00Z&to=2026-10-27T09:59:00Z"
	if got := getJSON[chart.Data](s, hour); len(got.Trend.Times) != 5 || !slices.Equal(got.Labs.Values, []float64{61.2}) {
		t.Errorf("the hour is %+v", got)
	}
	s.expect(http.StatusOK, "", http.MethodPost, "/api/labs", `{"target": "cod", "action": "void", "revises": "`+entryAt+`"}`)
	s.expect(http.StatusOK, `"labs":{"times":[]`, http.MethodGet, hour, "")
	s.expect(http.StatusBadRequest, "write it like", http.MethodGet, "/api/trend?target=cod&from=yesterday", "")
	s.expect(http.StatusBadRequest, "1970 to 2200", http.MethodGet, "/api/trend?target=cod&to=9999-01-01T00:00:00Z", "")
}

func TestOldHeldLabsAreListedFirst(t *testing.T) {
	s := serve(t, Settings{}, newFake(t, 90*day))
	s.expect(http.StatusOK, "held", http.MethodPost, "/api/labs", `{"target": "cod", "sampled_at": "2026-09-20T09:07:00Z", "value": 6120}`)
	list := getJSON[labList](s, "/api/labs?target=cod&limit=2")
	if len(list.Labs) != 3 || list.Labs[0].Status != sensor.LabHeld || !list.Labs[1].SampledAt.After(list.Labs[2].SampledAt) || list.Total < 30 {
		t.Errorf("the list is %+v", list)
	}
}
