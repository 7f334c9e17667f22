package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"softsensor/sensor"
	"softsensor/sensor/align"
)

// mostLabs is as far as files may fill the store. A daemon holds every lab in
// memory and none is ever deleted, so one wrong file could keep it from starting.
const mostLabs = 200_000

// ErrTooManyLabs refuses an import.
var ErrTooManyLabs = fmt.Errorf("that would make more than %d lab results: check that the file holds labs and not readings, or leave out the oldest", mostLabs)

// History is what an import brings.
type History struct {
	// Frames, unless nil, visits the frames in time order, and returns the
	// Aligner that made them, from which a daemon can carry on.
	Frames func(visit func(sensor.Frame)) *align.Aligner
	Labs   []DatedLab
	// Source names it in the audit trail.
	Source string
}

// Imported counts what an import did.
type Imported struct {
	NewFrames, ChangedFrames, KnownFrames int
	NewLabs, KnownLabs                    int
}

// Import merges history into the store, all of it or none. A measured value
// replaces the stored one; where the import has none, the stored one stays.
func (s *Store) Import(ctx context.Context, h History, by Author) (done Imported, err error) {
	defer s.explain(&err, "import into")
	if len(h.Labs) > mostLabs {
		return done, ErrTooManyLabs
	}
	err = s.transact(func(tx *sql.Tx) error {
		news, err := admitLabs(tx, h.Labs)
		if err != nil {
			return err
		}
		if stored, err := revisionOf(tx); err != nil || len(news) > 0 && stored.Labs > mostLabs {
			return cmp.Or(err, ErrTooManyLabs)
		}
		done.NewLabs, done.KnownLabs = len(news), len(h.Labs)-len(news)
		if h.Frames != nil {
			if err := s.Frames.importFrames(ctx, tx, h, &done); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil || done.NewFrames+done.ChangedFrames+done.NewLabs == 0 {
			return err
		}
		if err := (retention{s.database}).refuseOverflow(tx); err != nil {
			return err
		}
		return recordChange(tx, by, fmt.Sprintf("imported %s: %d new frames, %d changed frames, %d new labs",
			h.Source, done.NewFrames, done.ChangedFrames, done.NewLabs))
	})
	if err != nil {
		return Imported{}, err
	}
	return done, nil
}

func (s Frames) importFrames(ctx context.Context, tx *sql.Tx, h History, done *Imported) (err error) {
	w := frameWriter{store: s.database, tx: tx, overwrite: true}
	frames := 0
	aligner := h.Frames(func(f sensor.Frame) {
		if frames++; err == nil && frames%runFrames == 0 {
			err = ctx.Err()
		}
		if err == nil {
			err = w.add(f)
		}
	})
	if err == nil {
		err = w.flush()
	}
	done.NewFrames, done.ChangedFrames, done.KnownFrames = w.added, w.changed, frames-w.added-w.changed
	if err != nil || w.added+w.changed == 0 {
		return err
	}
	if err := raiseMark(tx, markImports, 1); err != nil {
		return err
	}
	return offerAligner(tx, aligner)
}

// offerAligner keeps the Aligner of the newest history for a daemon's first start.
func offerAligner(tx *sql.Tx, a *align.Aligner) error {
	marks, err := readMarks(tx)
	if _, live := marks[markLive]; err != nil || live || a == nil {
		return err
	}
	last, err := single[int64](tx, `SELECT max(time) FROM frames`)
	if err != nil || last > nanos(a.Closed()) {
		return err
	}
	state, err := a.MarshalBinary()
	if err != nil {
		return err
	}
	return putState(tx, AlignerState, state)
}

// refuseOverflow fails an import that does not fit under the cap.
func (s retention) refuseOverflow(tx *sql.Tx) error {
	used, err := usedBytes(tx)
	if err == nil && used > s.share(importUpTo) {
		err = fmt.Errorf("the history does not fit under max_store_size, now %d MiB: raise it to %d MiB, or import less",
			s.settings.MaxBytes>>20, used/trimTo*64>>20+1)
	}
	return err
}
