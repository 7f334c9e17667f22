package daemon

import (
	"context"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/store"
)

// exportUnsaved keeps InfluxDB current while the disk is full.
func (x *exporter) exportUnsaved(ctx context.Context, estimates []sensor.Estimate) error {
	if len(estimates) == 0 {
		return nil
	}
	points := make([]influx.Point, len(estimates))
	for i, e := range estimates {
		points[i] = influx.EstimatePoint(e)
	}
	if err := x.write(ctx, points, func(*store.Cursor, int) {}); err != nil {
		return err
	}
	x.unsavedTo = estimates[len(estimates)-1].Time
	_ = x.db.Outbox.SetSentUnsaved(x.unsavedTo) // without it, a restart only sends them again
	return nil
}

// unsaved returns the next estimates that could not be stored.
func (x *exporter) unsaved() []sensor.Estimate {
	if !x.live {
		return nil
	}
	if x.unsavedTo.After(x.clock.Now()) { // the clock has gone back
		x.unsavedTo = time.Unix(0, 0)
		_ = x.db.Outbox.SetSentUnsaved(x.unsavedTo)
	}
	return x.journal.Unsaved(x.unsavedTo, influx.BatchSize)
}

// passOverSent moves the cursor past the leading estimates that were written from memory, and returns the rest.
func (x *exporter) passOverSent(queued []store.Queued[sensor.Estimate]) []store.Queued[sensor.Estimate] {
	for ; x.live && len(queued) > 0 && !queued[0].Item.Time.After(x.unsavedTo); queued = queued[1:] {
		x.update(func(p *exportProgress) {
			p.sent.Estimates = queued[0].Position
			x.journal.Sent(p.sent, nil)
		})
	}
	return queued
}
