package forecast

import (
	"slices"
	"time"

	"softsensor/sensor"
)

const (
	// ticksPerLead is how finely the shortest horizon is followed, and maxLead the most ticks that the longest may span.
	ticksPerLead, maxLead = 12, 2000
	// rowSpacing is the longest time between two training rows, if the ticks allow. Closer rows add little.
	rowSpacing = 30 * time.Minute
	// labWait is how long the past is kept at hand for a lab that is still to come, within minWait to maxWait ticks.
	labWait          = 14 * 24 * time.Hour
	minWait, maxWait = 32, 8192
	// An epoch is long enough for the regression's memory, and for some dozens of weekly labs.
	// At short steps it is cut to epochFrames, but never under minEpoch.
	usualEpoch, minEpoch = 365 * day, 30 * day
	epochFrames          = 400_000
)

// grid is the time scale on which the forecaster learns. A tick is a whole
// number of steps, and ticks count from the Unix epoch, so they are the same in every run.
type grid struct {
	tick time.Duration
	// leads holds each horizon in ticks, and reach the longest.
	leads []int64
	reach int64
	// Every stride-th tick gives a training row.
	stride      int64
	wait, epoch int64
}

func gridOf(s sensor.Settings, target sensor.Target) grid {
	shortest, longest := slices.Min(s.Horizons), slices.Max(s.Horizons)
	g := grid{tick: max(shortest/ticksPerLead, longest/maxLead, s.Step).Truncate(s.Step)}
	for _, horizon := range s.Horizons {
		g.leads = append(g.leads, max(g.ticks(horizon+g.tick/2), 1))
	}
	g.reach = slices.Max(g.leads)
	g.stride = max(g.ticks(min(rowSpacing, shortest/2)), 1)
	g.wait = min(max(g.ticks(max(labWait, 2*target.LabDelay)), minWait), maxWait)
	g.epoch = max(min(max(g.ticks(usualEpoch), 3*rowMemory*g.stride), epochFrames/int64(g.tick/s.Step)), g.ticks(minEpoch))
	return g
}

func (g grid) ticks(d time.Duration) int64 { return int64(d / g.tick) }

// floor returns the last tick at or before t, and whether t is on it.
func (g grid) floor(t time.Time) (tick int64, on bool) {
	ns := t.UnixNano()
	return ns / int64(g.tick), ns%int64(g.tick) == 0
}

// ceil returns the first tick at or after t.
func (g grid) ceil(t time.Time) int64 {
	tick, _ := g.floor(t.Add(g.tick - 1))
	return tick
}

func (g grid) time(tick int64) time.Time { return time.Unix(0, tick*int64(g.tick)).UTC() }

// origin is the tick that learning starts from, one to two epochs back. It
// bounds the work of a restart, and moves at the same moments in every run.
func (g grid) origin(tick int64) int64 { return max(tick/g.epoch-1, 0) * g.epoch }
