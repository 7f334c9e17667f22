package store

import (
	"database/sql"
	"time"

	"softsensor/sensor"
)

// keptRepairs is how many repairs are remembered. Only a running daemon asks, and it does so at once.
const keptRepairs = 100

// noteFrameChange gives the frames from first to last a new revision.
func noteFrameChange(tx *sql.Tx, first, last time.Time, imported bool) error {
	// A store that was recovered has its fits but not this table, and must count on from them.
	_, err := tx.Exec(`INSERT INTO frame_changes VALUES (1 + coalesce((SELECT max(revision) FROM frame_changes),
			(SELECT max(record ->> 'revision') FROM fits WHERE json_valid(record)), 0), ?, ?, ?)`, nanos(first), nanos(last), imported)
	if err == nil {
		_, err = tx.Exec(`DELETE FROM frame_changes WHERE NOT imported AND revision <= (SELECT max(revision) FROM frame_changes) - ?`, keptRepairs)
	}
	if err == nil && imported {
		err = raiseMark(tx, markImports, 1)
	}
	return err
}

// Changes returns the changes to the frames after a revision.
func (s Frames) Changes(after int64) (_ sensor.FrameChanges, err error) {
	defer s.explain(&err, "read frames from")
	return collect(s.readers, func(rows *sql.Rows) (c sensor.FrameChange, err error) {
		err = rows.Scan(&c.Revision, instant{&c.From}, instant{&c.To}, &c.Imported)
		return c, err
	}, `SELECT revision, first, last, imported FROM frame_changes WHERE revision > ? ORDER BY revision`, after)
}
