package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"

	"softsensor/sensor"
)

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
	path := temporary(filepath.Join(s.Dir, stagedFile))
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

// Restoring says what to restore, and how.
type Restoring struct {
	Backup string
	// Exporting carries over the estimates, forecasts and outlooks that still wait for InfluxDB.
	Exporting bool
	// Force takes a backup of another plant.
	Force bool
	By    Author
}

// Restore makes a backup the store, all of it or none, and a running daemon starts again
// from it. It returns where the store that it replaced is kept, if there was one.
func Restore(ctx context.Context, s Settings, plant sensor.Settings, r Restoring) (former string, err error) {
	if err := makeDir(s.Dir); err != nil {
		return "", err
	}
	unlock, err := lock(s.Dir, restoreLockFile, errors.New("another restore is under way: wait for it to finish"))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	staged, err := stage(ctx, s, r.Backup)
	if fault := new(Error); errors.Is(err, ErrCorrupt) && errors.As(err, &fault) {
		fault.Mend = "it is no backup, or a damaged one; nothing was changed"
	}
	if err != nil {
		return "", err
	}
	defer func() { err = explained(errors.Join(err, removeDatabase(staged.path)), "restore from", r.Backup) }()
	if !r.Force {
		err = names{staged.database}.belongTo(plant)
	}
	if err == nil {
		err = staged.transact(func(tx *sql.Tx) error {
			return errors.Join(forgetLive(tx), setMark(tx, markGeneration, rand.Int64()), putState(tx, plantName, []byte(s.Plant)),
				recordChange(tx, r.By, "restored the backup "+r.Backup))
		})
	}
	if err = errors.Join(err, staged.Close()); err != nil {
		return "", err
	}
	former = filepath.Join(s.Dir, replacedFile)
	current, err := OpenExisting(s, sensor.Settings{})
	if errors.Is(err, ErrNoStore) {
		return "", install(s.Dir, staged.path, "")
	}
	if err == nil {
		err = errors.Join(current.Backups.replace(ctx, staged.path, former, r.Exporting), current.Close())
	}
	if errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNewer) {
		return former, install(s.Dir, staged.path, former)
	}
	return former, err
}

// replace puts a staged database in the place of the open store, which it keeps as former.
func (s Backups) replace(ctx context.Context, staged, former string, exporting bool) error {
	err := makeWay(former)
	if err == nil {
		err = s.Write(ctx, former)
	}
	if err == nil {
		err = carryOver(ctx, s.path, staged, exporting)
	}
	if err != nil {
		return err
	}
	return s.overwrite(ctx, staged)
}

// makeWay gives what an earlier restore replaced a name with its date, since it may hold labs that no other file has.
func makeWay(former string) error {
	info, err := os.Stat(former)
	if err != nil {
		return nil //nolint:nilerr // there is nothing in the way
	}
	for at := info.ModTime().UTC(); ; at = at.Add(time.Second) {
		if dated := strings.TrimSuffix(former, ".db") + at.Format("-20060102-150405.db"); sizeOf(dated) == 0 {
			return moveDatabase(former, dated)
		}
	}
}

// carryOver keeps what is about the present and not the history: the alarms, and whatever has yet to be sent.
func carryOver(ctx context.Context, from, to string, exporting bool) error {
	script := fmt.Sprintf(`ATTACH ? AS former; DELETE FROM main.states WHERE name IN ('%s', '%s');
		INSERT INTO main.states SELECT * FROM former.states WHERE name IN ('%[1]s', '%[2]s');
		INSERT INTO main.alarms SELECT NULL, since, name, target, active, message FROM former.alarms
			WHERE (since, name, target) NOT IN (SELECT since, name, target FROM main.alarms) ORDER BY seq;`, AlarmState, Notifications)
	unsent := func(table, columns string, sent mark) string {
		return fmt.Sprintf(`INSERT OR IGNORE INTO main.%s (%s) SELECT %[2]s FROM former.%[1]s
			WHERE seq > coalesce((SELECT value FROM former.marks WHERE name = '%[3]s'), 0) ORDER BY seq;`, table, columns, sent)
	}
	if exporting {
		script += unsent("estimates", estimateColumns, markEstimatesSent) + unsent("forecasts", setColumns, markForecastsSent) +
			unsent("outlooks", setColumns, markOutlooksSent)
	}
	db := connect(to, "")
	_, err := db.ExecContext(ctx, script, address(from, "mode=ro"))
	return explained(errors.Join(err, db.Close()), "read", from)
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
	if err = makeWay(former); err == nil {
		err = swap(dir, staged, former)
	}
	return errors.Join(err, unlock())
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
