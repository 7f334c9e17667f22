package lab

import (
	"cmp"
	"time"

	"softsensor/sensor"
)

// Entry is one sample in a Book.
type Entry struct {
	sensor.Result
	// Revised is when the result last changed after its first report.
	Revised time.Time

	// history holds the positions of its revisions in the Book, in the order in which they count.
	history []int32
	// decided is the door of the last revision that changed it.
	decided          sensor.Door
	voided, accepted bool
	// vague marks a bound that every usual result meets, as a diluted sample gives. It says nothing.
	vague bool
	// stuck marks a repeat of a value that used to move.
	stuck bool
	// told is how it stood when Book.Add last returned.
	told standing
}

type standing struct {
	status         sensor.LabStatus
	vague, thinned bool
}

// Teaches reports whether a model may learn from the result.
func (e *Entry) Teaches() bool { return e.informs() && !e.Thinned }

// informs reports whether the result shows what is usual.
func (e *Entry) informs() bool { return e.Usable() && !e.vague }

// revise applies the next of its revisions, and reports whether that changed the result.
func (e *Entry) revise(l sensor.Lab) bool {
	first := e.SampledAt.IsZero()
	e.Revision = l.Key
	switch {
	case l.Action != sensor.Report && first,
		l.Action == sensor.Void && e.voided,
		l.Action == sensor.Accept && e.accepted && !e.voided,
		l.Action == sensor.Report && !e.voided && sameWord(e.Lab, l) && (l.Sample == 0 || l.ID == e.ID):
		return false
	case l.Action == sensor.Void:
		e.voided = true
	case l.Action == sensor.Accept:
		e.voided, e.accepted = false, true
	default:
		if l.Sample == 0 {
			l.ID = cmp.Or(l.ID, e.ID)
		}
		l.Sample = e.Sample
		e.Lab, e.voided, e.accepted = l, false, false
	}
	if e.decided = l.By; first {
		e.FirstReported = l.ReportedAt
	} else {
		e.Revised = l.ReportedAt
	}
	switch e.Status, e.Note = sensor.LabOK, ""; {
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
