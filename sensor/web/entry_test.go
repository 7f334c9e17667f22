package web

import (
	"errors"
	"net/http"
	"strings"
	"testing"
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
		{`"sampled_at": AT, "value": 61.2`, 200, "Saved", "61.2 ok", ""},
		{`"sampled_at": AT, "value": 70`, 400, "already a result for this sample, cod 61.2", "61.2 ok", ""},
		{`"sampled_at": AT, "value": 612, "revises": AT`, 200, "held for review", "612 held", ""},
		{`"action": "accept", "revises": AT`, 200, "Accepted cod 612", "612 ok", ""},
		{`"sampled_at": AT, "value": " < 55", "revises": AT`, 200, "Saved", "<55 censored", ""},
		{`"sampled_at": MOVED, "value": 62, "revises": AT`, 200, "09:07", "<55 void", "62 ok"},
		{`"sampled_at": MOVED, "value": 62, "revises": AT`, 200, "09:07", "<55 void", "62 ok"},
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
		`{"target": "cod", "value": 1}`: "no sample time",
		`{"target": "cod", "sampled_at": "` + entryAt + `"}`: "no lab value",
		with(`"target": "bod"`):                              "the targets are cod, ss",
		with(`"value": "high"`):                              "no lab value",
		with(`"value": null`):                                "no lab value",
		with(`"value": "1,234"`):                             "ambiguous",
		with(`"value": 1e300`):                               "no lab value",
		with(`"valeu": 1`):                                   `unknown field "valeu"`,
		with(`"sampled_at": "2026-10-28T11:01:00Z"`):         "in the future",
		with(`"sampled_at": "1926-10-28T11:01:00Z"`):         "1971",
		with(`"sampled_at": "2026-10-27 10:00"`):             "2027-01-02T06:00:00Z",
		with(`"sampled_from": "2026-10-27T09:08:00Z"`):       "31 days before",
		with(`"id": "a\nb"`):                                 "one line",
		with(`"action": "delete"`):                           "void or accept",
		with(`"action": "void"`):                             "no such cod result",
		with(`"revises": "2026-01-01T00:00:00Z"`):            "no such cod result",
	} {
		s.expect(http.StatusBadRequest, want, http.MethodPost, "/api/labs", body)
	}
	s.expect(http.StatusBadRequest, "a.csv is empty", http.MethodPost, "/api/labs/file?name=a.csv", "")
	f.edit(func() { f.failure = errors.New("the disk is full") })
	s.expect(http.StatusServiceUnavailable, "the disk is full", http.MethodPost, "/api/labs", goodEntry)
	s.expect(http.StatusOK, "[]", http.MethodGet, "/api/changes", "")
}

func FuzzEntry(f *testing.F) {
	f.Add(goodEntry)
	f.Add(`{"target": "cod", "id": "A", "sampled_from": "2026-10-26T09:07:00+01:00", "sampled_at": "` + entryAt + `", "value": "<5"}`)
	f.Fuzz(func(t *testing.T, body string) {
		e, err := readEntry(strings.NewReader(body))
		if err != nil {
			return
		}
		labs, _ := new(Server).revisions(e, nil, fakeNow)
		for _, lab := range labs {
			lab.ReportedAt = fakeNow
			must(t, lab.Validate())
		}
	})
}
