package align

import (
	"math"
	"time"

	"softsensor/sensor"
)

// envelope is the range of an input's accepted readings over the present and
// the previous period.
type envelope struct {
	Low, High float32
	// NewLow and NewHigh cover the present period alone, which ends at Until.
	NewLow, NewHigh float32
	Until           int64
}

// An envelope's period spans the weekly cycle, and enough frames at a long step.
const (
	envelopePeriod = int64(14 * 24 * time.Hour)
	envelopeFrames = 100
)

func emptyEnvelope() envelope {
	return envelope{Low: sensor.MaxValue, High: -sensor.MaxValue, NewLow: sensor.MaxValue, NewHigh: -sensor.MaxValue}
}

func (e *envelope) include(value float64) {
	v := float32(value)
	if v < e.NewLow {
		e.NewLow, e.Low = v, min(e.Low, v)
	}
	if v > e.NewHigh {
		e.NewHigh, e.High = v, max(e.High, v)
	}
}

// age forgets the previous period once the present one is over.
func (e *envelope) age(now, step int64) {
	if now >= e.Until {
		low, high := e.NewLow, e.NewHigh
		*e = emptyEnvelope()
		e.Low, e.High, e.Until = low, high, now+max(envelopePeriod, envelopeFrames*step)
	}
}

// exceededBy reports whether the value lies outside by more than so many widths.
func (e *envelope) exceededBy(value, widths float64) bool {
	low, high := float64(e.Low), float64(e.High)
	margin := widths * (high - low)
	return value < low-margin || value > high+margin
}

// spikeGuard picks out readings that need a second one to be believed.
type spikeGuard struct {
	// Suspect is the reading kept back while the probe's state is Spike.
	Suspect float64
	// Moves counts changes of value, up to spikeWarmUp.
	Moves uint8
}

const (
	// spikeWidths is how far outside the envelope a suspect lies, in its widths,
	// and spikeReturn how near the next reading must be to make it a spike.
	spikeWidths = 3
	spikeReturn = 1
	// spikeWarmUp is how many changes make the envelope worth trusting.
	spikeWarmUp = 50
	// spikeGap is the longest time between readings at which one alone is
	// doubted. At a slower pace, a whole real upset fits in one reading.
	spikeGap = int64(time.Hour)
	// stormFactor is how many times its highest recent value a flow may reach at once.
	stormFactor = 5
)

func (g *spikeGuard) noteMove() {
	if g.Moves < spikeWarmUp {
		g.Moves++
	}
}

func (g *spikeGuard) suspects(value float64, gap int64, usual *envelope, flow bool) bool {
	if !usual.exceededBy(value, spikeWidths) || g.Moves < spikeWarmUp || gap > spikeGap || usual.Low == usual.High {
		return false
	}
	return !flow || value < 0 || value > stormFactor*float64(usual.High)
}

// motion tells a stuck probe from an input that is at rest.
type motion struct {
	// MovedAt stamps the last frame in which the value changed.
	MovedAt int64
	// Still counts the measured frames since, and Frames all of them; both saturate.
	Still, Frames uint16
	// Liveliness is the share of recent frames with a change, as of MovedAt.
	Liveliness float32
	// Level is the value since MovedAt, and Rest the last one that stood for
	// long. A probe seldom sticks twice at the same value; a set point does.
	Level, Rest float32
}

// By default an input is frozen only if it used to change in most frames and
// has not for both so many frames and so long.
const (
	frozenLiveliness = 0.5
	frozenFrames     = 24
	frozenTime       = int64(3 * time.Hour)
	livelinessFrames = 500
	// stillInStall is the Still of an input that has not moved since all were at rest.
	stillInStall = math.MaxUint16
)

func (m *motion) note(moved bool, value float64, end int64) {
	if !moved && m.Frames > 0 {
		m.Still += min(1, math.MaxUint16-m.Still)
		return
	}
	// One long freeze must not pass for a habit, or the next would go unseen.
	frames := min(m.Still, 2*frozenFrames) + 1
	if m.Still == stillInStall {
		frames = 1
	}
	m.Frames = min(m.Frames+frames, livelinessFrames)
	m.Liveliness += (1 - float32(frames)*m.Liveliness) / float32(m.Frames)
	if m.Still >= frozenFrames {
		m.Rest = m.Level
	}
	m.MovedAt, m.Still, m.Level = end, 0, float32(value)
}

func (m *motion) frozen(heard, after int64, usual *envelope) bool {
	still := heard - m.MovedAt
	if m.Still == 0 || after != 0 {
		return m.Still > 0 && after > 0 && still >= after
	}
	// Pumps stop, valves saturate and oxygen runs out: zero and the ends of the range are places of rest.
	resting := m.Level == 0 || m.Level == m.Rest || m.Level <= usual.Low || m.Level >= usual.High
	return !resting && m.Still >= frozenFrames && still >= frozenTime && m.lively()
}

func (m *motion) lively() bool { return m.Frames >= frozenFrames && m.Liveliness >= frozenLiveliness }
