package daemon

import (
	"encoding/json"
	"math"
	"time"

	"softsensor/sensor/lab"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/status"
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
	// slowCommit is how long a commit may take before it counts as stuck.
	slowCommit = time.Second

	// A broker with a still smaller window shows itself by falling silent and then
	// answering the acknowledgements at once. Commits then stop lingering for a while.
	stallSilence = linger / 4
	stallAnswer  = 250 * time.Millisecond
	eagerFor     = linger
)

// committer runs the journal's commits beside the loop, one at a time, and
// acknowledges each message when the commit that holds it is durable.
type committer struct {
	*shared
	broker  *mqtt.Client
	framer  *framer
	tags    lab.Tags
	filters []string
	// A commit waits for company up to linger after the last, unless it holds an estimate and those are urgent.
	linger          time.Duration
	urgentEstimates bool
	// durable hears of the end of each commit, and whether that has stored a fit.
	durable func(fits bool)

	// owed waits for the next commit, and sealed for the one under way.
	owed, sealed []mqtt.Message
	busy         bool
	done         chan error
	began        time.Time
	// fault is why the latest commit failed.
	fault error
	// What the last seal held: the subscriptions, any fit.
	subscribed, fits bool
	// estimated is set by an estimate that a crash must not make anew, and perhaps differently.
	estimated bool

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
func (c *committer) commitIfDue() time.Duration {
	pending := c.journal.Pending()
	if c.busy || !pending.Any && len(c.owed) == 0 {
		return math.MaxInt64
	}
	var pause time.Duration
	switch {
	case c.estimated && c.urgentEstimates:
	case c.fault != nil:
		pause = retryCommit
	case len(c.owed) >= windowFull || pending.Precious || !pending.Any || time.Now().Before(c.eagerUntil) || c.broker.Draining():
	default:
		pause = c.linger
	}
	if wait := pause - time.Since(c.began); wait > 0 {
		return wait
	}
	c.seal()
	go func() { c.done <- c.commit() }()
	return math.MaxInt64
}

func (c *committer) seal() {
	keep := func(name store.StateName) func([]byte, error) {
		return func(data []byte, err error) {
			if err != nil {
				c.complaints.warn("a state cannot be stored", "state", name, "error", err)
				return
			}
			c.journal.SetState(name, data)
		}
	}
	if c.framer.unsaved {
		c.framer.unsaved = false
		keep(store.AlignerState)(c.framer.aligner.MarshalBinary())
	}
	keep(store.AlarmState)(json.Marshal(c.plant.Alarms.All()))
	keep(store.LabTags)(json.Marshal(c.tags))
	if !c.subscribed && c.broker.State().Subscribed {
		c.subscribed = true
		keep(store.Subscriptions)(json.Marshal(c.filters))
	}
	c.fits, c.estimated = c.journal.Pending().Fits > 0, false
	c.journal.Seal()
	c.sealed, c.owed = append(c.sealed, c.owed...), nil
	c.busy, c.began = true, time.Now()
}

func (c *committer) commit() error {
	time.Sleep(c.commitDelay)
	return c.journal.Commit()
}

func (c *committer) commitNow() {
	c.seal()
	c.committed(c.commit())
}

func (c *committer) committed(err error) {
	failing := c.fault != nil
	c.busy, c.fault = false, err
	c.durable(c.fits && err == nil)
	switch {
	case endsSession(err):
		c.end(err)
		return
	case err != nil && !failing:
		c.Log.Error("nothing can be stored: estimating goes on, and messages stay at the broker", "error", err)
		return
	case err != nil:
		return
	case failing:
		c.Log.Info("the store takes writes again")
	}
	for _, m := range c.sealed {
		m.Ack()
	}
	if len(c.sealed) > 0 && time.Since(c.lastArrival) > stallSilence {
		c.ackedAfterSilence = time.Now()
	}
	c.sealed = nil
}

// await ends the commit under way, if there is one.
func (c *committer) await() {
	if c.busy {
		c.committed(<-c.done)
	}
}

// stuck reports whether messages go unacknowledged because of the disk.
func (c *committer) stuck() bool {
	return c.fault != nil || c.busy && time.Since(c.began) > slowCommit
}

func (c *committer) show(s *status.Snapshot) {
	if c.fault != nil {
		s.Disk.Error = c.fault.Error()
		addProblem(s, "nothing can be stored, so messages are left at the broker while estimating goes on: %v", c.fault)
	}
	if shed := c.shed + c.journal.Pending().Shed; shed > 0 {
		addProblem(s, "%d frames and their estimates were given up while nothing could be stored", shed)
	}
}
