package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"time"

	"softsensor/sensor"
)

// Outbox is the history as a queue for InfluxDB.
type Outbox struct{ *database }

// Cursor holds the positions up to which the history has been exported.
type Cursor struct {
	Estimates, Labs, Alarms, Forecasts, Outlooks int64
	// LastWrite is when InfluxDB last took any of it.
	LastWrite time.Time
}

// Queued is an item that waits for export, at its position.
type Queued[T any] struct {
	Position int64
	Item     T
}

// EstimatesAfter returns the next estimates for export.
func (s Outbox) EstimatesAfter(position int64, limit int) (_ []Queued[sensor.Estimate], err error) {
	defer s.explain(&err, "read estimates from")
	return collect(s.readers, func(rows *sql.Rows) (q Queued[sensor.Estimate], err error) {
		q.Item, err = scanEstimate(rows, &q.Position)
		return q, err
	}, `SELECT seq, `+estimateColumns+` FROM estimates WHERE seq > ? ORDER BY seq LIMIT ?`, position, limit)
}

// SentUnsaved returns the time of the last estimate that was exported without being stored, or zero.
func (s Outbox) SentUnsaved() time.Time {
	info, err := os.Stat(filepath.Join(s.settings.Dir, unsavedFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// SetSentUnsaved keeps that time as the date of an empty file, which a full disk seldom refuses.
func (s Outbox) SetSentUnsaved(t time.Time) error {
	path := filepath.Join(s.settings.Dir, unsavedFile)
	return errors.Join(createOwned(path), os.Chtimes(path, t, t))
}

// AlarmsAfter returns the next changes of alarms for export.
func (s Outbox) AlarmsAfter(position int64, limit int) (_ []Queued[sensor.Alarm], err error) {
	defer s.explain(&err, "read alarms from")
	return collect(s.readers, func(rows *sql.Rows) (q Queued[sensor.Alarm], err error) {
		a := &q.Item
		err = rows.Scan(&q.Position, instant{&a.Since}, (*string)(&a.Name), &a.Target, &a.Active, &a.Message)
		return q, err
	}, `SELECT seq, since, name, target, active, message FROM alarms WHERE seq > ? ORDER BY seq LIMIT ?`, position, limit)
}

func putAlarms(tx *sql.Tx, alarms []sensor.Alarm) error {
	return execEach(tx, `INSERT INTO alarms (since, name, target, active, message) VALUES (?, ?, ?, ?, ?)`, alarms,
		func(a sensor.Alarm) []any {
			return []any{nanos(a.Since), string(a.Name), a.Target, a.Active, a.Message}
		})
}

// Backlog counts what has not reached InfluxDB.
type Backlog struct {
	// Waiting is still to be sent, Refused was turned down for good, and
	// Discarded made room under the size cap before it could be sent.
	Waiting, Refused, Discarded int64
}

// Backlog takes the same short time whatever its size.
func (s Outbox) Backlog(sent Cursor) (b Backlog, err error) {
	defer s.explain(&err, "read")
	waiting := func(table, position string) string {
		return `coalesce((SELECT max(seq) FROM ` + table + `) - (SELECT min(seq) FROM ` + table + ` WHERE seq > ` + position + `) + 1, 0)`
	}
	err = s.readers.QueryRow(`SELECT `+waiting("estimates", "?1")+` + `+waiting("labs", "?2")+` + `+waiting("alarms", "?3")+`
		+ ?7 * `+waiting("forecasts", "?5")+` + `+waiting("outlooks", "?6")+`,
		coalesce((SELECT max(seq) FROM dead_letters), 0), coalesce((SELECT value FROM marks WHERE name = ?4), 0)`,
		sent.Estimates, sent.Labs, sent.Alarms, string(markUnsent), sent.Forecasts, sent.Outlooks, len(s.plant.Horizons)).Scan(&b.Waiting, &b.Refused, &b.Discarded)
	return b, err
}

// DeadLetter is a point that InfluxDB refused for good.
type DeadLetter struct {
	Time         time.Time
	Line, Reason string
}

// keptDeadLetters bounds those that are kept to be looked at. All are counted.
const keptDeadLetters = 1000

func putDeadLetters(tx *sql.Tx, letters []DeadLetter) error {
	if len(letters) == 0 {
		return nil
	}
	err := execEach(tx, `INSERT INTO dead_letters (time, line, reason) VALUES (?, ?, ?)`, letters,
		func(d DeadLetter) []any { return []any{nanos(d.Time), d.Line, d.Reason} })
	if err == nil {
		_, err = tx.Exec(`DELETE FROM dead_letters WHERE seq <= (SELECT max(seq) FROM dead_letters) - ?`, keptDeadLetters)
	}
	return err
}

// DeadLetters returns the latest refusals, newest first. A negative limit means all that are kept.
func (s Outbox) DeadLetters(limit int) (_ []DeadLetter, err error) {
	defer s.explain(&err, "read")
	return collect(s.readers, func(rows *sql.Rows) (d DeadLetter, err error) {
		err = rows.Scan(instant{&d.Time}, &d.Line, &d.Reason)
		return d, err
	}, `SELECT time, line, reason FROM dead_letters ORDER BY seq DESC LIMIT ?`, limit)
}
