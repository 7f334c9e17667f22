package payload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
)

// documentReader reads the JSON or line protocol of one topic filter, once for all its inputs.
type documentReader struct {
	lines  bool
	inputs []*input
	groups []*group
	// header holds the paths that start at the message. It is scanned only if a sample lacks one.
	header      pathSet
	headerTimes map[*input][]*pathNode

	document      gjson.Result
	headerScanned bool
	// lastTime is the last time parsed, which the next sample mostly shares.
	lastTime struct {
		text, format string
		at           time.Time
	}
}

func (r *documentReader) read(d *Decoder) {
	var err error
	if r.lines {
		r.document, err = linesAsJSON(d.message.Payload)
	} else {
		r.document, err = parseJSON(text(d.message.Payload))
	}
	if err != nil {
		if d.fail(err); !r.document.Exists() {
			return
		}
	}
	r.headerScanned, r.lastTime.text = false, ""
	before, faults := len(d.out.Readings), d.faults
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
	case known || partial && r.document.Type == gjson.JSON:
		d.note("it holds no configured input")
	default:
		d.fail(r.mismatch())
		return
	}
	r.vouch(d, d.out.Readings[before:])
}

// readSamples reports whether the message has the layout that the group expects.
func (r *documentReader) readSamples(d *Decoder, g *group) (known bool) {
	samples := r.document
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

func (r *documentReader) readArray(d *Decoder, g *group, samples gjson.Result) (known bool) {
	for position, sample := range samples.All() {
		if position.Num >= MaxSamples {
			d.fail(errTooManySamples)
			break
		}
		known = r.readSample(d, g, sample) || known
	}
	return known
}

var errTooManySamples = fmt.Errorf("only the first %d samples of a message are read: send fewer in each", MaxSamples)

func (r *documentReader) readSample(d *Decoder, g *group, sample gjson.Result) (known bool) {
	g.paths.scan(sample)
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
	return known || sample.IsObject() && slices.ContainsFunc(g.marks, g.paths.has)
}

func (r *documentReader) apply(d *Decoder, sample *pathSet, rule *rule) {
	value := sample.first(rule.value)
	if whole := &sample.root.value; value == nil && rule.Tag == "" && rule.ValuePath == "" && !whole.IsObject() {
		value = whole
	}
	faulty := sample.first(rule.fault) != nil
	if value == nil && !faulty && !rule.ownQuality {
		return
	}
	quality := sample.first(rule.quality)
	if faulty = faulty || quality != nil && !rule.shape.passes(quality.String()); value == nil && !faulty {
		return
	}
	for at, want := range rule.where {
		if got, ok := r.textAt(sample, at); !ok || got != want {
			return
		}
	}
	if quality == nil && rule.QualityPath != "" {
		d.note(rule.name + " has no quality at " + rule.QualityPath + ", so it passes")
	}
	sent, err := math.NaN(), error(nil)
	if !faulty {
		sent, err = numberIn(value)
	}
	at, timeErr := r.timeOf(d, rule.input, sample.first(rule.time))
	if err = cmp.Or(err, timeErr); err != nil {
		d.fail(fmt.Errorf("input %s: %w", rule.name, err))
		return
	}
	measured, kind := rule.measure(sent)
	d.emit(rule.input, at, measured, kind)
}

func (r *documentReader) scannedHeader() *pathSet {
	if !r.headerScanned {
		r.header.scan(r.document)
		r.headerScanned = true
	}
	return &r.header
}

func (r *documentReader) textAt(sample *pathSet, at place) (string, bool) {
	switch {
	case sample.has(at.inSample):
		return at.inSample.value.String(), true
	case at.inMessage != nil && r.scannedHeader().has(at.inMessage):
		return clip(at.inMessage.value.String()), true
	}
	return "", false
}

func numberIn(value *gjson.Result) (float64, error) {
	if value.Type == gjson.Number {
		return value.Num, nil
	}
	return parseNumber(value.String())
}

// timeOf parses a sample's time or, without one, its message's. It returns
// zero if neither has any; a gateway without a clock sends 0.
func (r *documentReader) timeOf(d *Decoder, in *input, stamp *gjson.Result) (time.Time, error) {
	if in.TimeFormat == Arrival {
		return time.Time{}, nil
	}
	if stamp == nil {
		if stamp = r.scannedHeader().first(r.headerTimes[in]); stamp == nil {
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
	if written = clip(written); written == "" || written == "0" {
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

// vouch speaks for the by-exception inputs that the message left out. Under a
// wildcard or a where, it may be another device's.
func (r *documentReader) vouch(d *Decoder, readings []sensor.Reading) {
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
		d.vouch(in, newest)
	}
}

// sameDevice reports whether the message passes the input's where, as far as
// that concerns the message and not the samples in it.
func (r *documentReader) sameDevice(in *input) bool {
	for path, want := range in.Where {
		if got := r.scannedHeader().add(path); r.header.has(got) && got.value.String() != want {
			return false
		}
	}
	return true
}

func (r *documentReader) mismatch() error {
	in, holds := r.inputs[0], fmt.Sprintf("%.40q", r.document.Raw)
	if r.document.IsObject() && keysOf(r.document) != "" {
		holds = "the keys " + keysOf(r.document)
	}
	if in.Tag != "" {
		return fmt.Errorf("input %s expects the format %s, but the message has %s: correct format or topic", in.name, in.Format, holds)
	}
	return fmt.Errorf("input %s looks for %s, but the message has %s: set value_path, or the gateway's format and tag", in.name, in.sought(), holds)
}
