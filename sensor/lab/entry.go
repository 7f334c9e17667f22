package lab

import (
	"cmp"
	"time"

	"softsensor/sensor"
)

// Entry is one sample in a Book. It is a sensor.Result in less than half the room, since several books hold years of them.
type Entry struct {
	// Lab is the latest reported value. The books share it, so it never changes.
	*sensor.Lab
	// Revision is the Key of its latest revision.
	Revision int64
	Status   sensor.LabStatus
	note     string
	// first is its first report, and revised the last revision that has changed it since, or nil.
	first, revised *sensor.Lab
	// history holds the positions of its revisions in the Book, in the order in which they count.
	history []int32

	Thinned bool
	// decided is the door of the last revision that changed it.
	decided          sensor.Door
	voided, accepted bool
	// vague marks a bound that every usual result meets, as a diluted sample gives. It says nothing.
	vague bool
	// stuck marks a repeat of a value that used to move.
	stuck bool
	// calm is set if it was judged by a full window of results, with none held among them.
	calm bool
	// told is how it stood when Book.Add last returned, or zero.
	told standing
}

// standing has a bit for each thing that screening decides, and one that is always set.
type standing uint8

func (e *Entry) standing() (bits standing) {
	for _, bit := range [...]bool{true, e.Usable(), e.Status == sensor.LabHeld, e.vague, e.Thinned} {
		if bits <<= 1; bit {
			bits++
		}
	}
	return bits
}

// Result returns a copy of the sample as it stands.
func (e *Entry) Result() sensor.Result {
	return sensor.Result{Lab: *e.Lab, FirstReported: e.FirstReported(), Revision: e.Revision, Status: e.Status, Note: e.note, Thinned: e.Thinned}
}

// FirstReported is when the sample's first revision was reported.
func (e *Entry) FirstReported() time.Time { return e.first.ReportedAt }

// Revised is when the result last changed after its first report, or zero.
func (e *Entry) Revised() time.Time {
	if e.revised == nil {
		return time.Time{}
	}
	return e.revised.ReportedAt
}

// Usable reports whether the result may teach and score a model.
func (e *Entry) Usable() bool { return e.Status.Usable() }

// Counts reports whether the result is scored and brings a refit nearer, as even a likely typo does.
func (e *Entry) Counts() bool { return e.Status != sensor.LabVoid && !e.Thinned }

// Teaches reports whether a model may learn from the result.
func (e *Entry) Teaches() bool { return e.informs() && !e.Thinned }

// informs reports whether the result shows what is usual.
func (e *Entry) informs() bool { return e.Usable() && !e.vague }

// revise applies the next of its revisions, and reports whether that changed the result.
func (e *Entry) revise(l *sensor.Lab) bool {
	first := e.first == nil
	e.Revision = l.Key
	switch {
	case l.Action != sensor.Report && first,
		l.Action == sensor.Void && e.voided,
		l.Action == sensor.Accept && e.accepted && !e.voided,
		l.Action == sensor.Report && !first && !e.voided && sameWord(*e.Lab, *l) && (l.Sample == 0 || l.ID == e.ID):
		return false
	case l.Action == sensor.Void:
		e.voided = true
	case l.Action == sensor.Accept:
		e.voided, e.accepted = false, true
	default:
		if l.Sample == 0 {
			l = new(*l)
			l.ID, l.Sample = cmp.Or(l.ID, e.ID), e.Sample
		}
		e.Lab, e.voided, e.accepted = l, false, false
	}
	if e.decided = l.By; first {
		e.first = l
	} else {
		e.revised = l
	}
	switch e.Status, e.note = sensor.LabOK, ""; {
	case e.voided:
		e.Status = sensor.LabVoid
	case e.Bound != sensor.Exact:
		e.Status = sensor.LabCensored
	}
	return true
}

// sameWord reports whether two revisions of a sample say the same.
func sameWord(a, b sensor.Lab) bool {
	return a.Action == b.Action && (a.Action != sensor.Report ||
		sameValue(a, b) && a.SampledAt.Equal(b.SampledAt) && a.SampledFrom.Equal(b.SampledFrom))
}

func sameValue(a, b sensor.Lab) bool { return a.Value == b.Value && a.Bound == b.Bound }
