package export

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/store"
)

// unsaved keeps InfluxDB current while the disk is full, from the estimates that
// wait in the journal's memory. The zero value has none.
type unsaved struct {
	outbox  store.Outbox
	journal *store.Journal
	// sentTo is the last frame whose estimates were written from memory. None up
	// to it is sent again: after a restart it would be made anew, and might differ.
	sentTo time.Time
}

// next returns the next estimates that could not be stored.
func (u *unsaved) next(now time.Time) []sensor.Estimate {
	if u.journal == nil {
		return nil
	}
	if u.sentTo.After(now) { // the clock has gone back
		u.noteSent(time.Unix(0, 0))
	}
	return u.journal.Unsaved(u.sentTo, influx.BatchSize)
}

func (u *unsaved) noteSent(t time.Time) {
	u.sentTo = t
	_ = u.outbox.SetSentUnsaved(t) // without it, a restart only sends them again
}

func (u *unsaved) wasSent(e sensor.Estimate) bool { return !e.Time.After(u.sentTo) }
