// Package export sends what the store holds to InfluxDB.
package export

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/store"
	"softsensor/sensor/wait"
)

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 10 * time.Second
	// exportPause gathers the commits of a backlog into fewer requests.
	exportPause = 50 * time.Millisecond
	// flushTime bounds the last try at a stop.
	flushTime = 3 * time.Second
)

// Options says what an Exporter reads, and where it writes.
type Options struct {
	Store *store.Store
	// Journal keeps the cursor.
	Journal *store.Journal
	Writer  *influx.Writer
	Targets []sensor.Target
	Log     *slog.Logger
	Clock   func() time.Time
	// FromMemory also sends the estimates that a full disk keeps from being stored.
	FromMemory bool
}

// Exporter follows the store with a cursor and writes what it finds to InfluxDB.
// It holds one batch at a time, however long the server has been away.
type Exporter struct {
	Options
	news    wait.Signal
	unsaved unsaved

	mu       sync.Mutex
	progress Progress
}

// Progress is how far an Exporter has come.
type Progress struct {
	Sent store.Cursor
	// Error is why the latest write failed; empty after a success.
	Error string
	// Exported counts the points that InfluxDB took.
	Exported int64
	// Works is set once a write has succeeded, or nothing was left to write. Until then, no Error means nothing.
	Works bool
}

// New returns an Exporter that carries on from a cursor.
func New(o Options, sent store.Cursor) *Exporter {
	x := &Exporter{Options: o, news: wait.NewSignal(), progress: Progress{Sent: sent}}
	if o.FromMemory {
		x.unsaved = unsaved{outbox: o.Store.Outbox, journal: o.Journal, sentTo: o.Store.Outbox.SentUnsaved()}
	}
	return x
}

// Wake says that the store may hold more. It may be called on nil.
func (x *Exporter) Wake() {
	if x != nil {
		x.news.Raise()
	}
}

// Progress suits any goroutine.
func (x *Exporter) Progress() Progress {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.progress
}

func (x *Exporter) update(change func(*Progress)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change(&x.progress)
}

// advance moves the cursor, past any points that were refused.
func (x *Exporter) advance(move func(*store.Cursor), refused []store.DeadLetter) {
	x.update(func(p *Progress) {
		move(&p.Sent)
		x.Journal.Sent(p.Sent, refused)
	})
}

// Run exports until ctx ends, or returns store.ErrCorrupt.
func (x *Exporter) Run(ctx context.Context) error {
	for retry := firstRetry; ctx.Err() == nil; {
		switch err := x.drain(ctx); {
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrCorrupt):
			return err
		case err != nil:
			if x.Progress().Error == "" {
				retry = firstRetry
				x.Log.Warn("InfluxDB takes no writes; they wait in the store", "error", err)
			}
			x.update(func(p *Progress) { p.Error = err.Error() })
			pause := retry
			if refusal := new(influx.Error); errors.As(err, &refusal) {
				pause = max(pause, refusal.RetryAfter)
			}
			retry = min(2*retry, lastRetry)
			wait.Sleep(ctx, pause)
		default:
			wait.Sleep(ctx, exportPause)
			select {
			case <-x.news:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// Flush makes a last try once Run has ended, and may be called on nil. The rest waits in the store.
func (x *Exporter) Flush() {
	if x != nil && x.Progress().Error == "" {
		ctx, cancel := context.WithTimeout(context.Background(), flushTime)
		defer cancel()
		_ = x.drain(ctx)
	}
}

// drain exports until nothing is left or something fails.
func (x *Exporter) drain(ctx context.Context) error {
	for more := true; more; {
		more = false
		// Each kind sends one batch, and says whether more may wait.
		for _, send := range []func(context.Context, store.Cursor) (bool, error){x.sendEstimates, x.sendAlarms, x.sendLabs, x.sendOutlooks, x.sendForecasts} {
			full, err := send(ctx, x.Progress().Sent)
			if err != nil {
				return err
			}
			more = more || full
		}
	}
	x.update(func(p *Progress) { p.Error, p.Works = "", true })
	return nil
}

func (x *Exporter) sendEstimates(ctx context.Context, sent store.Cursor) (more bool, err error) {
	inMemory := x.unsaved.next(x.Clock()) // first, so that no stored one comes between
	queued, err := x.Store.Outbox.EstimatesAfter(sent.Estimates, influx.BatchSize)
	if err != nil {
		return false, err
	}
	if len(queued) == 0 && len(inMemory) > 0 {
		if err = x.write(ctx, pointsOf(inMemory, influx.EstimatePoint), func(*store.Cursor, int) {}); err == nil {
			x.unsaved.noteSent(inMemory[len(inMemory)-1].Time)
		}
		return true, err
	}
	more = len(queued) == influx.BatchSize || len(inMemory) > 0
	for ; len(queued) > 0 && x.unsaved.wasSent(queued[0].Item); queued = queued[1:] {
		x.advance(func(c *store.Cursor) { c.Estimates = queued[0].Position }, nil)
	}
	return more, sendQueued(ctx, x, queued, influx.EstimatePoint, func(c *store.Cursor) *int64 { return &c.Estimates })
}

func (x *Exporter) sendAlarms(ctx context.Context, sent store.Cursor) (more bool, err error) {
	queued, err := x.Store.Outbox.AlarmsAfter(sent.Alarms, influx.BatchSize)
	if err != nil {
		return false, err
	}
	return len(queued) == influx.BatchSize, sendQueued(ctx, x, queued, influx.AlarmPoint, func(c *store.Cursor) *int64 { return &c.Alarms })
}

// aheadSets is how many sets of forecasts or outlooks make a batch.
const aheadSets = influx.BatchSize / 10

func (x *Exporter) sendForecasts(ctx context.Context, sent store.Cursor) (more bool, err error) {
	queued, err := x.Store.Forecasts.After(sent.Forecasts, aheadSets)
	if err != nil {
		return false, err
	}
	return len(queued) >= aheadSets, sendQueued(ctx, x, queued, influx.ForecastPoint, func(c *store.Cursor) *int64 { return &c.Forecasts })
}

func (x *Exporter) sendOutlooks(ctx context.Context, sent store.Cursor) (more bool, err error) {
	queued, err := x.Store.Outlooks.After(sent.Outlooks, aheadSets)
	if err != nil {
		return false, err
	}
	return len(queued) >= aheadSets, sendQueued(ctx, x, queued, influx.OutlookPoint, func(c *store.Cursor) *int64 { return &c.Outlooks })
}

func sendQueued[T any](ctx context.Context, x *Exporter, queued []store.Queued[T], point func(T) influx.Point, position func(*store.Cursor) *int64) error {
	points := pointsOf(queued, func(q store.Queued[T]) influx.Point { return point(q.Item) })
	return x.write(ctx, points, func(c *store.Cursor, settled int) { *position(c) = queued[settled-1].Position })
}

func pointsOf[T any](items []T, point func(T) influx.Point) []influx.Point {
	points := make([]influx.Point, len(items))
	for i, item := range items {
		points[i] = point(item)
	}
	return points
}

// write sends one batch, and has move advance the cursor if any point was settled.
func (x *Exporter) write(ctx context.Context, points []influx.Point, move func(c *store.Cursor, settled int)) error {
	if len(points) == 0 {
		return nil
	}
	receipt, err := x.Writer.Write(ctx, points)
	if receipt.Settled == 0 {
		return err
	}
	now := x.Clock()
	var refused []store.DeadLetter
	for _, r := range receipt.Refused {
		refused = append(refused, store.DeadLetter{Time: now, Line: r.Line, Reason: r.Reason})
	}
	if len(refused) > 0 {
		x.Log.Warn("InfluxDB refused points for good", "points", len(refused), "reason", refused[0].Reason)
	}
	x.update(func(p *Progress) {
		if p.Error != "" && err == nil {
			x.Log.Info("InfluxDB takes writes again")
			p.Error = ""
		}
		p.Sent.LastWrite, p.Works, p.Exported = now.UTC(), true, p.Exported+int64(receipt.Settled-len(refused))
	})
	x.advance(func(c *store.Cursor) { move(c, receipt.Settled) }, refused)
	return err
}
