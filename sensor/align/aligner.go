// Package align turns readings into frames, and judges each input on the way.
package align

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// The Aligner's limits.
const (
	// MaxAhead is how far a reading's stamp may lie after its arrival.
	MaxAhead = 5 * time.Minute
	// MaxGap and MaxGapFrames bound a silence that is filled with frames when
	// time crosses it in one jump. Past either, the Aligner skips it.
	MaxGap       = 90 * 24 * time.Hour
	MaxGapFrames = 10_000
	// MaxOpenReadings bounds the readings that wait for their frames to close.
	// The inputs share it evenly, and none gets more than MaxOpenPerInput.
	MaxOpenReadings = 4_000_000
	MaxOpenPerInput = 250_000
)

const (
	// noStamp stands for no time, in Unix nanoseconds.
	noStamp = math.MinInt64
	// endOfStamps is the start of 2201, well short of where nanoseconds overflow.
	endOfStamps = 7_289_654_400 * int64(time.Second)
)

// Fate is what became of a reading.
type Fate uint8

// Only a Taken reading will reach a frame.
const (
	Taken     Fate = iota
	Duplicate      // one of the same input, time and kind is already waiting
	Late           // its frame has closed; see Repair
	Invalid        // no such input, no usable number, or a year outside 1970 to 2200
	Early          // stamped more than MaxAhead after its arrival
	Overflow       // too many readings of its input are waiting
)

func (f Fate) String() string {
	return [...]string{"taken", "duplicate", "late", "invalid", "early", "overflow"}[f]
}

// Aligner turns readings into frames. The frames do not depend on the order or
// the repetition of readings that arrive before their frame closes.
// It is not safe for concurrent use.
type Aligner struct {
	settings sensor.Settings
	step     int64
	// open holds each input's waiting readings, by time and then kind.
	open [][]openReading
	// closed stamps the last frame handed out, and passed the last one that
	// takes no more readings. They differ at the start and after a skipped gap.
	closed, passed int64
	// resume is the frame that held the present at the start or after a skipped
	// gap. Frames begin there unless a reading comes before it.
	resume int64
	probes []probe
	// plant follows how often any input at all is heard.
	plant    cadence
	imputers []imputer
	frame    sensor.Frame
}

type openReading struct {
	time  int64
	value float64
	kind  sensor.ReadingKind
}

// New returns an Aligner that has seen nothing. The step must be positive.
func New(s sensor.Settings) *Aligner {
	n := len(s.Inputs)
	a := &Aligner{
		settings: s, step: int64(s.Step),
		closed: noStamp, passed: noStamp, resume: noStamp,
		open:   make([][]openReading, n),
		probes: make([]probe, n), imputers: newImputers(n, int64(s.Step)),
		frame: sensor.Frame{Values: make([]float64, n), States: make([]sensor.InputState, n)},
	}
	for i, in := range s.Inputs {
		a.probes[i] = newProbe(in, a.step)
	}
	return a
}

// Receive is Add under the wall clock: it refuses a reading from the future.
func (a *Aligner) Receive(r sensor.Reading, arrival time.Time) Fate {
	if r.Time.Sub(arrival) > MaxAhead {
		return Early
	}
	return a.Add(r)
}

// Add keeps a reading until its frame closes. It never moves time.
func (a *Aligner) Add(r sensor.Reading) Fate {
	if !wellFormed(a.settings, r) {
		return Invalid
	}
	next := openReading{r.Time.UnixNano(), r.Value, r.Kind}
	if next.time <= a.passed {
		return Late
	}
	open := a.open[r.Input]
	at := len(open)
	if at > 0 && next.time <= open[at-1].time {
		var found bool
		if at, found = slices.BinarySearchFunc(open, next, compareOpen); found {
			return Duplicate
		}
	}
	if len(open) >= min(MaxOpenPerInput, MaxOpenReadings/len(a.open)) {
		return Overflow
	}
	a.open[r.Input] = slices.Insert(open, at, next)
	return Taken
}

// compareOpen puts a value after any news of the same instant, so that a source
// that dies and is reborn within one tick of its clock ends up alive.
func compareOpen(x, y openReading) int {
	return cmp.Or(cmp.Compare(x.time, y.time), cmp.Compare(y.kind, x.kind))
}

func wellFormed(s sensor.Settings, r sensor.Reading) bool {
	return r.Input >= 0 && r.Input < len(s.Inputs) && r.Kind <= sensor.SourceDead && stampable(r.Time) &&
		(r.Kind != sensor.Measured || math.Abs(r.Value) < sensor.MaxValue)
}

func stampable(t time.Time) bool {
	return t.Unix() >= 0 && t.Unix() < endOfStamps/int64(time.Second)
}

// Advance closes, in order, every frame whose end plus the lateness is before
// now. Each frame is only valid during its call. Time never runs backwards
// here; see Rewind.
func (a *Aligner) Advance(now time.Time, closed func(sensor.Frame)) {
	if !stampable(now) {
		return
	}
	due := a.frameEnd(now.UnixNano()-int64(a.settings.Lateness)) - a.step
	if due <= a.passed {
		return
	}
	present := a.frameEnd(now.UnixNano())
	for {
		wake := min(a.firstOpen(), present)
		if a.resume != noStamp {
			wake = min(wake, a.resume)
		}
		end := a.nextFrame(wake)
		if end > due {
			if end != a.closed+a.step && a.resume == noStamp {
				a.resume = present
			}
			break
		}
		a.closeOpen(end, closed)
	}
	a.passed = due
}

// Flush closes every frame up to the last that holds a reading.
func (a *Aligner) Flush(closed func(sensor.Frame)) {
	for first := a.firstOpen(); first != math.MaxInt64; first = a.firstOpen() {
		a.closeOpen(a.nextFrame(first), closed)
	}
}

// Closed returns the stamp of the last closed frame, or the zero time.
func (a *Aligner) Closed() time.Time {
	if a.closed == noStamp {
		return time.Time{}
	}
	return time.Unix(0, a.closed).UTC()
}

// Rewind lets the frames after last take readings again, once a clock that had
// run ahead is set right. The waiting readings are dropped, and if later frames
// were closed, so is all that was learnt about the inputs. A zero last means no frame.
func (a *Aligner) Rewind(last time.Time) {
	if !last.Before(a.Closed()) {
		a.passed, a.resume = a.closed, noStamp
		clear(a.open)
		return
	}
	*a = *New(a.settings)
	if stampable(last) {
		a.closed = last.UnixNano() / a.step * a.step
		a.passed = a.closed
	}
}

func (a *Aligner) frameEnd(t int64) int64 {
	return a.settings.FrameEnd(time.Unix(0, t)).UnixNano()
}

// firstOpen returns the first frame that holds a reading, or math.MaxInt64.
func (a *Aligner) firstOpen() int64 {
	first := int64(math.MaxInt64)
	for _, open := range a.open {
		if len(open) > 0 {
			first = min(first, open[0].time)
		}
	}
	if first == math.MaxInt64 {
		return first
	}
	return a.frameEnd(first)
}

// nextFrame returns the frame to close next, when all is silent until the frame wake.
func (a *Aligner) nextFrame(wake int64) int64 {
	if a.closed == noStamp {
		return wake
	}
	if gap := wake - a.closed - a.step; gap > int64(MaxGap) || gap/a.step > MaxGapFrames {
		return wake
	}
	return a.closed + a.step
}

func (a *Aligner) closeOpen(end int64, closed func(sensor.Frame)) {
	for i, open := range a.open {
		n := 0
		for ; n < len(open) && open[n].time <= end; n++ {
			a.probes[i].take(open[n], end)
		}
		// Reusing the room is cheap while little waits; a backlog is let go of instead.
		if len(open) <= 4*n {
			a.open[i] = slices.Delete(open, 0, n)
		} else {
			a.open[i] = open[n:]
		}
	}
	a.closeFrame(end, closed)
}

// closeFrame hands out the frame whose readings the probes have taken.
func (a *Aligner) closeFrame(end int64, closed func(sensor.Frame)) {
	heard, periodic := false, false
	for i := range a.probes {
		if p := &a.probes[i]; p.sensed {
			heard, periodic = heard || p.heard, periodic || !p.byException
		}
	}
	if heard {
		a.plant.note(end, a.step)
	}
	patience := int64(0)
	if !periodic {
		patience = exceptionPatience
	}
	plantAlive := heard || a.plant.expects(end, a.step, patience)
	for i := range a.probes {
		a.frame.Values[i], a.frame.States[i] = a.probes[i].finish(end, plantAlive)
		if !a.probes[i].sensed { // package derive fills it in
			a.frame.Values[i], a.frame.States[i] = math.NaN(), sensor.Missing
		}
	}
	a.frame.Time = time.Unix(0, end).UTC()
	markStall(a.frame, a.probes)
	for g := range a.imputers {
		a.imputers[g].complete(a.frame, a.probes)
	}
	a.closed, a.passed, a.resume = end, max(a.passed, end), noStamp
	closed(a.frame)
}
