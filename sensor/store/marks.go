package store

import "database/sql"

// A mark is a stored counter.
type mark string

const (
	// A running daemon watches these three. A restore draws a new generation.
	markGeneration mark = "generation"
	markImports    mark = "imports"
	markModels     mark = "models"

	// markRenames counts the times that history was given a new name or unit.
	markRenames mark = "renames"

	// markReplayedLabs is the position of the last lab that the replayed estimates may rest on.
	markReplayedLabs mark = "replayed labs"

	// markLive is the stamp of the last frame that a daemon closed on this database.
	markLive mark = "live"
	// markWallClock is the last time on the wall clock that a daemon trusted.
	markWallClock mark = "wall clock"
	// markAhead is the last frame made on a clock whose leap has been undone.
	markAhead mark = "ahead"

	// The export's cursor.
	markEstimatesSent mark = "estimates sent"
	markLabsSent      mark = "labs sent"
	markAlarmsSent    mark = "alarms sent"
	markForecastsSent mark = "forecasts sent"
	markOutlooksSent  mark = "outlooks sent"
	markLastWrite     mark = "last write"
	// markUnsent counts the estimates that retention took before they were exported.
	markUnsent mark = "estimates unsent"
)

func readMarks(q querier) (map[mark]int64, error) {
	marks := map[mark]int64{}
	return marks, each(q, func(rows *sql.Rows) error {
		var name string
		var value int64
		err := rows.Scan(&name, &value)
		marks[mark(name)] = value
		return err
	}, `SELECT name, value FROM marks`)
}

func setMark(tx *sql.Tx, m mark, value int64) error {
	_, err := tx.Exec(`INSERT INTO marks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2`, string(m), value)
	return err
}

func raiseMark(tx *sql.Tx, m mark, by int64) error {
	_, err := tx.Exec(`INSERT INTO marks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2`, string(m), by)
	return err
}

// Revision tells, by comparison with an earlier one, what has been changed.
type Revision struct {
	// Generation changes when a backup is restored, Imports when frames are
	// imported, and Models when a command fits, pins or unpins.
	Generation, Imports, Models int64
	// Labs is the position of the last lab revision.
	Labs int64
}

func revisionOf(q querier) (r Revision, err error) {
	marks, err := readMarks(q)
	if err != nil {
		return r, err
	}
	r = Revision{Generation: marks[markGeneration], Imports: marks[markImports], Models: marks[markModels]}
	r.Labs, err = lastLab(q)
	return r, err
}
