// Package feature turns frames into the rows that models learn from and estimate with.
package feature

import (
	"time"

	"softsensor/sensor"
)

// History is the stored frames. A fit reads it from another goroutine than the estimates do.
type History interface {
	// Frames visits the frames in (after, until] in time order, on today's
	// step and inputs. Grid times may be absent. The frame's slices are only
	// valid during the visit. A zero after means from the first.
	Frames(after, until time.Time, visit func(sensor.Frame)) error
}

// Window is the frames (From, To] that a lab's sample covers, in Unix nanoseconds.
type Window struct {
	From, To int64
}

// WindowOf returns the frames that the lab's sample covers.
func WindowOf(s sensor.Settings, l sensor.Lab) Window {
	to := s.FrameEnd(l.SampledAt).UnixNano()
	from := to - int64(s.Step)
	if !l.SampledFrom.IsZero() {
		from = min(from, s.FrameEnd(l.SampledFrom.Add(1)).UnixNano()-int64(s.Step))
	}
	return Window{from, to}
}

func instant(ns int64) time.Time { return time.Unix(0, ns).UTC() }

// Start is the stamp of the frame before the window.
func (w Window) Start() time.Time { return instant(w.From) }

// End is the stamp of the window's last frame.
func (w Window) End() time.Time { return instant(w.To) }

// Frames visits the window's frames.
func (w Window) Frames(h History, visit func(sensor.Frame)) error {
	return h.Frames(w.Start(), w.End(), visit)
}
