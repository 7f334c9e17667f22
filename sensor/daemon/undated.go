package daemon

import (
	"slices"
	"time"

	"softsensor/sensor"
)

// mostUnstamped bounds the readings that wait for the clock, at 6 MB.
const mostUnstamped = 100_000

// undated holds the readings that bring no time and cannot take their arrival's.
type undated struct {
	// queued has each input's last reading in a long backlog. The earlier ones
	// are of unknown age, and would pass for the present.
	queued map[int]sensor.Reading
	// unstamped came while the clock was in doubt. Their Time is time.Now's,
	// whose monotonic part tells their age whatever the clock does.
	unstamped []sensor.Reading
	// lost counts those given up, the last at lostAt.
	lost   int
	lostAt time.Time
}

// takeUndated handles a reading that the decoder has stamped with its arrival.
// It returns the reading with its time, if that is known now.
func (e *engine) takeUndated(r sensor.Reading, arrived time.Time) (_ sensor.Reading, known bool) {
	u := &e.intake.undated
	stale := e.intake.backlog && r.Kind == sensor.Measured && !e.settings.DataClock && arrived.Sub(e.intake.live) > e.plant.Step
	switch at := e.readingTime(arrived); {
	case at.IsZero() && stale:
		e.loseUndated(1)
	case at.IsZero():
		if len(u.unstamped) == mostUnstamped {
			u.unstamped = slices.Delete(u.unstamped, 0, mostUnstamped/10)
			e.loseUndated(mostUnstamped / 10)
		}
		r.Time = time.Now()
		u.unstamped = append(u.unstamped, r)
	case stale:
		if _, replaces := u.queued[r.Input]; replaces {
			e.loseUndated(1)
		}
		u.queued[r.Input] = r
	default:
		r.Time = at.Add(r.Time.Sub(arrived))
		return r, true
	}
	return r, false
}

const undatedLoss = "readings without a time of their own were left out, because they waited too long at the broker or for the clock: have the gateway send times"

func (e *engine) loseUndated(n int) {
	u := &e.intake.undated
	if time.Since(u.lostAt) > time.Minute {
		e.Log.Warn(undatedLoss)
	}
	u.lost, u.lostAt = u.lost+n, time.Now()
}

// releaseUndated hands over what has waited, once time runs again.
func (e *engine) releaseUndated() {
	u := &e.intake.undated
	if len(u.unstamped) > 0 {
		now, instant := e.clock.Now(), time.Now()
		for _, r := range u.unstamped {
			r.Time = now.Add(r.Time.Sub(instant)).UTC()
			e.file(r, e.aligner.Add(r), true)
		}
		u.unstamped = nil
	}
	for input, r := range u.queued {
		delete(u.queued, input)
		e.file(r, e.aligner.Add(r), true)
	}
}
