package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/wait"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 10 * time.Second
	// exportPause gathers the commits of a backlog into fewer requests.
	exportPause = 50 * time.Millisecond
)

// exporter follows the store with a cursor and writes what it finds to InfluxDB.
// It holds one batch at a time, however long the server has been away.
type exporter struct {
	db      *store.Store
	journal *store.Journal
	writer  *influx.Writer
	targets []sensor.Target
	log     *slog.Logger
	clock   clock
	end     context.CancelCauseFunc
	news    wait.Signal
	// stuckSince belongs to the loop, which counts on the plant's clock.
	stuckSince time.Time
	// live is set under the wall clock. A replay waits for the disk.
	live bool
	// unsavedTo is the last frame whose estimates were written from memory. None up
	// to it is sent again: after a restart it would be made anew, and might differ.
	unsavedTo time.Time

	mu       sync.Mutex
	progress exportProgress
}

type exportProgress struct {
	status.InfluxDB
	sent     store.Cursor
	exported int64
	// drained is set once nothing was left to export. Until then, no Error does not mean that writes work.
	drained bool
}

func newExporter(e *engine, sent store.Cursor) (*exporter, error) {
	writer, err := influx.NewWriter(*e.settings.InfluxDB, e.settings.Plant)
	if err != nil {
		return nil, err
	}
	return &exporter{
		db: e.db, journal: e.journal, writer: writer, targets: e.plant.Targets, log: e.Log, clock: e.clock, end: e.end,
		news: wait.NewSignal(), live: !e.settings.DataClock, unsavedTo: e.db.Outbox.SentUnsaved(), progress: exportProgress{sent: sent},
	}, nil
}

// wake may be called on nil.
func (x *exporter) wake() {
	if x != nil {
		x.news.Raise()
	}
}

func (x *exporter) state() exportProgress {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.progress
}

func (x *exporter) update(change func(*exportProgress)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change(&x.progress)
}

func (x *exporter) run(ctx context.Context) {
	for retry := firstRetry; ; {
		err := x.drain(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, store.ErrCorrupt) {
			x.end(err)
			return
		}
		if err != nil {
			if x.state().Error == "" {
				retry = firstRetry
				x.log.Warn("InfluxDB takes no writes; they wait in the store", "error", err)
			}
			x.update(func(p *exportProgress) { p.Error = err.Error() })
			pause := retry
			if refusal := new(influx.Error); errors.As(err, &refusal) {
				pause = max(pause, refusal.RetryAfter)
			}
			retry = min(2*retry, lastRetry)
			wait.Sleep(ctx, pause)
			continue
		}
		wait.Sleep(ctx, exportPause)
		select {
		case <-x.news:
		case <-ctx.Done():
		}
	}
}

// flush makes a last try once run has ended, and may be called on nil. The rest waits in the store.
func (x *exporter) flush() {
	if x != nil && x.state().Error == "" {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_ = x.drain(ctx)
	}
}

// drain exports until nothing is left or something fails.
func (x *exporter) drain(ctx context.Context) error {
	for more := true; more; {
		sent := x.state().sent
		unsaved := x.unsaved() // first, so that no stored one comes between
		estimates, err := x.db.Outbox.EstimatesAfter(sent.Estimates, influx.BatchSize)
		if err == nil {
			err = exportQueued(ctx, x, x.passOverSent(estimates), influx.EstimatePoint, func(c *store.Cursor) *int64 { return &c.Estimates })
		}
		if err == nil && len(estimates) == 0 {
			err = x.exportUnsaved(ctx, unsaved)
		}
		if err != nil {
			return err
		}
		alarms, err := x.db.Outbox.AlarmsAfter(sent.Alarms, influx.BatchSize)
		if err == nil {
			err = exportQueued(ctx, x, alarms, influx.AlarmPoint, func(c *store.Cursor) *int64 { return &c.Alarms })
		}
		if err == nil {
			err = x.exportLabs(ctx, sent.Labs)
		}
		if err != nil {
			return err
		}
		more = max(len(estimates), len(alarms)) == influx.BatchSize || len(unsaved) > 0
	}
	x.update(func(p *exportProgress) { p.Error, p.drained = "", true })
	return nil
}

func exportQueued[T sensor.Estimate | sensor.Alarm](ctx context.Context, x *exporter, queued []store.Queued[T], point func(T) influx.Point, position func(*store.Cursor) *int64) error {
	points := make([]influx.Point, len(queued))
	for i, q := range queued {
		points[i] = point(q.Item)
	}
	return x.write(ctx, points, func(c *store.Cursor, settled int) { *position(c) = queued[settled-1].Position })
}

// write sends one batch, and has advance move the cursor if any point was settled.
func (x *exporter) write(ctx context.Context, points []influx.Point, advance func(c *store.Cursor, settled int)) error {
	if len(points) == 0 {
		return nil
	}
	receipt, err := x.writer.Write(ctx, points)
	if receipt.Settled == 0 {
		return err
	}
	now := x.clock.Now()
	var refused []store.DeadLetter
	for _, r := range receipt.Refused {
		refused = append(refused, store.DeadLetter{Time: now, Line: r.Line, Reason: r.Reason})
	}
	if len(refused) > 0 {
		x.log.Warn("InfluxDB refused points for good", "points", len(refused), "reason", refused[0].Reason)
	}
	x.update(func(p *exportProgress) {
		if p.Error != "" && err == nil {
			x.log.Info("InfluxDB takes writes again")
			p.Error = ""
		}
		advance(&p.sent, receipt.Settled)
		p.LastWrite, p.exported = now.UTC(), p.exported+int64(receipt.Settled-len(refused))
		x.journal.Sent(p.sent, refused)
	})
	return err
}

// exportLabs writes each result that the revisions after a position have changed.
func (x *exporter) exportLabs(ctx context.Context, position int64) error {
	if revision, err := x.db.Revision(); err != nil || revision.Labs <= position {
		return err
	}
	news, last, err := x.db.Labs.After(position)
	if err != nil {
		return err
	}
	known, err := x.db.Labs.UpTo(position)
	if err != nil {
		return err
	}
	var points []influx.Point
	for _, t := range x.targets {
		for _, r := range changedResults(lab.Results(known, t.Name), lab.Results(slices.Concat(known, news), t.Name)) {
			points = append(points, influx.LabPoint(r))
		}
	}
	for batch := range slices.Chunk(points, influx.BatchSize) {
		if err := x.write(ctx, batch, func(*store.Cursor, int) {}); err != nil {
			return err
		}
	}
	x.update(func(p *exportProgress) {
		p.sent.Labs = last
		x.journal.Sent(p.sent, nil)
	})
	return nil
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

// watchExport raises and clears the export's alarm.
func (e *engine) watchExport() {
	x, now := e.exporter, e.now()
	var stuckSince time.Time
	if x != nil {
		switch p := x.state(); {
		case p.Error != "":
			x.stuckSince = cmp.Or(x.stuckSince, now)
		case !p.drained && p.LastWrite.IsZero():
			return
		default:
			x.stuckSince = time.Time{}
		}
		stuckSince = x.stuckSince
	}
	e.raise(e.alarms.CheckExport(now, stuckSince))
}
