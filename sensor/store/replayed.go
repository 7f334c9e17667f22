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
	return s.transact(func(tx *sql.Tx) error { return raiseMark(tx, markImports, 1) })
}
