package export

import (
	"context"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
)

// sendLabs writes each result that the revisions after the cursor have changed.
func (x *Exporter) sendLabs(ctx context.Context, sent store.Cursor) (more bool, err error) {
	if revision, err := x.Store.Revision(); err != nil || revision.Labs <= sent.Labs {
		return false, err
	}
	news, last, err := x.Store.Labs.After(sent.Labs)
	if err != nil {
		return false, err
	}
	known, err := x.Store.Labs.Before(sent.Labs, news)
	if err != nil {
		return false, err
	}
	var changed []sensor.Result
	for _, t := range x.Targets {
		changed = append(changed, changedResults(lab.Results(known, t.Name), lab.Results(slices.Concat(known, news), t.Name))...)
	}
	for batch := range slices.Chunk(changed, influx.BatchSize) {
		if err := x.write(ctx, pointsOf(batch, influx.LabPoint), func(*store.Cursor, int) {}); err != nil {
			return false, err
		}
	}
	x.advance(func(c *store.Cursor) { c.Labs = last }, nil)
	return false, nil
}

// changedResults returns what must be written over the results before. InfluxDB
// has one row for a sample time, so of several samples a usable one goes there,
// and a time that a correction has left is marked void.
func changedResults(before, after []sensor.Result) []sensor.Result {
	rows := func(results []sensor.Result) map[int64]sensor.Result {
		byTime := map[int64]sensor.Result{}
		for _, r := range results {
			if at := r.SampledAt.UnixNano(); r.Usable() || !byTime[at].Usable() {
				byTime[at] = r
			}
		}
		return byTime
	}
	old, current := rows(before), rows(after)
	var changed []sensor.Result
	for at, r := range old {
		if _, stays := current[at]; !stays {
			r.Status = sensor.LabVoid
			changed = append(changed, r)
		}
	}
	for at, r := range current {
		if was := old[at]; was.Status != r.Status || was.Value != r.Value || was.Bound != r.Bound {
			changed = append(changed, r)
		}
	}
	slices.SortFunc(changed, func(a, b sensor.Result) int { return a.SampledAt.Compare(b.SampledAt) })
	return changed
}
