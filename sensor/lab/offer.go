package lab

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// Offer is what a door has parsed: one message, row or entry about one sample.
type Offer struct {
	// Lab leaves zero the times that were not stated. A DateOnly time is the day's start, in the zone that it was read in.
	sensor.Lab
	// Then voids or accepts the result that comes with it.
	Then sensor.LabAction
	// Unit is the value's, as written; empty means the target's.
	Unit string
	// Bare marks a value alone, which was sampled on arrival.
	Bare bool
	// Stamped marks a value with nothing but a gateway's timestamp, which a tag that holds the result renews each time.
	Stamped bool
	// Redelivered marks a message that the broker says it may have sent before.
	Redelivered bool
	// Revises is the sample time of the stored result that a person has picked to change,
	// and Seen that result's Revision when they did, or zero.
	Revises time.Time
	Seen    int64
	// Place says where it was read, such as a file and a line.
	Place string
}

// Offers returns an offer for each revision, as it is.
func Offers(labs ...sensor.Lab) []Offer {
	offers := make([]Offer, len(labs))
	for i, l := range labs {
		offers[i].Lab = l
	}
	return offers
}

// Terms are what holds for all the offers that come together.
type Terms struct {
	Door sensor.Door
	Now  time.Time
	// Arrived is the sample time of a bare value. It is zero while the clock is in doubt.
	Arrived time.Time
	// Replay means that the data drive the clock, so that they may lie after Now.
	Replay bool
	// Replace lets a file undo another file's correction, and a command move a sample to another day.
	Replace bool
}

const (
	// MaxID is the most characters in a sample's ID.
	MaxID = 255
	// clockSlack is how far in the future a sample may lie, for a watch that is fast.
	clockSlack = 5 * time.Minute
	// defaultDelay applies to a target that has no lab delay: a result is never known at once.
	defaultDelay = 24 * time.Hour
	// The years that the store can hold, with room to spare.
	firstYear, lastYear = 1971, 2200
)

// tidy puts an offer's value in the target's unit and gives a bare one its time. It says what is wrong, if anything.
func (t Terms) tidy(o *Offer, target sensor.Target) Why {
	o.ID, o.By = strings.TrimSpace(o.ID), t.Door
	if o.Bare {
		if o.SampledAt, o.SampledAs = t.Arrived, sensor.OnArrival; t.Arrived.IsZero() {
			return ClockInDoubt
		}
	}
	if o.Action != sensor.Report {
		o.Value, o.Bound = 0, sensor.Exact
	} else if o.Unit != "" {
		conversion, err := notation.Convert(o.Unit, target.Unit)
		if err != nil {
			return OtherUnit
		}
		o.Value = conversion.Apply(o.Value)
	}
	switch {
	case !utf8.ValidString(o.ID) || utf8.RuneCountInString(o.ID) > MaxID || strings.ContainsFunc(o.ID, unicode.IsControl):
		o.ID = ""
		return BadID
	case o.Action != sensor.Report && o.Action != sensor.Void && o.Action != sensor.Accept:
		return BadAction
	case o.SampledAt.IsZero() && o.Revises.IsZero() && (o.ID == "" || o.Action == sensor.Report && t.Door != sensor.ByCommand):
		return NoSampleTime
	case !o.SampledAt.IsZero() && (o.SampledAt.Year() < firstYear || o.SampledAt.Year() > lastYear), o.ReportedAt.Year() > lastYear:
		return BadYear
	case !(o.Value > -sensor.MaxValue && o.Value < sensor.MaxValue):
		return BadValue
	// A message from the future is kept, as it may be this machine's clock that is wrong, and nobody is there to ask.
	case o.Action == sensor.Report && t.Door != sensor.ByMessage && !t.Replay && o.SampledAt.Sub(t.Now) > clockSlack:
		return InTheFuture
	}
	return Plain
}

// date gives a revision, whose sample time is settled, the time from which it counts.
func (t Terms) date(l *sensor.Lab, target sensor.Target) Why {
	usual := l.SampledAt.Add(cmp.Or(target.LabDelay, defaultDelay))
	switch {
	case l.ReportedAs == sensor.DateOnly && !l.ReportedAt.IsZero():
		l.ReportedAt = l.ReportedAt.AddDate(0, 0, 1)
	case !l.ReportedAt.IsZero():
	case t.Door == sensor.ByFile, t.Door == sensor.ByMessage && t.Replay && l.SampledAt.After(t.Now):
		l.ReportedAt, l.ReportedAs = usual, sensor.Assumed
	default:
		l.ReportedAt, l.ReportedAs = sensor.Later(t.Now, l.SampledAt), sensor.OnArrival
	}
	switch {
	case l.ReportedAt.Before(l.SampledAt):
		return ReportedEarly
	case !l.SampledFrom.IsZero() && (l.SampledFrom.After(l.SampledAt) || l.SampledAt.Sub(l.SampledFrom) > sensor.MaxComposite):
		return BadStart
	case l.ReportedAs != sensor.Stated && !t.Replay && l.ReportedAt.After(t.Now):
		l.ReportedAt = sensor.Later(t.Now, l.SampledAt) // it is known already
	}
	l.SampledFrom, l.SampledAt, l.ReportedAt = l.SampledFrom.UTC(), l.SampledAt.UTC(), l.ReportedAt.UTC()
	return Plain
}
