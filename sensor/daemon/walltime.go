package daemon

import (
	"log/slog"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// Time stands still while the broker's backlog comes in, so that it fills the
// frames that were missed. These bound the wait.
const (
	firstConnectHold = 2 * time.Second
	backlogHold      = 2 * time.Minute
	// After a boot the network may be minutes away, and without a broker nobody
	// misses an estimate. So a restart waits for it five steps, within these bounds.
	shortestBrokerHold, longestBrokerHold = 30 * time.Second, 5 * time.Minute
	// A longer backlog is waited for while its readings are old, and come no further apart than this.
	backlogSilence = 10 * time.Second
	// shortestPause is a gap between two looks at the clock that no turn of the loop explains.
	shortestPause = 5 * idleTurn
)

// noArrival stands for the arrival time while the clock is in doubt. It is
// late enough for nothing to be refused as coming from the future.
var noArrival = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC)

// wallTime follows the machine's clock, while that can be believed.
type wallTime struct {
	clock   clock
	plant   *plant.Plant
	journal *store.Journal
	log     *slog.Logger

	guard   clockGuard
	leap    leap
	doubted clockDoubt
	started time.Time

	// brokerDue is when the wait for the broker ends. It is zero once time has begun to run.
	brokerDue time.Time
	// woke is when the last pause ended.
	woke time.Time
	// newest is the latest stamp of a reading, taken at newestAt.
	newest, newestAt time.Time
	// live is when a message last came that had not waited at the broker.
	live time.Time
}

// resume carries on from an earlier daemon's progress and its last closed frame.
func (w *wallTime) resume(p store.Progress, closed time.Time) *wallTime {
	step := w.plant.Settings.Step
	w.guard.trusted, w.newest, w.live = p.WallClock, closed, closed.Add(step)
	w.awaitBroker()
	if p.Live.IsZero() {
		w.started, w.brokerDue = w.clock.Now(), time.Now().Add(firstConnectHold)
	}
	return w
}

func (w *wallTime) awaitBroker() {
	w.brokerDue = time.Now().Add(min(max(5*w.plant.Settings.Step, shortestBrokerHold), longestBrokerHold))
}

func (w *wallTime) check(closed time.Time) (change clockChange) {
	now, trusted, before := w.clock.Now(), w.guard.trusted, w.doubted
	judgedBy := closed
	if w.leap.skipped(now) {
		judgedBy = time.Time{}
	}
	if why := w.guard.doubt(now, judgedBy); why != "" {
		if why != before.why {
			w.log.Error("the clock is in doubt, so there are no estimates", "reason", why)
		}
		w.doubted = clockDoubt{why, w.plant.Settings.FrameEnd(now).Add(-w.plant.Settings.Step)}
		return clockChange{doubted: w.doubted != before}
	}
	w.doubted = clockDoubt{}
	if change.setBack = now.Before(closed); change.setBack {
		change.undone, w.newest = w.leap.undo(w.journal, now, closed), time.Time{}
	} else {
		w.leap.note(trusted, now)
	}
	// Suspended, frozen with its virtual machine or starved of processor time, it resumes as after a restart.
	if change.paused = now.Sub(trusted) > shortestPause && w.brokerDue.IsZero() && w.clock.Until(now.Add(now.Sub(trusted))) > shortestPause; change.paused {
		w.woke = time.Now()
		w.awaitBroker()
	}
	if change.believed = change.setBack || before.why != ""; change.believed {
		w.log.Info("the clock is believed again", "time", now)
		if !w.started.IsZero() {
			w.started = now
		}
	}
	return change
}

func (w *wallTime) now() time.Time {
	if w.doubted.why != "" {
		return sensor.Later(w.guard.trusted, w.plant.Last.Time)
	}
	return w.guard.trusted
}

func (w *wallTime) shown() time.Time  { return w.clock.Now() }
func (w *wallTime) doubt() clockDoubt { return w.doubted }
func (w *wallTime) since() time.Time  { return w.started }
func (w *wallTime) stepped()          { w.journal.SetWallClock(w.now()) }
func (*wallTime) behind(queue) bool   { return false }

func (w *wallTime) horizon(closed time.Time) (frames, fits time.Time) {
	now := sensor.Later(w.now(), closed)
	return sensor.Later(now.Add(-w.plant.Settings.Lateness), closed), now
}

func (w *wallTime) arrive(m payload.Message, backlog bool) arrival {
	a := arrival{at: noArrival, repairs: !m.Retained}
	if w.doubted.why == "" {
		a.at, a.undated, a.prompt = w.guard.trusted, w.guard.trusted, !backlog && !m.Retained && !m.Redelivered
		if !backlog {
			w.live = a.at
		}
	}
	a.stale = backlog && a.at.Sub(w.live) > w.plant.Settings.Step
	return a
}

func (w *wallTime) heard(stamp time.Time) {
	if stamp.After(w.newest) {
		w.newest, w.newestAt = stamp, time.Now()
	}
}

func (w *wallTime) closeUpTo(q queue) time.Time {
	switch {
	case w.doubted.why != "":
		return time.Time{}
	case q.overflowing:
		return sensor.Earlier(w.newest, w.now())
	case q.waiting || w.awaitsBacklog(q):
		return time.Time{}
	}
	w.brokerDue = time.Time{}
	return w.now()
}

// awaitsBacklog reports whether more readings of the open frames are worth waiting for.
func (w *wallTime) awaitsBacklog(q queue) bool {
	switch coming, s := time.Since(sensor.Later(q.link.Since, w.woke)), w.plant.Settings; {
	case !q.link.Connected:
		return time.Now().Before(w.brokerDue)
	case !q.link.Draining:
		return false
	case q.unacknowledged: // only what the broker sends without an acknowledgement will come
		return coming < firstConnectHold
	default:
		return coming < backlogHold || time.Since(w.newestAt) < backlogSilence && w.now().Sub(w.newest) > s.Step+s.Lateness
	}
}

func (w *wallTime) nextClose() time.Time {
	if w.doubted.why != "" {
		return time.Time{}
	}
	s := w.plant.Settings
	return s.FrameEnd(w.now().Add(-s.Lateness)).Add(s.Lateness + 1)
}
