package daemon

import (
	"time"

	"softsensor/sensor/store"
)

// shortestLeap is the least step forward that is remembered as a leap.
const shortestLeap = probation / 2

// leap is the clock's latest step forward that was believed. It may have been
// a long shutdown, or a wrong clock: a return to the time that it skipped undoes it.
type leap struct{ from, to time.Time }

// note follows the clock from one believed time to the next.
func (l *leap) note(from, to time.Time) {
	if !from.IsZero() && to.Sub(from) > shortestLeap {
		*l = leap{from, to}
	}
}

func (l *leap) skipped(t time.Time) bool { return !t.Before(l.from) && t.Before(l.to) }

// undo follows a clock that is set back to now, having run on to ahead. If that
// takes the leap back, what was made meanwhile gives way to what is made from now on.
func (l *leap) undo(journal *store.Journal, now, ahead time.Time) (undone bool) {
	if undone = l.skipped(now); undone {
		journal.UndoLeap(now, ahead)
	}
	*l = leap{}
	return undone
}
