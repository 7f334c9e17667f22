package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const (
	pageBytes = 4096
	// applicationID tells our files from other SQLite databases: "Soft".
	applicationID = 0x536f6674
)

// migrations[n] turns format n into format n+1. A released entry never changes.
var migrations = []string{`
CREATE TABLE inputs (place INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
CREATE TABLE frames (time INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Each row holds one commit's readings, until the frame of the newest has closed.
CREATE TABLE readings (seq INTEGER PRIMARY KEY, newest INTEGER NOT NULL, data BLOB NOT NULL) STRICT;

CREATE TABLE labs (
	seq INTEGER PRIMARY KEY, target TEXT NOT NULL, id TEXT NOT NULL,
	sampled_from INTEGER NOT NULL, sampled_at INTEGER NOT NULL, reported_at INTEGER NOT NULL,
	value REAL NOT NULL, bound TEXT NOT NULL, action TEXT NOT NULL,
	UNIQUE (target, sampled_at, reported_at, id, sampled_from, value, bound, action)) STRICT;

CREATE TABLE estimates (
	seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, target TEXT NOT NULL,
	value REAL, lower REAL, upper REAL, exceedance REAL, spread REAL,
	quality TEXT NOT NULL, reason TEXT NOT NULL, model TEXT NOT NULL,
	UNIQUE (time, target)) STRICT;

-- Each hour's lowest, highest and first bad estimate, so that years can be drawn at once.
CREATE TABLE hours (
	hour INTEGER NOT NULL, target TEXT NOT NULL, estimates INTEGER NOT NULL,
	low REAL, low_seq INTEGER, high REAL, high_seq INTEGER, bad_seq INTEGER,
	PRIMARY KEY (hour, target)) STRICT, WITHOUT ROWID;
CREATE TRIGGER summarise AFTER INSERT ON estimates BEGIN
	INSERT INTO hours VALUES (new.time / 3600000000000, new.target, 1,
		new.value, new.seq, new.value, new.seq, iif(new.value IS NULL, new.seq, NULL))
	ON CONFLICT DO UPDATE SET estimates = estimates + 1,
		low_seq = iif(low IS NULL OR excluded.low < low, excluded.low_seq, low_seq),
		low = iif(low IS NULL OR excluded.low < low, excluded.low, low),
		high_seq = iif(high IS NULL OR excluded.high > high, excluded.high_seq, high_seq),
		high = iif(high IS NULL OR excluded.high > high, excluded.high, high),
		bad_seq = coalesce(bad_seq, excluded.bad_seq);
END;

CREATE TABLE fits (seq INTEGER PRIMARY KEY, target TEXT NOT NULL, id TEXT NOT NULL, outcome TEXT NOT NULL, record TEXT NOT NULL) STRICT;
CREATE TABLE models (
	target TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL,
	PRIMARY KEY (id, target, part)) STRICT;
CREATE TABLE pins (target TEXT PRIMARY KEY, id TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE alarms (seq INTEGER PRIMARY KEY, since INTEGER NOT NULL, name TEXT NOT NULL, target TEXT NOT NULL, active INTEGER NOT NULL, message TEXT NOT NULL) STRICT;
CREATE TABLE dead_letters (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, line TEXT NOT NULL, reason TEXT NOT NULL) STRICT;
CREATE TABLE changes (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL, origin TEXT NOT NULL, what TEXT NOT NULL) STRICT;

CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE states (name TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT;
`}

// formatOf returns a file's format, or 0 for a missing or empty one, without writing to it.
func formatOf(path string) (version int, err error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	// Closing a writable connection empties a log into the file, and a read-only one leaves behind a log of its own.
	mode := "mode=ro"
	if _, err := os.Stat(path + "-wal"); err != nil {
		mode = "mode=rw"
	}
	db := connect(path, mode)
	defer func() { err = errors.Join(err, db.Close()) }()
	var application, tables int
	err = db.QueryRow(`SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id`).
		Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return 0, err
	case version > len(migrations):
		return 0, fmt.Errorf("%w (format %d; this version reads up to %d)", ErrNewer, version, len(migrations))
	case application != applicationID && tables > 0:
		return 0, errors.New("it is another program's database")
	}
	return version, nil
}

func (s *Store) migrate() error {
	return s.transact(func(tx *sql.Tx) error {
		// Another process may have got here first.
		version, err := single[int](tx, `PRAGMA user_version`)
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d; PRAGMA application_id = %d",
				migrations[version], version+1, applicationID))
		}
		return err
	})
}
