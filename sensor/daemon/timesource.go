package daemon

import (
	"time"

	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
)

// clock is the machine's.
type clock interface {
	Now() time.Time
	// Until returns the real time that will pass before Now reaches t.
	Until(t time.Time) time.Duration
}

type machineClock struct{}

// Now drops the monotonic reading, which would hide a jump from comparisons.
func (machineClock) Now() time.Time                  { return time.Now().Round(0) }
func (machineClock) Until(t time.Time) time.Duration { return time.Until(t.Round(0)) }

// timeSource is the plant's time: wallTime in a plant, and dataTime in a replay.
type timeSource interface {
	// check looks at the clock, given the last closed frame.
	check(closed time.Time) clockChange
	// now is the time of what the daemon does, and shown the time to tell people.
	now() time.Time
	shown() time.Time
	// doubt is zero while the time is believed.
	doubt() clockDoubt
	// since is the start of a daemon that found no earlier one's frames, and else zero.
	since() time.Time
	// horizon bounds what a target is restored from: the last frame, and the last fit.
	horizon(closed time.Time) (frames, fits time.Time)

	// arrive dates a message, which may be of the broker's backlog.
	arrive(m payload.Message, backlog bool) arrival
	// heard notes the stamp of a reading that was taken, and stepped that a frame was estimated.
	heard(stamp time.Time)
	stepped()

	// closeUpTo returns the time up to which frames close, or zero while time stands still.
	closeUpTo(q queue) time.Time
	// nextClose is when the next frame closes, or zero if that is not up to the clock.
	nextClose() time.Time
	// behind reports whether newer estimates are about to follow the latest.
	behind(q queue) bool
}

// clockChange is what a look at the clock has found.
type clockChange struct {
	// doubted is set when the doubt is to be published, and believed when the targets must resume.
	doubted, believed bool
	// setBack means that time has returned to before the last closed frame, and
	// undone that this took back a leap.
	setBack, undone bool
	// paused means that the daemon has stood still, so that messages have piled up.
	paused bool
}

// clockDoubt says why the clock is not believed, as of the frame that it shows.
type clockDoubt struct {
	why   string
	frame time.Time
}

// arrival is what the time source knows about a message.
type arrival struct {
	// at is its stamp, and undated the time of what brought none: zero if that cannot be known.
	at, undated time.Time
	// Up to believable, a reading may be stamped ahead of its arrival.
	believable time.Time
	// stale means that it has waited at the broker for more than a step, and prompt that it has not waited.
	stale, prompt bool
	// repairs lets a late reading of it repair the history.
	repairs bool
	// replayed means that its arrival says nothing about when what it holds became known.
	replayed bool
}

// queue is the state of the messages that have yet to be taken.
type queue struct {
	link mqtt.State
	// waiting is set while some have arrived, and overflowing when there is no room for their readings.
	waiting, overflowing bool
	// unacknowledged is set while nothing can be committed.
	unacknowledged bool
}
