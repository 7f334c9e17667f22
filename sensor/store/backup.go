package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"softsensor/sensor"
)

// Backups makes copies of the store.
type Backups struct{ *database }

// Check reads the whole database, and returns ErrCorrupt if it is damaged.
func (s *database) Check(ctx context.Context) (err error) {
	defer s.explain(&err, "check")
	var verdict string
	if err := s.readers.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %q", ErrCorrupt, verdict)
	}
	return nil
}

// Write writes the whole store, as of one moment, to one file. It replaces an
// earlier backup of that name, and no other kind of file.
func (s Backups) Write(ctx context.Context, path string) (err error) {
	defer func() { err = explained(err, "write the backup", path) }()
	if existing, err := os.Stat(path); err == nil {
		live, err := os.Stat(s.path)
		if _, unknown := formatOf(path); err != nil || unknown != nil || !existing.Mode().IsRegular() || os.SameFile(existing, live) {
			return errors.New("it exists and is not an earlier backup: give the name of a new file")
		}
	}
	partial := path + ".partial"
	defer func() { err = errors.Join(err, removeDatabase(partial)) }()
	if err := snapshot(ctx, s.path, partial); err != nil {
		return err
	}
	return moveDatabase(partial, path)
}

// snapshot copies a database, which may be in use.
func snapshot(ctx context.Context, from, to string) error {
	if err := removeDatabase(to); err != nil {
		return err
	}
	if err := createOwned(to); err != nil {
		return err
	}
	source := connect(from, "mode=ro")
	_, err := source.ExecContext(ctx, `VACUUM INTO ?`, address(to, ""))
	if err = errors.Join(err, source.Close()); err != nil {
		return err
	}
	return syncPath(to)
}

// stage makes a checked copy of a backup in the state folder, in today's
// format, ready to become the store. Its caller closes and removes it.
func stage(ctx context.Context, s Settings, backup string) (_ *Store, err error) {
	defer func() { err = explained(err, "restore from", backup) }()
	if _, err := os.Stat(backup); err != nil {
		return nil, err
	}
	if version, err := formatOf(backup); err != nil {
		return nil, err
	} else if version == 0 {
		return nil, errors.New("it is empty")
	}
	path := filepath.Join(s.Dir, stagedFile)
	if err := snapshot(ctx, backup, path); err != nil {
		return nil, errors.Join(err, removeDatabase(path))
	}
	return open(path, s, sensor.Settings{}, false)
}

// forgetLive tells the next daemon that time has passed which this history does
// not show, so that it does not export bad estimates over the ones really made.
func forgetLive(tx *sql.Tx) error {
	_, err := tx.Exec(`DELETE FROM marks WHERE name IN (?, ?)`, string(markLive), string(markWallClock))
	return err
}

// Restore makes a backup the store, all of it or none, and a running daemon
// starts again from it. With exporting set, the estimates that still wait for InfluxDB
// are carried over. It returns where the store that it replaced is kept, if there was one.
func Restore(ctx context.Context, s Settings, backup string, exporting bool, by Author) (former string, err error) {
	if err := makeDir(s.Dir); err != nil {
		return "", err
	}
	staged, err := stage(ctx, s, backup)
	if fault := new(Error); errors.Is(err, ErrCorrupt) && errors.As(err, &fault) {
		fault.Mend = "it is no backup, or a damaged one; nothing was changed"
	}
	if err != nil {
		return "", err
	}
	defer func() { err = explained(errors.Join(err, removeDatabase(staged.path)), "restore from", backup) }()
	err = staged.transact(func(tx *sql.Tx) error {
		return errors.Join(forgetLive(tx), setMark(tx, markGeneration, rand.Int64()), recordChange(tx, by, "restored the backup "+backup))
	})
	if err = errors.Join(err, staged.Close()); err != nil {
		return "", err
	}
	former = filepath.Join(s.Dir, replacedFile)
	current, err := OpenExisting(s, sensor.Settings{})
	if err == nil {
		if err = current.Backups.Write(ctx, former); err == nil && exporting {
			err = copyUnsent(ctx, current.path, staged.path)
		}
		if err == nil {
			err = current.Backups.overwrite(ctx, staged.path)
		}
		err = errors.Join(err, current.Close())
	}
	if errors.Is(err, ErrNoStore) {
		return "", install(s.Dir, staged.path, "")
	}
	if errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNewer) {
		return former, install(s.Dir, staged.path, former)
	}
	return former, err
}

func copyUnsent(ctx context.Context, from, to string) error {
	db := connect(to, "")
	_, err := db.ExecContext(ctx, `ATTACH ? AS former; INSERT OR IGNORE INTO estimates (`+estimateColumns+`) SELECT `+estimateColumns+` FROM former.estimates
		WHERE seq > coalesce((SELECT value FROM former.marks WHERE name = '`+string(markEstimatesSent)+`'), 0) ORDER BY seq`, address(from, "mode=ro"))
	return explained(errors.Join(err, db.Close()), "read estimates from", from)
}

// overwrite replaces the content in one transaction, which other processes see as any other.
func (s Backups) overwrite(ctx context.Context, source string) error {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		restore, err := driver.(interface {
			NewRestore(source string) (*sqlite.Backup, error)
		}).NewRestore(address(source, ""))
		if err != nil {
			return err
		}
		_, err = restore.Step(-1)
		return errors.Join(err, restore.Finish())
	})
}

// install puts a staged database in the place of a store that cannot be opened.
func install(dir, staged, former string) error {
	unlock, err := Lock(dir)
	if err != nil {
		return err
	}
	return errors.Join(swap(dir, staged, former), unlock())
}

func swap(dir, staged, former string) error {
	path := filepath.Join(dir, databaseFile)
	if former != "" && sizeOf(path) > 0 {
		if err := moveDatabase(path, former); err != nil {
			return err
		}
	}
	return moveDatabase(staged, path)
}
