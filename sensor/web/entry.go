package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
)

const maxLabel = 255

// entry is what the lab form sends.
type entry struct {
	Action      sensor.LabAction `json:"action"`
	Target      string           `json:"target"`
	ID          string           `json:"id"`
	SampledFrom time.Time        `json:"sampled_from"`
	SampledAt   time.Time        `json:"sampled_at"`
	// Value is a JSON number, or text as typed, such as "<5" or "61,2".
	Value json.RawMessage `json:"value"`
	// Revises is the sample time of the stored result to correct, void or accept.
	Revises time.Time `json:"revises"`
}

func readEntry(body io.Reader) (entry, error) {
	var e entry
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&e); err != nil {
		return e, admin.Refusef(`the entry cannot be read: %w: send {"target": "cod", "sampled_at": "2027-01-02T06:00:00Z", "value": 61.2}`, err)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return e, admin.Refusef("more follows the entry: send one in each request, or upload a file")
	}
	e.ID = strings.TrimSpace(e.ID)
	return e, checkLabel("sample ID", e.ID)
}

// checkLabel keeps what is stored fit for a log line and a terminal.
func checkLabel(what, text string) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxLabel || strings.ContainsFunc(text, unicode.IsControl) {
		return admin.Refusef("the %s must be one line of at most %d characters", what, maxLabel)
	}
	return nil
}

// report turns the entry into a result reported now.
func (e entry) report(now time.Time) (sensor.Lab, error) {
	text := string(e.Value)
	_ = json.Unmarshal(e.Value, &text) // anything but a string stays as it was written
	value, bound, err := notation.ParseLabValue(text)
	if err != nil {
		return sensor.Lab{}, admin.Refusal{Err: err}
	}
	if e.SampledAt.After(now) {
		return sensor.Lab{}, admin.Refusef("the sample time is in the future: check the date, and the plant's time at the top of the page")
	}
	lab := sensor.Lab{Target: e.Target, ID: e.ID, SampledFrom: e.SampledFrom.UTC(), SampledAt: e.SampledAt.UTC(), ReportedAt: now, Value: value, Bound: bound}
	if err := lab.Validate(); err != nil {
		return lab, admin.Refusal{Err: err}
	}
	lab.ReportedAt = time.Time{} // the backend stamps it as it stores it
	return lab, nil
}

// sampleOf finds the stored result that l would be a revision of.
func sampleOf(l sensor.Lab, results []sensor.Result) (sensor.Result, bool) {
	if named := lab.Revised(results, l); len(named) > 0 {
		return named[0], true
	}
	return sensor.Result{}, false
}

// revisions turns an entry into what must be stored, the sample it is about last.
func (s *Server) revisions(e entry, results []sensor.Result, now time.Time) ([]sensor.Lab, error) {
	named := sensor.Lab{Target: e.Target, ID: e.ID, SampledAt: e.Revises.UTC(), Action: e.Action}
	revised, found := sampleOf(named, results)
	switch {
	case !slices.Contains([]sensor.LabAction{sensor.Report, sensor.Void, sensor.Accept}, e.Action):
		return nil, admin.Refusef("there is no action %.40q: give void or accept, or none for a result", e.Action)
	case !found && (e.Action != sensor.Report || !e.Revises.IsZero()):
		return nil, admin.Refusef("there is no such %s result to revise: name it by its id, or by its sample time in revises", e.Target)
	case e.Action != sensor.Report:
		return []sensor.Lab{named}, nil
	}
	lab, err := e.report(now)
	if err != nil {
		return nil, err
	}
	// A slip in the date or the ID must not replace another sample's result unasked.
	other, taken := sampleOf(lab, results)
	meant := !e.Revises.IsZero() && other.Lab == revised.Lab
	repeat := other.Value == lab.Value && other.Bound == lab.Bound && other.SampledAt.Equal(lab.SampledAt)
	if taken && other.Status != sensor.LabVoid && !meant && !repeat {
		return nil, admin.Refusef("there is already a result for this sample, %s: correct that one, or give each sample its own ID", describe(s.plant, other.Lab))
	}
	if e.Revises.IsZero() || meant {
		return []sensor.Lab{lab}, nil
	}
	// With no ID a sample is known by its time, so moving it takes two revisions.
	named.Action = sensor.Void
	return []sensor.Lab{named, lab}, nil
}

func (s *Server) enterLab(r *http.Request) (receipt, error) {
	e, err := readEntry(r.Body)
	if err != nil {
		return receipt{}, err
	}
	s.entering.Lock()
	defer s.entering.Unlock()
	snapshot, err := s.backend.Status(r.Context())
	if err != nil {
		return receipt{}, err
	}
	_, results, err := s.results(r.Context(), e.Target)
	if err != nil {
		return receipt{}, err
	}
	labs, err := s.revisions(e, results, snapshot.Time)
	if err != nil {
		return receipt{}, err
	}
	if err := s.backend.SubmitLabs(r.Context(), labs, origin(r)); err != nil {
		return receipt{}, err
	}
	// The change is stored, so a failure to read it back must not say otherwise.
	results, _ = s.backend.Labs(r.Context(), e.Target)
	return receipt{s.outcome(labs[len(labs)-1], results)}, nil
}

func (s *Server) outcome(lab sensor.Lab, results []sensor.Result) string {
	result, found := sampleOf(lab, results)
	switch {
	case !found:
		return "Saved."
	case result.Status == sensor.LabVoid:
		return fmt.Sprintf("Voided %s.", describe(s.plant, result.Lab))
	case result.Status == sensor.LabHeld:
		return fmt.Sprintf("Saved %s, but held for review: %s.", describe(s.plant, result.Lab), result.Note)
	case lab.Action == sensor.Accept:
		return fmt.Sprintf("Accepted %s.", describe(s.plant, result.Lab))
	}
	return fmt.Sprintf("Saved %s.", describe(s.plant, result.Lab))
}

func describe(plant sensor.Settings, lab sensor.Lab) string {
	return fmt.Sprintf("%s %s%s sampled %s", lab.Target, lab.Bound, strconv.FormatFloat(lab.Value, 'f', -1, 64), plantTime(plant, lab.SampledAt))
}

func plantTime(plant sensor.Settings, t time.Time) string {
	return t.In(cmp.Or(plant.Location, time.UTC)).Format("2 Jan 2006 15:04")
}
