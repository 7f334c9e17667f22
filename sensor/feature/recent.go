package feature

import (
	"sort"
	"time"

	"softsensor/sensor"
)

// Recent is a History whose newest frames are in memory.
type Recent struct {
	// Held is in time order. Earlier, unless nil, has the frames before those.
	Held    []sensor.Frame
	Earlier History
}

// UpTo counts the held frames up to and including t.
func (r Recent) UpTo(t time.Time) int {
	return sort.Search(len(r.Held), func(i int) bool { return r.Held[i].Time.After(t) })
}

// Frames implements History.
func (r Recent) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	if r.Earlier != nil && (len(r.Held) == 0 || after.Before(r.Held[0].Time)) {
		end := until
		if len(r.Held) > 0 {
			end = sensor.Earlier(until, r.Held[0].Time.Add(-1))
		}
		if err := r.Earlier.Frames(after, end, visit); err != nil {
			return err
		}
	}
	for i, end := r.UpTo(after), r.UpTo(until); i < end; i++ {
		visit(r.Held[i])
	}
	return nil
}
