package align

import (
	"math"
	"time"

	"softsensor/sensor"
)

// One input at rest is normal, and all at rest is a controller that has stopped behind a gateway that has not.
const (
	// A stall takes at least stallFrames repeats and stallTime, which a gateway that polls faster than its source does not reach.
	stallFrames = 3
	stallTime   = int64(10 * time.Minute)
	// At a step of seconds, stallRun repeats will do.
	stallRun = 60
	// At a daily step, two repeats over stallDays will, and so few frames allow a chance of stallDaysChance.
	stallDays, stallDaysChance = int64(48 * time.Hour), 1e-6
	// stallChance is how unlikely it must be that the lively inputs all repeat themselves by chance.
	stallChance = 1e-9
)

// markStall makes every input of the frame frozen if all are at rest.
func markStall(f sensor.Frame, probes []probe) {
	if !stalled(f, probes) {
		return
	}
	for i := range probes {
		if inService(f.States[i]) {
			f.Values[i], f.States[i], probes[i].Motion.Still = math.NaN(), sensor.Frozen, stillInStall
		}
	}
}

// inService reports whether an input's last value has a say in whether the plant is at rest.
func inService(state sensor.InputState) bool { return state.Sound() || state == sensor.Frozen }

func stalled(f sensor.Frame, probes []probe) bool {
	var sensed, lively int
	var movedAt int64
	checked, zero, returned := false, true, true
	end := f.Time.UnixNano()
	for i := range probes {
		p := &probes[i]
		if p.sensed {
			sensed++
		}
		if !inService(f.States[i]) {
			continue
		}
		checked, movedAt = checked || p.frozenAfter >= 0, max(movedAt, p.Motion.MovedAt)
		zero, returned = zero && p.Value == 0, returned && (p.Value == 0 || p.Motion.Level == p.Motion.Rest || p.Motion.Still == stillInStall)
		if movedAt == end && !returned {
			return false
		}
		if p.lively() {
			lively++
		}
	}
	switch {
	case sensed < 2 || !checked:
		return false
	case zero, returned && lively >= 2:
		return true
	}
	still, repeats, chance := end-movedAt, int64(0), 1.0
	for i := range probes {
		if p := &probes[i]; inService(f.States[i]) && p.frozenAfter >= 0 {
			n := p.repeatsIn(still)
			if repeats = max(repeats, n); p.lively() {
				chance *= math.Pow(max(1-float64(p.Motion.Liveliness), 0.01), float64(n))
			}
		}
	}
	if repeats >= stallFrames-1 && still >= stallDays && chance <= stallDaysChance {
		return true
	}
	lasting := repeats >= stallFrames && still >= stallTime || repeats >= stallRun
	return lasting && chance <= stallChance || repeats >= frozenFrames && still >= frozenTime
}

func (p *probe) lively() bool { return !p.byException && p.frozenAfter >= 0 && p.Motion.lively() }

// repeatsIn counts the frames of the last stretch of time that showed the value unchanged.
func (p *probe) repeatsIn(stretch int64) int64 {
	frames := stretch / p.step
	if !p.byException {
		frames /= p.Cadence.usual()
	}
	return min(int64(p.Motion.Still), frames)
}
