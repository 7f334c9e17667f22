package influx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"softsensor/sensor"
)

const (
	estimateMeasurement = "effluent_estimate"
	replayedMeasurement = "effluent_replayed"
	labMeasurement      = "effluent_lab"
	alarmMeasurement    = "effluent_alarm"
)

// Point is one row for InfluxDB. Writing it twice is harmless.
type Point struct {
	measurement string
	// kind tells a target's rows apart; its key sorts before plant. Empty tags are left out.
	kind   tag
	target string
	time   time.Time
	fields []field
	// erases asks for the stored row to be deleted first. InfluxDB merges rows
	// field by field, so an earlier value would outlive its withdrawal.
	erases bool
}

type tag struct{ key, value string }

type field struct {
	key   string
	value lineprotocol.Value
}

// EstimatePoint is the row for an estimate. Absent numbers are left out.
// A replayed one has a measurement of its own, so that no query takes it for a published one.
func EstimatePoint(e sensor.Estimate) Point {
	p := Point{measurement: estimateMeasurement, target: e.Target, time: e.Time, fields: make([]field, 0, 7)}
	if e.Replayed {
		p.measurement = replayedMeasurement
	}
	p.number("value", e.Value)
	p.number("lower", e.Lower)
	p.number("upper", e.Upper)
	p.number("exceedance", e.Exceedance)
	p.text("quality", string(e.Quality))
	p.text("reason", e.Reasons.String())
	p.text("model", e.Model)
	return p
}

// LabPoint is the row for a sample as its revisions leave it; write it again
// whenever its value or status changes. Only a plain, usable result has a
// value field. When a correction moves a sample's time, also write the old
// result with the status void.
func LabPoint(r sensor.Result) Point {
	p := Point{measurement: labMeasurement, target: r.Target, time: r.SampledAt}
	if r.Status == sensor.LabOK && r.Bound == sensor.Exact {
		p.number("value", r.Value)
	} else {
		p.erases = true
	}
	p.text("result", string(r.Bound)+strconv.FormatFloat(r.Value, 'f', -1, 64))
	p.text("status", string(r.Status))
	return p
}

// AlarmPoint is the row for an alarm's change, at its Since.
func AlarmPoint(a sensor.Alarm) Point {
	p := Point{measurement: alarmMeasurement, kind: tag{"alarm", string(a.Name)}, target: a.Target, time: a.Since}
	p.fields = []field{{"active", lineprotocol.BoolValue(a.Active)}}
	p.text("message", a.Message)
	return p
}

func (p *Point) number(key string, x float64) {
	if value, finite := lineprotocol.FloatValue(x); finite {
		p.fields = append(p.fields, field{key, value})
	}
}

// text adds a string field. A line break would come back as a backslash and an n.
func (p *Point) text(key, s string) {
	value, _ := lineprotocol.StringValue(strings.Map(func(r rune) rune { // Map also mends broken UTF-8
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s))
	p.fields = append(p.fields, field{key, value})
}

// line encodes the point, without a line ending.
func (p Point) line(encoder *lineprotocol.Encoder, plant string) (string, error) {
	if p.time.Before(time.Unix(0, 0)) || p.time.After(time.Unix(0, math.MaxInt64-1)) {
		return "", fmt.Errorf("InfluxDB cannot store the time %s", p.time.UTC().Format(time.RFC3339))
	}
	encoder.Reset()
	encoder.StartLine(p.measurement)
	for _, tag := range [...]tag{p.kind, {"plant", plant}, {"target", p.target}} {
		if tag.value == "" {
			continue
		}
		if err := CheckTag(tag.value); err != nil {
			return "", err
		}
		encoder.AddTag(tag.key, tag.value)
	}
	for _, f := range p.fields {
		encoder.AddField(f.key, f.value)
	}
	encoder.EndLine(p.time)
	return strings.TrimSuffix(string(encoder.Bytes()), "\n"), encoder.Err()
}
