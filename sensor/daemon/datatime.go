package daemon

import (
	"cmp"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// dataTime follows the readings' stamps, so that a replay equals the backtest.
type dataTime struct {
	clock  clock
	plant  *plant.Plant
	newest time.Time
}

func (*dataTime) check(time.Time) clockChange { return clockChange{} }
func (*dataTime) doubt() clockDoubt           { return clockDoubt{} }
func (*dataTime) since() time.Time            { return time.Time{} }
func (*dataTime) nextClose() time.Time        { return time.Time{} }
func (*dataTime) stepped()                    {}
func (*dataTime) behind(q queue) bool         { return q.waiting || q.link.Draining }

func (*dataTime) horizon(time.Time) (frames, fits time.Time) { return store.Forever, store.Forever }

func (d *dataTime) now() time.Time            { return sensor.Later(d.newest, d.plant.Last.Time) }
func (d *dataTime) shown() time.Time          { return cmp.Or(d.now(), d.clock.Now()) }
func (d *dataTime) heard(stamp time.Time)     { d.newest = sensor.Later(d.newest, stamp) }
func (d *dataTime) closeUpTo(queue) time.Time { return d.newest }

func (d *dataTime) arrive(m payload.Message, _ bool) arrival {
	now := d.clock.Now()
	// A second delivery was taken the first time, and its frame must stay the backtest's.
	a := arrival{at: now, undated: now, believable: store.Forever, repairs: !m.Retained && !m.Redelivered, replayed: true}
	if !d.newest.IsZero() {
		// A replay may run into the future, but one leap there would make all that follows late.
		a.believable = d.newest.Add(longestLeap)
		if now.Sub(d.newest).Abs() > align.MaxGap {
			a.undated = d.newest
		}
	}
	return a
}
