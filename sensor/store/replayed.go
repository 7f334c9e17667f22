package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"softsensor/sensor"
)

// Replayed holds what a replay gives for the time before the first published estimate.
type Replayed struct{ *database }

// replayedBytes is about what one takes, and replayedShare the part of the cap, in 64ths, that they may fill.
const replayedBytes, replayedShare = 120, 8

// Room is how many the store has room for.
func (s Replayed) Room() int { return int(s.settings.share(replayedShare) / replayedBytes) }

// Visit visits a target's in (after, until], in time order. A published estimate hides all from its time on.
func (s Replayed) Visit(target string, after, until time.Time, visit func(sensor.Estimate)) (err error) {
	defer s.explain(&err, "read estimates from")
	return eachAfter(s.readers, nanos(after), func(rows *sql.Rows) (int64, error) {
		e, err := scanEstimate(rows)
		if e.Replayed = true; err == nil {
			visit(e)
		}
		return nanos(e.Time), err
	}, `SELECT `+estimateColumns+` FROM replayed WHERE target = ?1 AND time <= min(?2, coalesce((SELECT min(time) - 1 FROM estimates), ?2))
		AND time > ?3 ORDER BY time LIMIT ?4`, target, nanos(until))
}

// Replace puts the estimates in place of all that are stored. It writes a page at
// a time, so that a running daemon's commits get their turn.
func (s Replayed) Replace(ctx context.Context, estimates [][]sensor.Estimate) (err error) {
	defer s.explain(&err, "write to")
	if _, err := s.writer.Exec(`DELETE FROM replayed`); err != nil {
		return err
	}
	for _, ofTarget := range estimates {
		for page := range slices.Chunk(ofTarget, pageRows) {
			err := s.transact(func(tx *sql.Tx) error {
				return execEach(tx, `INSERT OR REPLACE INTO replayed (`+estimateColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, page, estimateRow)
			})
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return s.transact(func(tx *sql.Tx) error {
		last, err := lastLab(tx)
		return cmp.Or(err, setMark(tx, markReplayedLabs, last), raiseMark(tx, markImports, 1))
	})
}

// DropReplayed removes the replayed estimates from a time on, and reports whether a replay should follow. For the undo of
// a change it gives that change's number, since one that came after the replay has had no part in it.
func (e *Edit) DropReplayed(from time.Time, undoes int64) (due bool, err error) {
	due, err = single[bool](e.tx, `SELECT value >= coalesce((SELECT first_lab FROM changes WHERE seq = ?1), 0)
		AND ?2 < coalesce((SELECT min(time) FROM estimates), ?2 + 1) FROM marks WHERE name = ?3`, undoes, nanos(from), string(markReplayedLabs))
	if err != nil || !due {
		return false, err
	}
	_, err = e.tx.Exec(`DELETE FROM replayed WHERE time >= ?`, nanos(from))
	return true, cmp.Or(err, raiseMark(e.tx, markImports, 1))
}
