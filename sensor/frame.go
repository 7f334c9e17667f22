package sensor

import (
	"slices"
	"time"
)

// Reading is what one message says of one input.
type Reading struct {
	// Input is a position in Settings.Inputs.
	Input int
	Time  time.Time
	Value float64
	Kind  ReadingKind
	// Undated tells that the message gave no time, so that Time is its arrival. It is not stored.
	Undated bool
	// Standing marks a late reading whose value has stood since, up to the last closed frame. It is not stored.
	Standing bool
}

// ReadingKind tells a value from news about its source. The numbers are stored.
type ReadingKind uint8

// Only a Measured reading has a value.
const (
	Measured    ReadingKind = iota
	Faulty                  // the gateway flagged it, or it was a sentinel
	SourceAlive             // its source spoke without mentioning it
	SourceDead              // its source announced its own end
)

// InputState says where a frame's value came from, or why there is none.
// The numbers are stored.
type InputState uint8

// The states of an input in a frame.
const (
	Fresh      InputState = iota // measured in this frame
	Carried                      // the last value, still recent enough; users see it as "held"
	Missing                      // never seen, stale, or its source is dead
	OutOfRange                   // outside the valid range
	Frozen                       // has not moved for too long
	BadQuality                   // flagged by the gateway
	Spike                        // one wild reading, which no second one has confirmed
)

// Sound reports whether the value is a measurement, fit to train on.
func (s InputState) Sound() bool { return s <= Carried }

func (s InputState) String() string {
	return [...]string{"fresh", "held", "missing", "out of range", "frozen", "bad quality", "spike"}[s]
}

// Frame holds every input over (Time - Step, Time], in the order of Settings.Inputs.
type Frame struct {
	Time time.Time
	// Values is NaN where there is no value. A number whose state is not
	// Sound was imputed from the other inputs.
	Values []float64
	States []InputState
}

// Clone returns a frame that shares no memory with f.
func (f Frame) Clone() Frame { return Frame{f.Time, slices.Clone(f.Values), slices.Clone(f.States)} }

// Series is one input's history.
type Series struct {
	// Times is in Unix nanoseconds, ascending. Series may share it.
	Times []int64
	// Values is NaN where there is no value, and +Inf where the reading was Faulty.
	Values []float64
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
