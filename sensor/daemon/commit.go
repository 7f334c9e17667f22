package daemon

import (
	"encoding/json"
	"errors"
	"math"
	"time"

	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/store"
)

// Every commit costs flash memory some pages, however little it holds, so a
// trickle of messages is committed at most once per linger. A stock broker
// stops after 20 unacknowledged messages, so windowFull of them never wait.
const (
	linger       = 4 * time.Second
	replayLinger = 100 * time.Millisecond
	windowFull   = 18
	retryCommit  = time.Second

	// A broker with a still smaller window shows itself by falling silent and then
	// answering the acknowledgements at once. Commits then stop lingering for a while.
	stallSilence = linger / 4
	stallAnswer  = 250 * time.Millisecond
	eagerFor     = linger
)

// committer runs the journal's commits beside the loop, one at a time, and
// acknowledges each message when the commit that holds it is durable.
type committer struct {
	// owed waits for the next commit, and sealed for the one under way.
	owed, sealed []mqtt.Message
	busy         bool
	done         chan error
	began        time.Time
	// fault is why the latest commit failed.
	fault error
	// What the last seal held: the Aligner as of closed, the subscriptions, any fit.
	closed           time.Time
	subscribed, fits bool
	// published is set by an estimate that a crash must not make anew, and perhaps differently.
	published bool

	lastArrival, ackedAfterSilence, eagerUntil time.Time
}

func (c *committer) owe(m mqtt.Message) {
	if !m.NeedsAck() {
		return
	}
	m.Message = payload.Message{}
	c.owed, c.lastArrival = append(c.owed, m), time.Now()
	if c.lastArrival.Sub(c.ackedAfterSilence) < stallAnswer {
		c.eagerUntil = c.lastArrival.Add(eagerFor)
	}
}

// commitIfDue starts a commit, or returns the time until one is due.
func (e *engine) commitIfDue() time.Duration {
	c, pending := &e.commits, e.journal.Pending()
	// The Aligner's state must not get ahead of the frames.
	if c.busy || len(e.ready) > 0 || !pending.Any && len(c.owed) == 0 {
		return math.MaxInt64
	}
	var pause time.Duration
	switch {
	case c.published:
	case c.fault != nil:
		pause = retryCommit
	case len(c.owed) >= windowFull || pending.Precious || !pending.Any || time.Now().Before(c.eagerUntil) || e.broker.Draining():
	case e.settings.DataClock:
		pause = replayLinger
	default:
		pause = e.clock.Until(e.clock.Now().Add(linger))
	}
	if wait := pause - time.Since(c.began); wait > 0 {
		return wait
	}
	e.seal()
	go func() { c.done <- e.commit() }()
	return math.MaxInt64
}

func (e *engine) seal() {
	keep := func(name store.StateName) func([]byte, error) {
		return func(data []byte, err error) {
			if err != nil {
				e.intake.complain(e.Log, "a state cannot be stored", "state", name, "error", err)
				return
			}
			e.journal.SetState(name, data)
		}
	}
	c := &e.commits
	if closed := e.aligner.Closed(); !closed.Equal(c.closed) {
		c.closed = closed
		keep(store.AlignerState)(e.aligner.MarshalBinary())
	}
	keep(store.AlarmState)(json.Marshal(e.alarms.All()))
	if !c.subscribed && e.broker.State().Subscribed {
		c.subscribed = true
		keep(store.Subscriptions)(json.Marshal(e.decoder.Filters()))
	}
	c.fits, c.published = e.journal.Pending().Fits > 0, false
	e.journal.Seal()
	c.sealed, c.owed = append(c.sealed, c.owed...), nil
	c.busy, c.began = true, time.Now()
}

func (e *engine) commit() error {
	time.Sleep(e.commitDelay)
	return e.journal.Commit()
}

func (e *engine) commitNow() {
	e.seal()
	e.committed(e.commit())
}

func (e *engine) committed(err error) {
	c := &e.commits
	failing := c.fault != nil
	c.busy, c.fault = false, err
	e.exporter.wake()
	switch {
	case errors.Is(err, store.ErrCorrupt) || errors.Is(err, store.ErrReplaced):
		e.end(err)
		return
	case err != nil && !failing:
		e.Log.Error("nothing can be stored: estimating goes on, and messages stay at the broker", "error", err)
		return
	case err != nil:
		return
	case failing:
		e.Log.Info("the store takes writes again")
	}
	for _, m := range c.sealed {
		m.Ack()
	}
	if len(c.sealed) > 0 && time.Since(c.lastArrival) > stallSilence {
		c.ackedAfterSilence = time.Now()
	}
	c.sealed = nil
	if c.fits {
		e.keeper.changed.Raise()
	}
}
