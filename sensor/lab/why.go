package lab

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"softsensor/sensor"
)

// Why is the reason for a Row's outcome.
type Why string

// Plain is no reason: the outcome says it all.
const Plain Why = ""

// BorneOut marks a new result that would have been held, but for others like it in its batch.
const BorneOut Why = "borne_out"

// Why an offer is refused.
const (
	NoTarget      Why = "no_target"
	NoSampleTime  Why = "no_sample_time"
	ClockInDoubt  Why = "clock_in_doubt"
	InTheFuture   Why = "in_the_future"
	BadYear       Why = "bad_year"
	ReportedEarly Why = "reported_early"
	BadStart      Why = "bad_start"
	BadValue      Why = "bad_value"
	BadID         Why = "bad_id"
	BadAction     Why = "bad_action"
	OtherUnit     Why = "other_unit"
	Crowded       Why = "crowded"
	Taken         Why = "taken"   // its sample has another result
	ChangedSince  Why = "changed" // the result is no longer as it was seen
)

// Why what a person typed is refused, and what a file or a message brings is passed over or kept apart.
const (
	NoSuchSample Why = "no_such_sample"
	Ambiguous    Why = "ambiguous"
	ReusedID     Why = "reused_id"
)

// Why an offer is overruled.
const (
	Decided    Why = "decided"    // it repeats what has since been corrected or voided
	Superseded Why = "superseded" // a file has since corrected it
	Outdated   Why = "outdated"   // it was reported before the revision that counts
	Undone     Why = "undone"
)

// Explain words the reason for an operator, with times in the plant's zone. It is empty for a row that needs none.
func (r Row) Explain(zone *time.Location) string {
	o, stored := r.Offered, "none"
	if r.Old != nil {
		stored = Describe(*r.Old, zone)
	}
	switch r.Why {
	case NoTarget:
		return fmt.Sprintf("there is no target %.40q", o.Target)
	case NoSampleTime:
		if o.By == sensor.ByMessage {
			return "the " + o.Target + " lab has no sample time: add sampled_at"
		}
		return "the sample time is missing: say when the sample was taken"
	case ClockInDoubt:
		return "the lab " + Value(o) + " has no sampled_at and the clock is in doubt: send it again with its sample time"
	case InTheFuture:
		return "the sample time " + Clock(o.SampledAt, zone) + " is in the future: check the date, the time zone and this machine's clock"
	case BadYear:
		return fmt.Sprintf("a year is outside %d to %d: correct the date", firstYear, lastYear)
	case ReportedEarly:
		return fmt.Sprintf("the result is reported at %s, before its sample was taken at %s: check both times and their time zone", Clock(o.ReportedAt, zone), Clock(o.SampledAt, zone))
	case BadStart:
		return "a composite must start before it ends, by at most 31 days: check its start and its end"
	case BadValue:
		return fmt.Sprintf("the value %g is no measurement: give a number between -1e15 and 1e15", o.Value)
	case BadID:
		return fmt.Sprintf("the sample ID must be one line of at most %d characters", MaxID)
	case BadAction:
		return fmt.Sprintf("there is no action %.40q: give void or accept, or none for a result", o.Action)
	case OtherUnit:
		return fmt.Sprintf("the unit %.30q cannot be converted to that of %s: give the result in that unit", r.Unit, o.Target)
	case Crowded:
		return fmt.Sprintf("more than %d %s samples have the time %s: give each its own time", mostAtOnce, o.Target, Clock(o.SampledAt, zone))
	case Taken:
		return "there is already a result for this sample, " + stored + ": correct that one, or give each sample its own ID"
	case ChangedSince:
		if r.Old == nil {
			return "this result has been removed since you opened it, and nothing was saved"
		}
		return "this result has changed since you opened it, and nothing was saved: it is now " + stored
	case NoSuchSample:
		sample := o.Target + " sample"
		if o.ID != "" {
			sample += fmt.Sprintf(" %q", o.ID)
		}
		if at := o.SampledAt; !at.IsZero() {
			sample += " of " + Clock(at, zone)
		}
		return "there is no " + sample + ": check its time and ID against the list"
	case Ambiguous:
		return "more than one " + o.Target + " sample fits: give its exact time, and its ID if it has one"
	case ReusedID:
		if r.Outcome == Refused {
			return fmt.Sprintf("the ID %q belongs to another sample, %s: correct that one, or give each sample its own ID", o.ID, stored)
		}
		return fmt.Sprintf("another sample has the ID %q too, and both are kept", o.ID)
	case BorneOut:
		return "it is far from the stored results, and is used only because others like it came with it: correct them if they are typos"
	case Decided:
		return "it has since been corrected or voided, and that stands"
	case Superseded:
		return "another file has since corrected it, and that stands"
	case Outdated:
		return "a revision with a later report time still counts"
	case Undone:
		return "it has been undone, and that stands"
	}
	if r.Outcome == Held {
		return r.New.Note
	}
	return ""
}

// Tell says what a row that changes a result does, with times in the plant's zone.
func (r Row) Tell(zone *time.Location) string {
	switch {
	case r.New == nil:
		return "removed " + Describe(*r.Old, zone)
	case r.Old == nil:
		return "entered " + Describe(*r.New, zone)
	case !sameWord(r.Old.Lab, r.New.Lab) || r.Old.ID != r.New.ID:
		return "changed " + Describe(*r.Old, zone) + " to " + Describe(*r.New, zone)
	case r.New.Status == sensor.LabVoid:
		return "voided " + Describe(*r.Old, zone)
	case r.Old.Status == sensor.LabVoid:
		return "brought back " + Describe(*r.New, zone)
	case r.New.Status == sensor.LabHeld:
		return "put back in review " + Describe(*r.New, zone)
	}
	return "accepted " + Describe(*r.New, zone)
}

// Value spells a result as a laboratory does.
func Value(l sensor.Lab) string { return string(l.Bound) + strconv.FormatFloat(l.Value, 'f', -1, 64) }

// Describe names a result in a sentence.
func Describe(r sensor.Result, zone *time.Location) string {
	text := r.Target + " " + Value(r.Lab) + " sampled " + Clock(r.SampledAt, zone)
	if r.IsComposite() {
		text = r.Target + " " + Value(r.Lab) + " sampled " + Clock(r.SampledFrom, zone) + " until " + Clock(r.SampledAt, zone)
	}
	if r.Status == sensor.LabVoid {
		text += " (void)"
	}
	return text
}

// Clock spells a time for an operator.
func Clock(t time.Time, zone *time.Location) string {
	return t.In(cmp.Or(zone, time.UTC)).Format("2 Jan 2006 15:04")
}

// RefusedError is a refused offer.
type RefusedError struct {
	Row
	zone *time.Location
}

func (e *RefusedError) Error() string {
	if e.Place == "" {
		return e.Explain(e.zone)
	}
	return e.Place + ": " + e.Explain(e.zone)
}
