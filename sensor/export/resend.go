package export

import (
	"context"
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
)

// Resent counts the points that InfluxDB took and refused, and has the reason for the first refusal.
type Resent struct {
	Taken, Refused int
	Reason         string
}

// Resend writes the stored history in (after, until] once more. It leaves the daemon's cursor alone.
func Resend(ctx context.Context, db *store.Store, w *influx.Writer, plant sensor.Settings, after, until time.Time) (Resent, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var done Resent
	var batch []influx.Point
	flush := func() {
		if len(batch) > 0 && ctx.Err() == nil {
			receipt, err := w.Write(ctx, batch)
			if done.Refused == 0 && len(receipt.Refused) > 0 {
				done.Reason = receipt.Refused[0].Reason
			}
			done.Taken, done.Refused = done.Taken+receipt.Settled-len(receipt.Refused), done.Refused+len(receipt.Refused)
			if err != nil {
				stop(err)
			}
		}
		batch = batch[:0]
	}
	add := func(p influx.Point) {
		if batch = append(batch, p); len(batch) == influx.BatchSize {
			flush()
		}
	}

	labs, labsErr := db.Labs.All()
	alarms, alarmsErr := db.Estimates.AlarmChanges(after, until)
	failures := []error{labsErr, alarmsErr}
	for _, a := range alarms {
		add(influx.AlarmPoint(a))
	}
	for _, t := range plant.Targets {
		for _, r := range changedResults(nil, lab.Results(labs, t.Name)) {
			if r.SampledAt.After(after) && !r.SampledAt.After(until) {
				add(influx.LabPoint(r))
			}
		}
		failures = append(failures, db.Replayed.Visit(t.Name, after, until, func(e sensor.Estimate) { add(influx.EstimatePoint(e)) }))
	}
	failures = append(failures,
		db.Estimates.Scan(ctx, after, until, func(e sensor.Estimate) { add(influx.EstimatePoint(e)) }),
		db.Outlooks.Scan(ctx, after, until, func(o sensor.Outlook) { add(influx.OutlookPoint(o)) }),
		db.Forecasts.Scan(ctx, after, until, func(f sensor.Forecast) { add(influx.ForecastPoint(f)) }))
	if flush(); ctx.Err() != nil {
		return done, context.Cause(ctx)
	}
	return done, errors.Join(failures...)
}
