package store

import (
	"database/sql"
	"embed"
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

// The scripts in schema/N, one for each part, turn format N-1 into format N. A released folder never changes.
//
//go:embed schema
var schema embed.FS

// format is the one that this version writes.
const format = 2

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
	case version > format:
		return 0, fmt.Errorf("%w (format %d; this version reads up to %d)", ErrNewer, version, format)
	case application != applicationID && tables > 0:
		return 0, errors.New("it is another program's database")
	}
	return version, nil
}

func (s *database) migrate() error {
	return s.transact(func(tx *sql.Tx) error {
		// Another process may have got here first.
		version, err := single[int](tx, `PRAGMA user_version`)
		for ; err == nil && version < format; version++ {
			err = migrateTo(tx, version+1)
		}
		return err
	})
}

func migrateTo(tx *sql.Tx, version int) error {
	names, _ := fs.Glob(schema, fmt.Sprintf("schema/%d/*.sql", version)) // fails only for a bad pattern
	for _, name := range names {
		script, err := schema.ReadFile(name)
		if err == nil {
			_, err = tx.Exec(string(script))
		}
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d; PRAGMA application_id = %d", version, applicationID))
	return err
}
