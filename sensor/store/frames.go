package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"softsensor/sensor"
)

// Frames is the history of the inputs, and the readings of the frames that are still open.
type Frames struct{ *database }

// Visit visits the frames in (after, until] in time order. Their slices are reused.
func (s Frames) Visit(after, until time.Time, visit func(sensor.Frame)) error {
	return s.Scan(context.Background(), after, until, visit)
}

// Scan is Visit for a scan long enough to be interrupted.
func (s Frames) Scan(ctx context.Context, after, until time.Time, visit func(sensor.Frame)) (err error) {
	defer s.explain(&err, "read frames from")
	derived, err := s.derived.current(Labs(s))
	if err != nil {
		return err
	}
	var f sensor.Frame
	_, err = wideFrames(interruptible{ctx, s.readers}, s.plant.Step, nanos(after), nanos(until), func(wide sensor.Frame) {
		s.columns.narrow(wide, &f)
		_ = derived.Complete(f) // the plant's step reports a crash, which must not make the history unreadable
		visit(f)
	})
	return err
}

// wideFrames visits the frames in (after, until] on the given step, and reports
// whether any was stored under another. A damaged row counts as absent.
func wideFrames(q querier, step time.Duration, after, until int64, visit func(sensor.Frame)) (foreign bool, err error) {
	grid := regridder{step: step, after: after, until: until, emit: visit}
	var (
		wide sensor.Frame
		ns   int64
		data sql.RawBytes
	)
	err = eachAfter(q, gridEnd(step, after+1)-int64(step), func(rows *sql.Rows) (int64, error) {
		if err := rows.Scan(&ns, &data); err != nil {
			return 0, err
		}
		wide.Time = timeAt(ns)
		if stored, ok := decodeFrame(data, &wide); ok && !grid.add(stored, wide) {
			return 0, errEnough
		}
		return ns, nil
	}, `SELECT time, data FROM frames WHERE time > ? ORDER BY time LIMIT ?`)
	grid.flush()
	return grid.foreign, err
}

// Last returns the stamp of the newest frame at or before a time, on
// today's step, or the zero time.
func (s Frames) Last(until time.Time) (last time.Time, err error) {
	defer s.explain(&err, "read frames from")
	err = s.readers.QueryRow(`SELECT max(time) FROM frames WHERE time <= ?`, nanos(until)).Scan(instant{&last})
	if err != nil || last.IsZero() {
		return time.Time{}, err
	}
	return s.plant.FrameEnd(last.Add(1)).Add(-s.plant.Step), nil
}

const putFrame = `INSERT OR REPLACE INTO frames VALUES (?, ?)`

func putFrames(tx *sql.Tx, step time.Duration, wide []sensor.Frame) error {
	return execEach(tx, putFrame, wide, func(f sensor.Frame) []any { return []any{nanos(f.Time), encodeFrame(step, f)} })
}

// frameWriter merges frames into the stored ones, a run of consecutive frames at a time.
type frameWriter struct {
	store     *database
	tx        *sql.Tx
	overwrite bool
	plan      FramePlan
	// changed spans the frames that were new or differed.
	changed sensor.Period

	// The first n frames of run are waiting; the buffers are reused.
	run, wide, dirty []sensor.Frame
	n                int
}

const runFrames = 1024

func (w *frameWriter) add(f sensor.Frame) error {
	if w.n == runFrames || w.n > 0 && f.Time.Sub(w.run[w.n-1].Time) != w.store.plant.Step {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if w.n == len(w.run) {
		w.run, w.wide = append(w.run, sensor.Frame{}), append(w.wide, sensor.Frame{})
	}
	copyFrame(&w.run[w.n], f)
	w.n++
	return nil
}

func copyFrame(to *sensor.Frame, f sensor.Frame) {
	*to = sensor.Frame{Time: f.Time, Values: append(to.Values[:0], f.Values...), States: append(to.States[:0], f.States...)}
}

func (w *frameWriter) flush() error {
	run, step := w.run[:w.n], w.store.plant.Step
	if w.n = 0; len(run) == 0 {
		return nil
	}
	for i := range run {
		copyFrame(&w.wide[i], sensor.Frame{})
	}
	after, until := nanos(run[0].Time)-int64(step), nanos(run[len(run)-1].Time)
	foreign, err := wideFrames(w.tx, step, after, until, func(stored sensor.Frame) {
		copyFrame(&w.wide[stored.Time.Sub(run[0].Time)/step], stored)
	})
	if err != nil {
		return err
	}
	w.dirty = w.dirty[:0]
	for i, f := range run {
		wide := &w.wide[i]
		isNew := wide.Time.IsZero()
		wide.Time = f.Time
		replaces := w.plan.replaces(w.store, *wide, f)
		changed := w.store.columns.merge(w.store.plant.Inputs, wide, f, w.overwrite)
		switch {
		case isNew:
			w.plan.New++
		case replaces:
			w.plan.Replaced++
		case changed:
			w.plan.Filled++
		default:
			w.plan.Unchanged++
		}
		if isNew || changed {
			w.changed = sensor.Period{From: cmp.Or(w.changed.From, f.Time), To: f.Time}
		}
		if isNew || changed || foreign {
			w.dirty = append(w.dirty, *wide)
		}
	}
	if foreign { // this stretch now lives on today's step
		if _, err := w.tx.Exec(`DELETE FROM frames WHERE time > ? AND time <= ?`, after, until); err != nil {
			return err
		}
	}
	return putFrames(w.tx, step, w.dirty)
}

func (s Frames) writeFrames(tx *sql.Tx, frames []sensor.Frame, ahead int64) error {
	w := frameWriter{store: s.database, tx: tx, overwrite: len(frames) > 0 && nanos(frames[0].Time) <= ahead}
	for _, f := range frames {
		if err := w.add(f); err != nil {
			return err
		}
	}
	return w.flush()
}
