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
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/document"
)

// labReader reads the labs of one topic filter, which several targets may share.
type labReader struct {
	topic   string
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
	"quality": "quality", "q": "quality", "unit": "unit", "units": "unit", "uom": "unit",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// labEntry holds the known fields of one lab.
type labEntry map[string]gjson.Result

func (f labEntry) has(key string) bool { return f[key].Exists() }

func (f labEntry) text(key string) string {
	return strings.Clone(document.Clip(strings.TrimSpace(f[key].String())))
}

// labFields returns an entry's known fields, and whether it has others.
func labFields(d *decoding, entry gjson.Result) (fields labEntry, others bool) {
	if !entry.IsObject() {
		return labEntry{"value": entry}, false
	}
	fields = labEntry{}
	for key, value := range entry.All() {
		if name, known := labKeys[separators.Replace(strings.ToLower(key.Str))]; !known && disowns(key.Str, value, "") {
			fields["disowned"] = value
		} else if !known {
			d.note(fmt.Sprintf("the key %.40q is ignored", key.Str))
			others = true
		} else if value.String() != "" {
			fields[name] = value
		}
	}
	return fields, others
}

func (r *labReader) readEntry(d *decoding, entry gjson.Result) error {
	fields, others := labFields(d, entry)
	stamped := fields.has("time") && !fields.has("sampled_at")
	if stamped {
		fields["sampled_at"] = fields["time"]
	}
	o := lab.Offer{Unit: fields.text("unit"), Redelivered: d.message.Redelivered || d.message.Retained, Place: fmt.Sprintf("topic %.200q", d.message.Topic)}
	o.ID = fields.text("id")
	var faults [5]error
	o.Target, faults[0] = r.target(fields.text("target"))
	o.Then, faults[1] = fields.action()
	o.SampledAt, o.SampledAs, faults[2] = r.time(fields, "sampled_at")
	o.SampledFrom, o.FromAs, faults[3] = r.time(fields, "sampled_from")
	o.ReportedAt, o.ReportedAs, faults[4] = r.time(fields, "reported_at")
	if err := cmp.Or(faults[:]...); err != nil {
		return err
	}
	// Only a value alone was sampled now. Beside another key, the time is more
	// likely misspelt, or left out of a correction.
	plain := o.ID == "" && o.Then == sensor.Report && !slices.ContainsFunc([]string{"sampled_from", "reported_at", "status"}, fields.has)
	o.Bare = plain && !others && o.SampledAt.IsZero()
	if d.judge(r.topic, fields.text("quality")) == notation.BadQuality || judgeAlone(fields.text("status")) == notation.BadQuality || fields.has("disowned") {
		if o.Then = sensor.Void; o.Bare {
			d.note("a value of bad quality is no result")
			return nil
		}
	}
	o.Stamped = plain && o.Then == sensor.Report && stamped
	// A withdrawn result is kept as such, if it is whole. Otherwise the action only names its sample.
	if err := fields.value(&o); o.Then != sensor.Report && (err != nil || o.SampledAt.IsZero() || o.Then == sensor.Accept) {
		o.Action, o.Then, o.Value, o.Bound = o.Then, sensor.Report, 0, sensor.Exact
	} else if err != nil {
		return err
	}
	if o.Bare && d.message.Retained {
		d.note(retainedNote)
		return nil
	}
	if o.SampledAt.After(d.message.Arrived) && !d.dataClock {
		d.note("the sample time is still to come, so the lab waits for it: check its time zone")
	}
	d.Offers = append(d.Offers, o)
	return nil
}

func (r *labReader) target(named string) (string, error) {
	if named == "" && len(r.targets) == 1 {
		return r.targets[0], nil
	}
	at := slices.IndexFunc(r.targets, func(t string) bool { return strings.EqualFold(t, named) })
	if at < 0 {
		return "", fmt.Errorf(`the lab's target is %.40q, and this topic is for %s: set "target" to a name from the config`, named, strings.Join(r.targets, " and "))
	}
	return r.targets[at], nil
}

func (f labEntry) action() (sensor.LabAction, error) {
	named := strings.ToLower(f.text("action"))
	for _, action := range []sensor.LabAction{sensor.Void, sensor.Accept} {
		if named == string(action) || strings.EqualFold(f.text("status"), string(action)) || f[string(action)].Bool() {
			return action, nil
		}
	}
	if named != "" && named != "report" {
		return "", fmt.Errorf("the action %.40q is not known: use void or accept, or leave it out to report or correct a result", named)
	}
	return sensor.Report, nil
}

// value fills in the offer's value and bound, and its unit if that is written with them.
func (f labEntry) value(o *lab.Offer) (err error) {
	switch sent := f["value"]; {
	case !sent.Exists():
		return errors.New(`the lab has no value: add one, as in "value": 61.2, or withdraw a result with "action": "void"`)
	case sent.Type == gjson.Number:
		o.Value = sent.Num
	default:
		text, unit := notation.CutValueUnit(f.text("value"))
		o.Unit = cmp.Or(unit, o.Unit)
		o.Value, o.Bound, err = notation.ParseLabValue(text)
	}
	qualifier, _ := notation.CutBound(f.text("qualifier"))
	if o.Bound = cmp.Or(o.Bound, qualifier); o.Bound == sensor.Exact && (f["censored"].Bool() || f.text("status") == string(sensor.LabCensored)) {
		err = cmp.Or(err, errors.New(`the lab is censored, but not on which side: write its value like "<5" or ">400"`))
	}
	return err
}

func (r *labReader) time(fields labEntry, key string) (time.Time, sensor.TimeSource, error) {
	if !fields.has(key) {
		return time.Time{}, sensor.Stated, nil
	}
	at, err := r.times.Parse(fields.text(key))
	if err != nil {
		return at, sensor.Stated, fmt.Errorf("%s: %w", key, err)
	}
	if end, _ := r.times.ParseEnd(fields.text(key)); end.After(at) {
		return at.In(cmp.Or(r.times.Location, time.UTC)), sensor.DateOnly, nil
	}
	return at, sensor.Stated, nil
}
