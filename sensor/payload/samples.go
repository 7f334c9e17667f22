package payload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
	"softsensor/sensor/payload/document"
)

// documentReader reads the JSON or line protocol of one topic filter, once for all its inputs.
type documentReader struct {
	lines bool
	// records tells that a message may be a Siemens time series, each of whose records is like a message.
	records bool
	inputs  []*input
	groups  []*group
	// header holds the paths that start at the message. It is scanned only if a sample lacks one.
	header      document.Paths
	headerTimes map[*input][]*document.Path

	body          gjson.Result
	headerScanned bool
	// room is how many more samples of the message may be read.
	room int
	// lastTime is the last time parsed, which the next sample mostly shares.
	lastTime struct {
		text, format string
		at           time.Time
	}
}

func (r *documentReader) read(d *decoding) {
	var err error
	if r.lines {
		r.body, err = document.ParseLines(d.message.Payload)
	} else {
		r.body, err = document.ParseJSON(d.message.Payload)
	}
	if err != nil {
		if d.fail(err); !r.body.Exists() {
			return
		}
	}
	r.room = document.MaxSamples * len(r.groups)
	if r.records && r.body.Get("records.0").IsObject() {
		for r.body = range r.body.Get("records").Values() {
			if r.readBody(d); r.room < 0 {
				return
			}
		}
		return
	}
	r.readBody(d)
}

func (r *documentReader) readBody(d *decoding) {
	r.headerScanned, r.lastTime.text = false, ""
	before, faults := len(d.Readings), d.faults
	known := false
	for _, g := range r.groups {
		known = r.readSamples(d, g) || known
	}
	found, partial := false, false
	for _, in := range r.inputs {
		in.heard = true
		found = found || in.serial == d.serial
		partial = partial || in.byException && in.ValuePath != ""
	}
	switch {
	case found:
	case d.faults > faults:
		return
	case known || partial && r.body.Type == gjson.JSON:
		d.note("it holds no configured input")
	default:
		d.fail(r.mismatch())
		return
	}
	r.keepAlive(d, d.Readings[before:])
}

// readSamples reports whether the message has the layout that the group expects.
func (r *documentReader) readSamples(d *decoding, g *group) (known bool) {
	samples := r.body
	if g.samples != "" && samples.Type == gjson.JSON {
		if inner := samples.Get(g.samples); inner.Type == gjson.JSON {
			samples, known = inner, inner.IsArray() && !inner.Get("0").Exists()
			if inner.IsArray() {
				return r.readArray(d, g, inner) || known
			}
		}
	}
	if !g.whole && samples.IsArray() && samples.Get("0").IsObject() {
		return r.readArray(d, g, samples)
	}
	return r.readSample(d, g, samples)
}

func (r *documentReader) readArray(d *decoding, g *group, samples gjson.Result) (known bool) {
	for position, sample := range samples.All() {
		if r.room--; r.room < 0 || position.Num >= document.MaxSamples {
			d.fail(document.ErrTooManySamples)
			break
		}
		known = r.readSample(d, g, sample) || known
	}
	return known
}

func (r *documentReader) readSample(d *decoding, g *group, sample gjson.Result) (known bool) {
	g.paths.Scan(sample)
	for _, rule := range g.rules {
		r.apply(d, &g.paths, rule)
	}
	for _, index := range g.indexes {
		key, ok := r.textAt(&g.paths, index.at)
		if !ok {
			continue
		}
		known = true
		if index.numbered {
			key = d.pointName(key)
		}
		for _, rule := range index.rules[key] {
			r.apply(d, &g.paths, rule)
		}
	}
	return known || sample.IsObject() && slices.ContainsFunc(g.marks, g.paths.Has)
}

func (r *documentReader) apply(d *decoding, sample *document.Paths, rule *rule) {
	for at, want := range rule.where {
		if got, ok := r.textAt(sample, at); !ok || got != want {
			return
		}
	}
	value, faulty := rule.read(d, sample)
	if value == nil && !faulty {
		return
	}
	sent, unit, err := math.NaN(), "", error(nil)
	if !faulty {
		sent, unit, err = rule.number(value, sample)
	}
	at, timeErr := r.timeOf(d, rule.input, stampIn(sample, rule.time))
	if err = cmp.Or(err, timeErr); err != nil {
		d.failInput(rule.input, err)
		return
	}
	d.measure(rule.input, at, sent, unit)
}

// stampIn returns the first of the times that is not OPC UA's way to write none.
func stampIn(sample *document.Paths, paths []*document.Path) *gjson.Result {
	for i := range paths {
		if stamp := sample.First(paths[i : i+1]); stamp != nil && !strings.HasPrefix(stamp.Str, "0001-01-01") && !strings.HasPrefix(stamp.Str, "1601-01-01") {
			return stamp
		}
	}
	return nil
}

func (r *documentReader) scannedHeader() *document.Paths {
	if !r.headerScanned {
		r.header.Scan(r.body)
		r.headerScanned = true
	}
	return &r.header
}

func (r *documentReader) textAt(sample *document.Paths, at place) (string, bool) {
	switch {
	case sample.Has(at.inSample):
		return at.inSample.Value.String(), true
	case at.inMessage != nil && r.scannedHeader().Has(at.inMessage):
		return document.Clip(at.inMessage.Value.String()), true
	}
	return "", false
}

// timeOf parses a sample's time or, without one, its message's. It returns
// zero if neither has any; a gateway without a clock sends 0.
func (r *documentReader) timeOf(d *decoding, in *input, stamp *gjson.Result) (time.Time, error) {
	if in.TimeFormat == Arrival {
		return time.Time{}, nil
	}
	if stamp == nil {
		if stamp = stampIn(r.scannedHeader(), r.headerTimes[in]); stamp == nil {
			if in.TimePath != "" {
				d.note(in.name + " has no time at " + in.TimePath + ", so it takes the arrival's")
			}
			return time.Time{}, nil
		}
	}
	written := stamp.Str
	if stamp.Type != gjson.String && stamp.Type != gjson.Null {
		written = stamp.Raw // every digit of a count of nanoseconds
	}
	if written = document.Clip(written); written == "" || written == "0" {
		return time.Time{}, nil
	}
	if last := &r.lastTime; written != last.text || in.TimeFormat != last.format {
		at, err := in.times.ParseNear(written, d.message.Arrived)
		if err != nil {
			return at, fmt.Errorf("%w; or set time_format, to arrival if the gateway has no clock", err)
		}
		last.text, last.format, last.at = written, in.TimeFormat, at
	}
	return r.lastTime.at, nil
}

// keepAlive speaks for the by-exception inputs that the message left out. Under a
// wildcard or a where, it may be another device's.
func (r *documentReader) keepAlive(d *decoding, readings []sensor.Reading) {
	var newest time.Time
	for _, in := range r.inputs {
		if !in.byException || in.serial == d.serial || in.Topic != d.message.Topic && in.foundOn != d.message.Topic || !r.sameDevice(in) {
			continue
		}
		if newest.IsZero() && len(readings) > 0 {
			newest = slices.MaxFunc(readings, func(a, b sensor.Reading) int { return a.Time.Compare(b.Time) }).Time
		} else if newest.IsZero() {
			newest, _ = r.timeOf(d, in, nil)
		}
		d.keepAlive(in, newest)
	}
}

// sameDevice reports whether the message passes the input's where, as far as
// that concerns the message and not the samples in it.
func (r *documentReader) sameDevice(in *input) bool {
	for path, want := range in.Where {
		if got := r.scannedHeader().Add(path); r.header.Has(got) && got.Value.String() != want {
			return false
		}
	}
	return true
}

func (r *documentReader) mismatch() error {
	in, holds := r.inputs[0], fmt.Sprintf("%.40q", r.body.Raw)
	if r.body.IsObject() && document.Keys(r.body) != "" {
		holds = "the keys " + document.Keys(r.body)
	}
	if in.Tag != "" {
		return fmt.Errorf("input %s expects the format %s, but the message has %s: correct format or topic", in.name, in.Format, holds)
	}
	return fmt.Errorf("input %s looks for %s, but the message has %s: set value_path, or the gateway's format and tag", in.name, in.sought(), holds)
}
