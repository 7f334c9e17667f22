package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// MostLabs is as far as files may fill the store. A daemon holds every lab in
// memory and none is ever deleted, so one wrong file could keep it from starting.
const MostLabs = 200_000

// ErrTooManyLabs refuses an import.
var ErrTooManyLabs = fmt.Errorf("that would make more than %d lab results: check that the file holds labs and not readings, or leave out the oldest", MostLabs)

// Edit is a change to the history that is under way. No other process writes meanwhile, so what it plans is what it does.
type Edit struct {
	*database
	ctx context.Context
	tx  *sql.Tx
	by  Author
	// recorded is set by Record. Without it the edit was only a look, and is rolled back.
	recorded bool
}

// Edit carries out all that edit does, if that ends with Record, or else none of it.
func (s *Store) Edit(ctx context.Context, by Author, edit func(*Edit) error) (err error) {
	defer s.explain(&err, "change")
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	e := &Edit{database: s.database, ctx: ctx, tx: tx, by: by}
	if err := cmp.Or(edit(e), ctx.Err()); err != nil || !e.recorded {
		return err
	}
	return tx.Commit()
}

// Ledger holds what bears on some samples, each named by its time or its ID. Its size does not grow with the history.
func (e *Edit) Ledger(samples iter.Seq[sensor.Lab]) (*lab.Ledger, error) {
	stored, err := Labs{e.database}.near(e.tx, samples, math.MaxInt64)
	return lab.NewLedger(e.plant, stored...), err
}

// Revisions returns those that a change made. There are none for a change that cannot be undone.
func (e *Edit) Revisions(change int64) (revisions []sensor.Lab, err error) {
	revisions, _, err = Labs{e.database}.list(e.tx,
		`WHERE seq BETWEEN (SELECT first_lab FROM changes WHERE seq = ?1) AND (SELECT last_lab FROM changes WHERE seq = ?1)`, change)
	return revisions, err
}

// Record stores a plan's revisions, enters the edit in the audit trail, and returns its number there.
// Undoes is the number of the change that it takes back, or zero.
func (e *Edit) Record(what string, plan lab.Plan, undoes int64) (change int64, err error) {
	c := changeOf(e.by, what, plan)
	c.undoes, e.recorded = undoes, true
	if err := e.noteAnalyses(plan.Revisions); err != nil {
		return 0, err
	}
	return c.write(e.tx)
}

// Room fails an import, with so many revisions still to be stored, that does not fit under the limits.
func (e *Edit) Room(revisions int) error {
	if stored, err := lastLab(e.tx); err != nil || revisions > 0 && stored+int64(revisions) > MostLabs {
		return cmp.Or(err, ErrTooManyLabs)
	}
	used, err := usedBytes(e.tx)
	if used += int64(revisions) * labBytes; err == nil && used > e.settings.share(importUpTo) {
		err = fmt.Errorf("the history does not fit under max_store_size, now %d MiB: raise it to %d MiB, or import less",
			e.settings.MaxBytes>>20, used/trimTo*64>>20+1)
	}
	return err
}
