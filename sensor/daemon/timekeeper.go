package daemon

import (
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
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
)

// timekeeper is the engine's sense of time.
type timekeeper struct {
	// data is the newest reading's time, which is the time under the data clock.
	data, dataMoved time.Time

	guard clockGuard
	// doubt is why the wall clock is not believed, and doubtShown when that was last published.
	doubt      string
	doubtShown time.Time

	// brokerDue is when the wait for the broker ends. It is zero once time has begun to run.
	brokerDue time.Time
	// since is the start of a daemon that found no earlier one's frames, and else zero.
	since time.Time
}

// noArrival stands for the arrival time while the clock is in doubt. It is
// late enough for nothing to be refused as coming from the future.
var noArrival = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC)

func (e *engine) resumeTime(p store.Progress) error {
	t := &e.time
	t.brokerDue = time.Now().Add(min(max(5*e.plant.Step, shortestBrokerHold), longestBrokerHold))
	t.guard.trusted, t.data = p.WallClock, e.aligner.Closed()
	e.intake.live = e.aligner.Closed().Add(e.plant.Step)
	if now := e.clock.Now(); p.Live.IsZero() && !e.settings.DataClock {
		t.since, t.brokerDue = now, time.Now().Add(firstConnectHold)
		if now.Before(e.aligner.Closed()) { // imported history that runs into the future
			e.aligner = align.New(e.plant)
		}
	}
	err := e.db.Frames.OpenReadings(func(r sensor.Reading) {
		// A backup holds a part of a frame whose estimate was made from the whole.
		if p.Restored && p.Live.IsZero() && e.plant.FrameEnd(r.Time).Add(e.plant.Lateness).Before(t.since) {
			e.journal.AddLate(r)
		} else if e.aligner.Add(r) == align.Taken {
			e.noteTaken(r)
		}
	})
	if e.settings.DataClock {
		e.advance(t.data)
	} else {
		e.checkClock()
	}
	return err
}

// now is the time on the plant's clock.
func (e *engine) now() time.Time {
	switch {
	case e.settings.DataClock:
		return later(e.time.data, e.last.Time)
	case e.time.doubt != "":
		return later(e.time.guard.trusted, e.last.Time)
	}
	return e.time.guard.trusted
}

// arrival stamps a message.
func (e *engine) arrival() time.Time {
	now := e.clock.Now()
	// A jump since the turn began has not been judged yet.
	if !e.settings.DataClock && now.Sub(e.time.guard.trusted).Abs() > time.Minute {
		e.checkClock()
	}
	if e.time.doubt != "" {
		return noArrival
	}
	return now
}

// readingTime is the time of a reading that brought none, or zero if that cannot be known.
func (e *engine) readingTime(arrived time.Time) time.Time {
	switch replaying := e.settings.DataClock && !e.time.data.IsZero() && arrived.Sub(e.time.data).Abs() > align.MaxGap; {
	case e.time.doubt != "":
		return time.Time{}
	case replaying:
		return e.time.data
	}
	return arrived
}

// reportTime is the report time of a lab that brought none. One sent ahead of
// its sample in a replay waits out the lab delay, as it does in a backtest.
func (e *engine) reportTime(l sensor.Lab, arrived time.Time) time.Time {
	if !e.settings.DataClock && e.time.doubt == "" {
		return later(arrived, l.SampledAt)
	}
	if now := e.now(); !l.SampledAt.After(now) {
		return now
	}
	if e.settings.DataClock {
		return l.SampledAt.Add(e.plant.Targets[e.plant.TargetIndex(l.Target)].LabDelay)
	}
	return l.SampledAt
}

// checkClock judges the wall clock, and follows it if it has been set back for good.
func (e *engine) checkClock() {
	if e.settings.DataClock {
		return
	}
	t, now := &e.time, e.clock.Now()
	before, undone := t.doubt, t.guard.undoes(now)
	t.doubt = t.guard.doubt(now, e.aligner.Closed())
	if t.doubt != "" {
		if t.doubt != before {
			e.Log.Error("the clock is in doubt, so there are no estimates", "reason", t.doubt)
		}
		if stamp := e.plant.FrameEnd(now).Add(-e.plant.Step); t.doubt != before || !stamp.Equal(t.doubtShown) {
			t.doubtShown, e.unpublished = stamp, true
		}
		return
	}
	setBack := now.Before(e.aligner.Closed())
	if setBack {
		if undone {
			e.undoLeap(now)
		}
		last := e.plant.FrameEnd(now).Add(-e.plant.Step)
		e.aligner.Rewind(last)
		e.journal.Rewind(last)
		e.ready, e.last, t.data = nil, sensor.Frame{}, last
		clear(e.intake.inputs)
	}
	if setBack || before != "" {
		e.Log.Info("the clock is believed again", "time", now)
		if !t.since.IsZero() {
			t.since = now
		}
		e.fault(e.loadTargets())
	}
}

func (e *engine) undoLeap(now time.Time) {
	e.journal.UndoLeap(now, e.aligner.Closed())
	if slices.ContainsFunc(e.labs.All(), func(l sensor.Lab) bool { return l.ReportedAt.After(now) }) {
		e.end(errResume) // to read them again, with their new times
	}
}

// held reports whether wall time stands still for a backlog.
func (e *engine) held() bool {
	link := e.broker.State()
	if !link.Connected {
		return time.Now().Before(e.time.brokerDue)
	}
	if e.commits.fault != nil { // only what the broker sends without an acknowledgement will come
		return link.Draining && time.Since(link.Since) < firstConnectHold
	}
	return link.Draining && e.time.awaitsBacklog(time.Since(link.Since), e.plant.Step+e.plant.Lateness)
}

// awaitsBacklog reports whether a backlog that has been coming for so long is worth more waiting.
func (t *timekeeper) awaitsBacklog(coming, current time.Duration) bool {
	return coming < backlogHold || time.Since(t.dataMoved) < backlogSilence && t.guard.trusted.Sub(t.data) > current
}

// advanceWallClock queues the frames that are due, and reports whether there are any.
func (e *engine) advanceWallClock() bool {
	if !e.settings.DataClock && e.time.doubt == "" && !e.held() {
		e.time.brokerDue = time.Time{}
		e.advance(e.time.guard.trusted)
	}
	return len(e.ready) > 0
}

// makeRoom closes what frames it can when too many readings are waiting.
func (e *engine) makeRoom() bool {
	if e.time.doubt != "" {
		return false
	}
	e.advance(earlier(e.time.data, e.now()))
	return true
}

// untilNextFrame returns the real time until a frame closes under the wall clock.
func (e *engine) untilNextFrame() time.Duration {
	if e.settings.DataClock || e.time.doubt != "" {
		return math.MaxInt64
	}
	return e.clock.Until(e.nextClose())
}

func (e *engine) nextClose() time.Time {
	return e.plant.FrameEnd(e.time.guard.trusted.Add(-e.plant.Lateness)).Add(e.plant.Lateness + 1)
}
