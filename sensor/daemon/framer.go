package daemon

import (
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

// framer turns readings into frames, and keeps them in the journal until their frames have closed.
type framer struct {
	*shared
	aligner *align.Aligner
	undated undated
	inputs  []heard
	// ready holds the closed frames that wait their turn.
	ready []sensor.Frame
	// unsaved is set when the Aligner has changed by more than its waiting readings, which the journal has.
	unsaved bool
}

// heard is the latest news of one input.
type heard struct {
	// at is the time of its last reading that was taken.
	at time.Time
	// skew is how far a refused reading since then was stamped ahead or, if negative, behind.
	skew time.Duration
	// refused is when that reading arrived, and blamed until when the gateway's clock explains the input's absence.
	refused, blamed time.Time
	// resumed is the time of the undated reading that ended its last silence.
	resumed time.Time
}

// refuse notes a reading that has missed its frame. One alone is no evidence of a clock, and nor is a gateway that has since fallen silent.
func (h *heard) refuse(r sensor.Reading, arrived time.Time, step time.Duration) {
	if h.skew != 0 {
		h.blamed = arrived.Add(2 * max(step, arrived.Sub(h.refused)))
	}
	h.skew, h.refused = r.Time.Sub(arrived), arrived
}

// note explains why the input's readings are refused.
func (h heard) note() string {
	side := "ahead of"
	if h.skew < 0 {
		side = "behind"
	}
	return fmt.Sprintf("its readings are stamped %s %s this machine's clock: set the gateway's clock and time zone", roughly(h.skew.Abs()), side)
}

// resume takes up the stored readings whose frames had not closed.
func (f *framer) resume(p store.Progress) error {
	s, since := f.settings.Sensor, f.time.since()
	if !since.IsZero() && since.Before(f.aligner.Closed()) { // imported history that runs into the future
		f.aligner = align.New(s)
	}
	for i := range f.inputs {
		f.inputs[i].at = f.aligner.LastReading(i)
	}
	return f.db.Readings.Open(func(r sensor.Reading) {
		// A backup holds a part of a frame whose estimate was made from the whole.
		if p.Restored && p.Live.IsZero() && s.FrameEnd(r.Time).Add(s.Lateness).Before(since) {
			f.journal.AddLate(r)
		} else if f.aligner.Replace(r) == align.Taken {
			f.noteTaken(r)
		}
	})
}

// take handles one reading, and says why if it is refused.
func (f *framer) take(r sensor.Reading, arrived arrival) error {
	if r.Undated {
		var known bool
		if r, known = f.undated.date(r, arrived); !known {
			return nil
		}
		if flushed, ok := f.flushed(r); ok && arrived.prompt && f.aligner.Replace(flushed) == align.Taken {
			f.file(flushed, align.Taken, true)
			return nil
		}
	}
	believed := arrived.at
	if !r.Time.After(arrived.believable) {
		believed = r.Time
	}
	fate := f.aligner.Receive(r, believed)
	if fate == align.Overflow {
		f.closeFrames(queue{overflowing: true})
		fate = f.aligner.Receive(r, believed)
	}
	f.file(r, fate, arrived.repairs)
	input, name := &f.inputs[r.Input], f.settings.Sensor.Inputs[r.Input].Name
	switch fate {
	case align.Late:
		if arrived.prompt {
			input.refuse(r, arrived.at, f.settings.Sensor.Step)
		}
	case align.Early:
		input.refuse(r, arrived.at, f.settings.Sensor.Step)
		return fmt.Errorf("input %s: %s", name, input.note())
	case align.Overflow:
		return fmt.Errorf("input %s sends more readings in a step than can be held: send fewer, or shorten step", name)
	case align.Invalid:
		return fmt.Errorf("input %s: the value %g at %s is no measurement: check the gateway", name, r.Value, r.Time.UTC().Format(time.RFC3339))
	}
	return nil
}

// flushTime allows for a gateway's flush to run over the end of a frame.
const flushTime = 2 * time.Second

// flushed gives one time to an input's undated values in the frame that ends its
// silence, so that only the last counts. A gateway that has been away sends all it
// has kept at once, and the earlier values would pass for the present.
func (f *framer) flushed(r sensor.Reading) (_ sensor.Reading, ok bool) {
	s, input := f.settings.Sensor, &f.inputs[r.Input]
	if r.Kind != sensor.Measured || s.Inputs[r.Input].ByException { // whose values count only for as long as they stood
		return r, false
	}
	if !input.at.IsZero() && r.Time.Sub(input.at) > s.Step*3/2 {
		input.resumed = r.Time
	}
	ok = !input.resumed.IsZero() && !r.Time.After(sensor.Later(s.FrameEnd(input.resumed), input.resumed.Add(flushTime)))
	r.Time = input.resumed
	return r, ok
}

// file counts a reading and stores it. A late one is stored if it may repair the
// history, and is not so old that its gateway's clock must be wrong.
func (f *framer) file(r sensor.Reading, fate align.Fate, repairs bool) {
	switch fate {
	case align.Taken:
		f.counters.Readings++
		f.journal.AddReading(r)
		f.noteTaken(r)
	case align.Duplicate:
		f.counters.Duplicates++
	case align.Late:
		f.counters.Late++
		if repairs && f.time.now().Sub(r.Time) <= longestLeap {
			if f.aligner.Carry(r) {
				r.Standing, f.unsaved = f.aligner.Carries(r.Input), true
			}
			f.journal.AddLate(r)
		}
	}
}

func (f *framer) noteTaken(r sensor.Reading) {
	f.time.heard(r.Time)
	if input := &f.inputs[r.Input]; r.Kind == sensor.Measured {
		input.at, input.skew, input.blamed = sensor.Later(input.at, r.Time), 0, time.Time{}
	}
}

// closeFrames queues the frames that are due, and reports whether any are ready.
func (f *framer) closeFrames(q queue) bool {
	if now := f.time.closeUpTo(q); !now.IsZero() {
		for _, r := range f.undated.release(f.clock) {
			f.file(r, f.aligner.Add(r), true)
		}
		f.aligner.Advance(now, func(frame sensor.Frame) { f.ready, f.unsaved = append(f.ready, frame.Clone()), true })
	}
	return len(f.ready) > 0
}

func (f *framer) next() (frame sensor.Frame) {
	frame, f.ready = f.ready[0], f.ready[1:]
	return frame
}

// rewind lets the frames from now on take readings again, once the clock has been set back.
func (f *framer) rewind(now time.Time) {
	last := f.settings.Sensor.FrameEnd(now).Add(-f.settings.Sensor.Step)
	f.aligner.Rewind(last)
	f.journal.Rewind(last)
	f.ready, f.unsaved = nil, true
	clear(f.inputs)
}

// blameClocks adds the cause when an input is missing because its gateway's clock is wrong.
func (f *framer) blameClocks(e *sensor.Estimate, frame sensor.Frame) {
	for i, input := range f.inputs {
		if frame.Time.Before(input.blamed) && !frame.States[i].Sound() && e.Quality != sensor.Good {
			e.Reasons = append(e.Reasons, sensor.Reason{Cause: sensor.InputSkewed, Input: f.settings.Sensor.Inputs[i].Name, Detail: input.note()})
			return
		}
	}
}

func (f *framer) show(s *status.Snapshot) {
	for i, input := range f.inputs {
		if s.Time.Before(input.blamed) && s.Inputs[i].State != sensor.Fresh.String() {
			s.Inputs[i].Note = input.note()
		}
		s.Inputs[i].SetAge(input.at, s.Time)
		if s.Inputs[i].State == sensor.Missing.String() && input.at.After(f.aligner.Closed()) {
			s.Inputs[i].State = status.Arriving
		}
	}
	f.undated.show(s)
}
