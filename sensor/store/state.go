package store

import (
	"database/sql"
	"time"
)

// State is what a daemon needs to resume.
type State struct{ *database }

// StateName names a blob that the daemon needs to resume.
type StateName string

// The stored states.
const (
	AlignerState  StateName = "aligner"
	AlarmState    StateName = "alarms"
	Aliases       StateName = "aliases"
	LabTags       StateName = "lab tags"
	Notifications StateName = "notifications"
	Subscriptions StateName = "subscriptions"
	plantName     StateName = "plant"
	unitsState    StateName = "units"
)

// Get returns a stored blob, or nil.
func (s State) Get(name StateName) (data []byte, err error) {
	defer s.explain(&err, "read")
	return single[[]byte](s.readers, `SELECT data FROM states WHERE name = ?`, string(name))
}

func putState(tx *sql.Tx, name StateName, data []byte) error {
	_, err := tx.Exec(`INSERT INTO states VALUES (?1, coalesce(?2, x'')) ON CONFLICT DO UPDATE SET data = excluded.data`, string(name), data)
	return err
}

// Progress is how far the last daemon came.
type Progress struct {
	// Live is the stamp of the last frame that it closed. It is zero if none has
	// run on this database since it was created, restored or recovered.
	Live time.Time
	// WallClock is the last time on the wall clock that it trusted, or zero.
	WallClock time.Time
	Sent      Cursor
	// Restored is set if the database came from a backup.
	Restored bool
}

// Progress returns what Journals have noted.
func (s State) Progress() (p Progress, err error) {
	defer s.explain(&err, "read")
	marks, err := readMarks(s.readers)
	if ns, ok := marks[markLive]; ok {
		p.Live = timeAt(ns)
	}
	if ns, ok := marks[markWallClock]; ok {
		p.WallClock = timeAt(ns)
	}
	p.Sent = Cursor{Estimates: marks[markEstimatesSent], Labs: marks[markLabsSent], Alarms: marks[markAlarmsSent],
		Forecasts: marks[markForecastsSent], Outlooks: marks[markOutlooksSent]}
	if ns, ok := marks[markLastWrite]; ok {
		p.Sent.LastWrite = timeAt(ns)
	}
	p.Restored = marks[markGeneration] != 0
	return p, err
}
