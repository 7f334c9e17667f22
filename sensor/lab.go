package sensor

import (
	"math"
	"time"
)

// Lab is one revision of a lab result. Revisions are only ever appended: of
// those for the same sample, the one reported last counts.
type Lab struct {
	Target string
	// ID is the laboratory's own name for the sample, if it has one.
	ID string
	// SampledFrom starts a composite sample; for a grab sample it is zero or SampledAt.
	SampledFrom time.Time
	SampledAt   time.Time
	ReportedAt  time.Time
	Value       float64
	Bound       Bound
	Action      LabAction

	// FromAs, SampledAs and ReportedAs say where the three times came from.
	FromAs, SampledAs, ReportedAs TimeSource
	By                            Door
	// Key names the revision. Sample names its sample, unless it is zero: then the ID and the time do.
	// Undoes is the Key of the revision that an Undo takes back.
	Key, Sample, Undoes int64
}

// TimeSource says where a time came from. The numbers are stored.
type TimeSource uint8

// The sources of a time.
const (
	Stated    TimeSource = iota
	DateOnly             // only its date was stated
	Assumed              // from the target's settings
	OnArrival            // when the revision was entered or came in
)

// Door says by which way a revision came. The numbers are stored.
type Door uint8

// The doors.
const (
	ByUnknown Door = iota // format 1 did not record it
	ByMessage
	ByFile
	ByCommand
	ByPage
)

// Typed reports whether a person made the revision by hand.
func (d Door) Typed() bool { return d == ByCommand || d == ByPage }

// IsComposite reports whether the sample was taken over a period.
func (l Lab) IsComposite() bool { return !l.SampledFrom.IsZero() && l.SampledFrom.Before(l.SampledAt) }

// Complete makes a result that states no start a composite, if the target's samples are.
func (t Target) Complete(l Lab) Lab {
	if t.Composite > 0 && l.Action == Report && l.SampledFrom.IsZero() {
		l.SampledFrom, l.FromAs = l.SampledAt.Add(-t.Composite), Assumed
	}
	return l
}

// IDSpan is how far a correction may move a sample's time. Laboratories start
// their numbering again each year or month, so further off an ID names another sample.
const IDSpan = 14 * 24 * time.Hour

// SameSample reports whether two revisions of one target are for the same
// sample: by their IDs or, where either has none, by their sample times.
func (l Lab) SameSample(other Lab) bool {
	if l.ID == "" || other.ID == "" {
		return l.SampledAt.Equal(other.SampledAt)
	}
	return l.ID == other.ID && (l.SampledAt.IsZero() || other.SampledAt.IsZero() || l.SampledAt.Sub(other.SampledAt).Abs() <= IDSpan)
}

// Bound marks a result outside the method's range, whose Value is only a limit.
type Bound string

// The bounds, spelt as they are written before a number.
const (
	Exact Bound = ""
	Below Bound = "<"
	Above Bound = ">"
)

// LabAction is what a revision does to its sample.
type LabAction string

// Void and Accept need only name the sample.
const (
	Report LabAction = ""       // a result, or a correction of one
	Void   LabAction = "void"   // withdraw the result
	Accept LabAction = "accept" // use the result although it looks like a typo
	Undo   LabAction = "undo"   // take an earlier revision back, as if it had never come
)

// LabStatus says what became of a sample's latest result.
type LabStatus string

// The statuses of a result.
const (
	LabOK       LabStatus = "ok"
	LabCensored LabStatus = "censored" // used, as a bound
	LabHeld     LabStatus = "held"     // a likely typo, believed at most in part until accepted or corrected
	LabVoid     LabStatus = "void"
)

// Usable reports whether such a result may teach and score a model.
func (s LabStatus) Usable() bool { return s == LabOK || s == LabCensored }

// Result is a sample as its revisions leave it.
type Result struct {
	// Lab is the latest reported value; its Action is always Report.
	Lab
	// FirstReported is when the sample's first revision was reported.
	FirstReported time.Time
	// Revision is the Key of its latest revision.
	Revision int64
	Status   LabStatus
	// Note explains a result that is held, or void without anyone having voided it.
	Note string
	// Thinned marks an analyser's result that neither teaches nor scores a model, so that it remembers months.
	Thinned bool
}

// Usable reports whether the result may teach and score a model.
func (r Result) Usable() bool { return r.Status.Usable() }

// MaxComposite is the longest composite sample.
const MaxComposite = 31 * 24 * time.Hour

// MaxValue bounds the size of any lab or reading, so that sums of squares stay finite.
const MaxValue = 1e15

// Working is the number to learn from. A censored result lies half its limit
// beyond the limit, which is the usual substitution below a detection limit.
func (l Lab) Working() float64 {
	switch l.Bound {
	case Below:
		return l.Value - math.Abs(l.Value)/2
	case Above:
		return l.Value + math.Abs(l.Value)/2
	default:
		return l.Value
	}
}

// Nearest is the value closest to estimate that the result allows.
func (l Lab) Nearest(estimate float64) float64 {
	switch l.Bound {
	case Below:
		return min(estimate, l.Value)
	case Above:
		return max(estimate, l.Value)
	default:
		return l.Value
	}
}
