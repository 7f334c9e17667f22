package web

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
	"softsensor/sensor/status"
)

func TestLifeOfALab(t *testing.T) {
	const moved = "2026-10-27T08:07:00Z"
	f := newFake(t, 40*day)
	s := serve(t, Settings{}, f)
	expand := strings.NewReplacer("AT", `"`+entryAt+`"`, "MOVED", `"`+moved+`"`).Replace
	for _, step := range []struct {
		fields          string
		code            int
		answer          string
		atFirst, atNext string
	}{
		{`"sampled_at": AT, "value": "61,2"`, 200, "Saved cod 61.2 sampled 27 Oct 2026 10:07", "61.2 ok", ""},
		{`"sampled_at": AT, "value": 61.2`, 200, "Nothing was changed", "61.2 ok", ""},
		{`"sampled_at": AT, "value": 70`, 400, "already a result for this sample, cod 61.2", "61.2 ok", ""},
		{`"sampled_at": AT, "value": 6120, "revises": AT`, 200, "held for review", "6120 held", ""},
		{`"action": "accept", "revises": AT`, 200, "Accepted cod 6120", "6120 ok", ""},
		{`"sampled_at": AT, "value": " < 55", "revises": AT`, 200, "Changed cod 6120", "<55 censored", ""},
		{`"sampled_at": MOVED, "value": "0.062 g/L", "revises": AT`, 200, "09:07", "", "62 ok"},
		{`"sampled_at": AT, "value": 63`, 200, "Saved", "63 ok", "62 ok"},
		{`"sampled_at": MOVED, "value": 63, "revises": AT`, 400, "already a result", "63 ok", "62 ok"},
		{`"action": "void", "revises": MOVED`, 200, "Voided cod 62", "63 ok", "62 void"},
	} {
		s.expect(step.code, step.answer, http.MethodPost, "/api/labs", `{"target": "cod", `+expand(step.fields)+`}`)
		if first, next := f.resultsAt(entryAt), f.resultsAt(moved); first != step.atFirst || next != step.atNext {
			t.Fatalf("after %s the results are %q and %q, want %q and %q", step.fields, first, next, step.atFirst, step.atNext)
		}
	}
}

func TestATargetMayBeNamedInAnyLetterCase(t *testing.T) {
	f := newFake(t, 40*day)
	s := serve(t, Settings{}, f)
	s.expect(http.StatusOK, "Saved cod 61.2", http.MethodPost, "/api/labs", strings.Replace(goodEntry, "cod", "COD", 1))
	for _, route := range []string{"/api/labs?", "/api/trend?", "/api/scored?at=" + entryAt + "&"} {
		_, want := s.do(http.MethodGet, route+"target=cod", "")
		if code, got := s.do(http.MethodGet, route+"target=COD", ""); code != http.StatusOK || got != want {
			t.Errorf("%s gives %d %.100s, want %.100s", route, code, got, want)
		}
	}
}

func TestSamplesWithIDs(t *testing.T) {
	const later = "2026-10-27T10:07:00Z"
	f := newFake(t, 40*day)
	s := serve(t, Settings{}, f)
	send := func(code int, id, at, more string) {
		t.Helper()
		s.expect(code, "", http.MethodPost, "/api/labs", `{"target": "cod", "id": "`+id+`", "sampled_at": "`+at+`", `+more+`}`)
	}
	send(200, "A", entryAt, `"value": 60`)
	send(200, "B", entryAt, `"value": 61`)
	send(400, " A ", later, `"value": 62`)
	send(200, "A", later, `"value": 62, "revises": "`+entryAt+`"`)
	if first, next := f.resultsAt(entryAt), f.resultsAt(later); first != "61 ok" || next != "62 ok" {
		t.Errorf("the results are %q and %q", first, next)
	}
}

func TestBadEntriesNameTheirCauseAndStoreNothing(t *testing.T) {
	f := newFake(t, day)
	s := serve(t, Settings{}, f)
	with := func(field string) string { return strings.TrimSuffix(goodEntry, "}") + ", " + field + "}" }
	for body, want := range map[string]string{
		``:                              "cannot be read",
		goodEntry + goodEntry:           "one in each request",
		`{"target": "cod", "value": 1}`: "sample time is missing",
		`{"target": "cod", "sampled_at": "` + entryAt + `"}`: "no lab value",
		with(`"target": "bod"`):                              "the config has cod, ss",
		with(`"value": "high"`):                              "no lab value",
		with(`"value": null`):                                "no lab value",
		with(`"value": "1,234"`):                             "ambiguous",
		with(`"value": 1e300`):                               "no lab value",
		with(`"valeu": 1`):                                   `unknown field "valeu"`,
		with(`"sampled_at": "2026-10-28T11:30:00Z"`):         "in the future",
		with(`"sampled_at": "1926-10-28T11:01:00Z"`):         "1971",
		with(`"sampled_at": "2026-10-27 10:00"`):             "2027-01-02T06:00:00Z",
		with(`"sampled_from": "2026-10-27T09:08:00Z"`):       "at most 31 days",
		with(`"id": "a\nb"`):                                 "one line",
		with(`"action": "delete"`):                           "void or accept",
		`{"target": "cod", "action": "void", "id": "A"}`:     "check its time and ID",
		with(`"revises": "2026-01-01T00:00:00Z"`):            "there is no cod sample",
	} {
		s.expect(http.StatusBadRequest, want, http.MethodPost, "/api/labs", body)
	}
	s.expect(http.StatusBadRequest, "a.csv", http.MethodPost, "/api/labs/file?name=a.csv", "")
	s.expect(http.StatusBadRequest, "no change 99", http.MethodPost, "/api/undo", `{"change": 99}`)
	s.expect(http.StatusBadRequest, "name the change", http.MethodPost, "/api/undo", `{}`)
	if changes := getJSON[[]status.Change](s, "/api/changes"); len(changes) != 1 {
		t.Errorf("besides the set-up, something was stored: %+v", changes)
	}
}

func FuzzEntry(f *testing.F) {
	f.Add(goodEntry)
	f.Add(`{"target": "cod", "id": "A", "sampled_from": "2026-10-26T09:07:00+01:00", "sampled_at": "` + entryAt + `", "value": "<5"}`)
	f.Fuzz(func(t *testing.T, body string) {
		offer, err := readOffer(strings.NewReader(body))
		if err != nil {
			return
		}
		for _, l := range lab.NewLedger(simulate.Settings()).Take([]lab.Offer{offer}, lab.Terms{Door: sensor.ByPage, Now: fakeNow}).Revisions {
			if !(math.Abs(l.Value) < sensor.MaxValue) || l.ReportedAt.Before(l.SampledAt) {
				t.Errorf("%s gave %+v", body, l)
			}
		}
	})
}
