package align

import (
	"math"
	"time"

	"softsensor/sensor"
)

// exceptionPatience is the least silence that counts against a source which
// speaks only on change.
const exceptionPatience = int64(time.Hour)

// probe judges one input. It takes a frame's readings in time order, and is
// then asked to finish the frame.
type probe struct {
	probeMemory
	step, staleAfter, frozenAfter         int64
	min, max                              float64
	byException, keepSpikes, flow, sensed bool
	// changedAt is the time of the last reading that was of the input itself. It is stored beside the memory.
	changedAt int64

	// The rest describes the frame in progress.
	heard, measured, moved bool
	// sum adds up weighted distances from origin, so that the mean of equal
	// values is exactly that value.
	origin, sum, weight float64
	// suspectHere tells that the suspect reading belongs to this frame.
	suspectHere bool
}

// probeMemory is what a probe keeps from frame to frame. It is stored as laid
// out here, so a change needs a new stateFormat.
type probeMemory struct {
	// Value is the last accepted reading, and HeardAt the time of the last reading of any kind.
	Value   float64
	HeardAt int64
	// State is Carried while Value stands, and otherwise says why it does not.
	State sensor.InputState
	// SourceHeard tells that the source has been heard apart from this input.
	SourceHeard bool
	Cadence     cadence
	Range       envelope
	Spikes      spikeGuard
	Motion      motion
}

func newProbe(in sensor.Input, step int64) probe {
	p := probe{
		step: step, staleAfter: int64(in.StaleAfter), frozenAfter: int64(in.FrozenAfter),
		byException: in.ByException, keepSpikes: in.KeepSpikes, flow: in.Flow, sensed: in.Sensed(),
	}
	p.min, p.max = validRange(in)
	p.State, p.Range = sensor.Missing, emptyEnvelope()
	return p
}

func validRange(in sensor.Input) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if in.Min != nil {
		low = *in.Min
	}
	if in.Max != nil {
		high = *in.Max
	}
	return low, high
}

func (p *probe) take(r openReading, end int64) {
	if p.byException {
		p.weighUntil(r.time, end)
	} else if r.kind == sensor.SourceAlive {
		return // a periodic input must speak for itself
	}
	switch {
	case r.kind == sensor.SourceAlive:
		p.SourceHeard = true
	case r.kind == sensor.SourceDead:
		p.State = sensor.Missing
	case r.kind == sensor.Faulty:
		p.State = sensor.BadQuality
	case r.value < p.min || r.value > p.max:
		p.State = sensor.OutOfRange
	case p.byException:
		p.accept(r.value)
	default:
		p.screen(r)
	}
	if r.kind != sensor.SourceAlive {
		p.changedAt = r.time
	}
	p.HeardAt, p.heard = r.time, true
}

// screen accepts a periodic reading, or keeps it back until the next one shows
// whether it was a spike or the start of something real.
func (p *probe) screen(r openReading) {
	switch {
	case p.State == sensor.Spike:
		if p.Range.exceededBy(r.value, spikeReturn) && p.suspectHere {
			p.accept(p.Spikes.Suspect)
		}
	case !p.keepSpikes && p.Spikes.suspects(r.value, r.time-p.HeardAt, &p.Range, p.flow):
		p.Spikes.Suspect, p.State, p.suspectHere = r.value, sensor.Spike, true
		return
	}
	p.accept(r.value)
}

func (p *probe) accept(value float64) {
	if value != p.Value {
		p.moved = true
		p.Spikes.noteMove()
	}
	p.Range.include(value)
	p.Value, p.State, p.measured = value, sensor.Carried, true
	if !p.byException {
		p.weigh(value, 1)
	}
}

func (p *probe) weigh(value, weight float64) {
	if p.weight == 0 {
		p.origin = value
	}
	p.sum += (value - p.origin) * weight
	p.weight += weight
}

// weighUntil counts a by-exception value for the time that it stood in this frame.
func (p *probe) weighUntil(t, end int64) {
	if stood := t - max(p.HeardAt, end-p.step); p.State == sensor.Carried && stood > 0 {
		p.weigh(p.Value, float64(stood))
	}
}

func (p *probe) finish(end int64, plantAlive bool) (float64, sensor.InputState) {
	if p.heard {
		p.Cadence.note(end, p.step)
	}
	value, state := p.judge(end, plantAlive)
	p.heard, p.measured, p.moved, p.suspectHere = false, false, false, false
	p.sum, p.weight = 0, 0
	return value, state
}

func (p *probe) judge(end int64, plantAlive bool) (float64, sensor.InputState) {
	if !p.heard && !p.current(end, plantAlive) {
		return math.NaN(), sensor.Missing
	}
	value, state := p.Value, p.State
	if p.byException {
		p.weighUntil(end, end)
	}
	if p.measured {
		state = sensor.Fresh
	}
	if p.weight > 0 {
		value = p.origin + p.sum/p.weight
	}
	if p.moved { // an input at rest keeps its range, however long it rests
		p.Range.age(end, p.step)
	}
	if p.measured || p.byException && state.Sound() {
		p.Motion.note(p.moved, p.Value, end)
	}
	if !p.byException && state.Sound() && p.Motion.frozen(p.Cadence.Last, p.frozenAfter, &p.Range) {
		state = sensor.Frozen
	}
	if !state.Sound() {
		value = math.NaN()
	}
	return value, state
}

// current reports whether the last reading still counts in a frame without any.
func (p *probe) current(end int64, plantAlive bool) bool {
	switch {
	case p.staleAfter > 0:
		return end-p.HeardAt <= p.staleAfter
	case !p.byException:
		return p.Cadence.expects(end, p.step, 0)
	case p.SourceHeard && p.Cadence.established():
		return plantAlive && p.Cadence.expects(end, p.step, exceptionPatience)
	}
	// Its silence says nothing about its source, so the plant's must.
	return plantAlive
}
