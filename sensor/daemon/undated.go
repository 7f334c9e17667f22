package daemon

import (
	"log/slog"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/status"
)

// mostUnstamped bounds the readings that wait for the clock, at 6 MB.
const mostUnstamped = 100_000

// undated gives a time to the readings that bring none, and holds those that cannot take their arrival's.
type undated struct {
	log *slog.Logger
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

// date returns the reading with its time, if that is known now.
func (u *undated) date(r sensor.Reading, arrived arrival) (_ sensor.Reading, known bool) {
	switch stale := arrived.stale && r.Kind == sensor.Measured; {
	case arrived.undated.IsZero() && stale:
		u.lose(1)
	case arrived.undated.IsZero():
		if len(u.unstamped) == mostUnstamped {
			u.unstamped = slices.Delete(u.unstamped, 0, mostUnstamped/10)
			u.lose(mostUnstamped / 10)
		}
		r.Time = time.Now()
		u.unstamped = append(u.unstamped, r)
	case stale:
		if _, replaces := u.queued[r.Input]; replaces {
			u.lose(1)
		}
		u.queued[r.Input] = r
	default:
		r.Time = arrived.undated.Add(r.Time.Sub(arrived.at))
		return r, true
	}
	return r, false
}

const undatedLoss = "readings without a time of their own were left out, because they waited too long at the broker or for the clock: have the gateway send times"

func (u *undated) lose(n int) {
	if time.Since(u.lostAt) > time.Minute {
		u.log.Warn(undatedLoss)
	}
	u.lost, u.lostAt = u.lost+n, time.Now()
}

// release hands over what has waited, once time runs again.
func (u *undated) release(c clock) (readings []sensor.Reading) {
	if readings, u.unstamped = u.unstamped, nil; len(readings) > 0 {
		now, instant := c.Now(), time.Now()
		for i, r := range readings {
			readings[i].Time = now.Add(r.Time.Sub(instant)).UTC()
		}
	}
	for input, r := range u.queued {
		delete(u.queued, input)
		readings = append(readings, r)
	}
	return readings
}

func (u *undated) show(s *status.Snapshot) {
	if u.lost > 0 && time.Since(u.lostAt) < admin.LossShown {
		addProblem(s, "%d %s", u.lost, undatedLoss)
	}
}
