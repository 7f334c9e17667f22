package payload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/document"
)

// labReader reads the labs of one topic filter, which several targets may share.
type labReader struct {
	targets []string
	times   timestamp.Parser
}

// MaxLabs is the most results in one message.
const MaxLabs = 10_000

func (r *labReader) read(d *decoding) {
	body, err := document.ParseJSON(d.message.Payload)
	if err != nil {
		d.fail(err)
		return
	}
	entries := []gjson.Result{body}
	if body.IsArray() && body.Get("0").IsObject() {
		if body.Get("#").Num > MaxLabs {
			d.fail(fmt.Errorf("the message has more than %d labs: send fewer in each, or use softsensor import", MaxLabs))
			return
		}
		entries = body.Array()
	}
	for _, entry := range entries {
		if err := r.readEntry(d, entry); err != nil {
			d.fail(err)
		}
	}
}

// labKeys maps each key, in lower case and without separators, to the one it stands for.
var labKeys = map[string]string{
	"value": "value", "id": "id", "target": "target", "action": "action", "void": "void", "accept": "accept",
	"sampledat": "sampled_at", "sampledfrom": "sampled_from", "reportedat": "reported_at", "time": "time", "timestamp": "time",
	"qualifier": "qualifier", "bound": "qualifier", "censored": "censored", "status": "status",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// labFields returns an entry's known fields, and whether it has others.
func labFields(d *decoding, entry gjson.Result) (fields map[string]gjson.Result, others bool) {
	if !entry.IsObject() {
		return map[string]gjson.Result{"value": entry}, false
	}
	fields = map[string]gjson.Result{}
	for key, value := range entry.All() {
		if name, known := labKeys[separators.Replace(strings.ToLower(key.Str))]; !known {
			d.note(fmt.Sprintf("the key %.40q is ignored", key.Str))
			others = true
		} else if value.String() != "" {
			fields[name] = value
		}
	}
	if fields["time"].Exists() && !fields["sampled_at"].Exists() {
		fields["sampled_at"] = fields["time"]
	}
	return fields, others
}

func (r *labReader) readEntry(d *decoding, entry gjson.Result) error {
	fields, others := labFields(d, entry)
	lab := sensor.Lab{ID: strings.Clone(strings.TrimSpace(fields["id"].String()))}
	var faults [6]error
	lab.Target, faults[0] = r.target(fields["target"].String())
	lab.Action, faults[1] = labAction(fields)
	if lab.Action == sensor.Report {
		lab.Value, lab.Bound, faults[2] = labValue(fields)
	}
	lab.SampledAt, faults[3] = r.time(fields, "sampled_at")
	lab.SampledFrom, faults[4] = r.time(fields, "sampled_from")
	lab.ReportedAt, faults[5] = r.time(fields, "reported_at")
	if err := cmp.Or(faults[:]...); err != nil {
		return err
	}
	// Only a value alone was sampled now. Beside another key, the time is more
	// likely misspelt, or left out of a correction.
	if lab.SampledAt.IsZero() && lab.Action == sensor.Report && !others && !slices.ContainsFunc([]string{"id", "sampled_from", "reported_at", "status"},
		func(key string) bool { return fields[key].Exists() }) {
		if d.message.Retained {
			d.note(retainedNote)
			return nil
		}
		lab.SampledAt = d.message.Arrived.UTC()
	}
	if lab.ReportedAt.IsZero() {
		if lab.ReportedAt = d.message.reportedAt(lab); lab.ReportedAt.After(d.message.Arrived) && !d.dataClock {
			d.note("the sample time is still to come, so the lab waits for it: check its time zone")
		}
	}
	if err := lab.Validate(); err != nil {
		return err
	}
	d.Labs = append(d.Labs, lab)
	return nil
}

// reportedAt is the default report time. A lab from the future is kept rather
// than refused, as it may be this machine's clock that is wrong.
func (m Message) reportedAt(lab sensor.Lab) time.Time {
	if lab.SampledAt.After(m.Arrived) {
		return lab.SampledAt
	}
	return m.Arrived.UTC()
}

func (r *labReader) target(named string) (string, error) {
	if named == "" && len(r.targets) == 1 {
		return r.targets[0], nil
	}
	at := slices.IndexFunc(r.targets, func(t string) bool { return strings.EqualFold(t, strings.TrimSpace(named)) })
	if at < 0 {
		return "", fmt.Errorf(`the lab's target is %.40q, and this topic is for %s: set "target" to a name from the config`, named, strings.Join(r.targets, " and "))
	}
	return r.targets[at], nil
}

func labAction(fields map[string]gjson.Result) (sensor.LabAction, error) {
	named := strings.ToLower(strings.TrimSpace(fields["action"].String()))
	for _, action := range []sensor.LabAction{sensor.Void, sensor.Accept} {
		if named == string(action) || strings.EqualFold(fields["status"].String(), string(action)) || fields[string(action)].Bool() {
			return action, nil
		}
	}
	if named != "" && named != "report" {
		return "", fmt.Errorf("the action %.40q is not known: use void or accept, or leave it out to report or correct a result", named)
	}
	return sensor.Report, nil
}

func labValue(fields map[string]gjson.Result) (value float64, bound sensor.Bound, err error) {
	switch sent := fields["value"]; {
	case !sent.Exists():
		return 0, "", errors.New(`the lab has no value: add one, as in "value": 61.2, or withdraw a result with "action": "void"`)
	case sent.Type == gjson.Number:
		value = sent.Num
	default:
		value, bound, err = notation.ParseLabValue(sent.String())
	}
	qualifier, _ := notation.CutBound(fields["qualifier"].String())
	if bound = cmp.Or(bound, qualifier); bound == sensor.Exact && (fields["censored"].Bool() || fields["status"].String() == string(sensor.LabCensored)) {
		err = cmp.Or(err, errors.New(`the lab is censored, but not on which side: write its value like "<5" or ">400"`))
	}
	return value, bound, err
}

func (r *labReader) time(fields map[string]gjson.Result, key string) (time.Time, error) {
	if !fields[key].Exists() {
		return time.Time{}, nil
	}
	at, err := r.times.Parse(fields[key].String())
	if err != nil {
		return at, fmt.Errorf("%s: %w", key, err)
	}
	return at, nil
}

// Dates reports whether lab, decoded from the message, has the default report
// time. A second copy of it then differs in that time alone.
func (m Message) Dates(lab sensor.Lab) bool { return lab.ReportedAt.Equal(m.reportedAt(lab)) }

// redeliveryWindow is how long after a bare lab its redelivery is recognised.
const redeliveryWindow = time.Hour

// Repeats reports whether lab, a bare value decoded from the message, is one of
// the known labs delivered again. Each copy is stamped with its own arrival, so
// only the value and the broker's flag can tell.
func (m Message) Repeats(known []sensor.Lab, lab sensor.Lab) bool {
	return m.Redelivered && lab.SampledAt.Equal(m.Arrived) && slices.ContainsFunc(known, func(old sensor.Lab) bool {
		return old.Target == lab.Target && old.Value == lab.Value && old.Bound == lab.Bound && old.Action == lab.Action &&
			old.ReportedAt.Equal(old.SampledAt) && m.Arrived.Sub(old.SampledAt).Abs() < redeliveryWindow
	})
}
