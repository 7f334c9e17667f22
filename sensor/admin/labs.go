package admin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
)

// Targets returns the named target, or all of them for an empty name.
func (s Settings) Targets(name string) ([]sensor.Target, error) {
	all := s.Sensor.Targets
	if name == "" {
		return all, nil
	}
	var names []string
	for i, t := range all {
		if t.Name == name {
			return all[i : i+1], nil
		}
		names = append(names, t.Name)
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, Refusef("there is no target %q: the config has %s", name, strings.Join(names, ", "))
}

// now is the time on the plant's clock, as far as the store shows it.
func (a *Admin) now() (time.Time, error) {
	if a.settings.DataClock {
		if last, err := a.Frames.Last(store.Forever); err != nil || !last.IsZero() {
			return last, err
		}
	}
	return a.Clock(), nil
}

// Results returns the results of the named target, or of all, by sample time.
func (a *Admin) Results(target string) ([]sensor.Result, error) {
	targets, err := a.settings.Targets(target)
	if err != nil {
		return nil, err
	}
	known, err := a.allResults()
	var results []sensor.Result
	for _, t := range targets {
		results = append(results, known[t.Name]...)
	}
	slices.SortStableFunc(results, func(a, b sensor.Result) int { return a.SampledAt.Compare(b.SampledAt) })
	return results, err
}

func (a *Admin) allResults() (map[string][]sensor.Result, error) {
	a.known.Lock()
	defer a.known.Unlock()
	revision, err := a.Revision()
	if err != nil || revision == a.known.revision {
		return a.known.results, err
	}
	labs, err := a.Labs.All()
	if err != nil {
		return nil, err
	}
	a.known.revision, a.known.results = revision, map[string][]sensor.Result{}
	for _, t := range a.settings.Sensor.Targets {
		a.known.results[t.Name] = lab.Results(labs, t.Name)
	}
	return a.known.results, nil
}

// SubmitLabs stores revisions that a person has entered, all or none, and
// returns how many were not repeats. A zero ReportedAt means now.
func (a *Admin) SubmitLabs(ctx context.Context, labs []sensor.Lab, origin string) (added int, err error) {
	now, err := a.now()
	if err != nil {
		return 0, err
	}
	dated := make([]store.DatedLab, len(labs))
	for i, l := range labs {
		if dated[i], err = a.dateTyped(l, now); err != nil {
			return 0, err
		}
	}
	added, err = a.Labs.Add(dated, a.author(origin), describeLab)
	return added, a.backUpAfter(ctx, err)
}

func (a *Admin) dateTyped(l sensor.Lab, now time.Time) (store.DatedLab, error) {
	dated := store.DatedLab{Lab: l}
	if a.settings.Sensor.TargetIndex(l.Target) < 0 {
		return dated, Refusef("there is no target %q", l.Target)
	}
	if l.Action != sensor.Report {
		result, err := a.FindResult(l)
		if err != nil {
			return dated, err
		}
		dated.ID, dated.SampledAt = result.ID, result.SampledAt
	} else if !a.settings.DataClock && l.SampledAt.Sub(now) > align.MaxAhead {
		return dated, Refusef("the sample time %s lies in the future: check the date and the time zone", l.SampledAt.UTC().Format(time.RFC3339))
	}
	if l.ReportedAt.IsZero() {
		dated.Dating, dated.ReportedAt = store.Typed, sensor.Later(now, dated.SampledAt)
	}
	if err := dated.Validate(); err != nil {
		return dated, Refusal{Err: err}
	}
	return dated, nil
}

// FindResult returns the result of the sample that a revision names.
func (a *Admin) FindResult(l sensor.Lab) (sensor.Result, error) {
	results, err := a.Results(l.Target)
	if err != nil {
		return sensor.Result{}, err
	}
	results = lab.Revised(results, l)
	switch len(results) {
	case 0:
		return sensor.Result{}, Refusef("there is no %s: 'softsensor lab list' shows the samples", describeSample(l))
	case 1:
		return results[0], nil
	}
	return sensor.Result{}, Refusef("there is more than one %s: give both its id and its sample time", describeSample(l))
}

func describeSample(l sensor.Lab) string {
	text := l.Target + " sample"
	if l.ID != "" {
		text += fmt.Sprintf(" %q", l.ID)
	}
	if !l.SampledAt.IsZero() {
		text += " of " + l.SampledAt.UTC().Format(time.RFC3339)
	}
	return text
}

func describeLab(l sensor.Lab) string {
	switch l.Action {
	case sensor.Void:
		return "voided the " + describeSample(l)
	case sensor.Accept:
		return "accepted the " + describeSample(l)
	}
	return fmt.Sprintf("entered %s%v for the %s", l.Bound, l.Value, describeSample(l))
}

// UploadLabs imports a lab file as the import command would, and returns the account of what it read.
func (a *Admin) UploadLabs(ctx context.Context, name string, content []byte, origin string) (string, error) {
	s := a.settings
	labs, summary, err := table.Reader{Plant: s.Sensor, Settings: s.Table}.Labs(ctx, table.Upload(name, bytes.NewReader(content)))
	if err != nil {
		return "", Refusal{Err: err}
	}
	done, err := a.ImportHistory(ctx, nil, labs, name, origin)
	if errors.Is(err, store.ErrTooManyLabs) {
		return "", Refusal{Err: store.ErrTooManyLabs}
	}
	return fmt.Sprintf("%s\n%d labs are new, and %d were stored already.", summary, done.NewLabs, done.KnownLabs), err
}
