package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"softsensor/sensor"
)

// backupStep is the shortest step of the frames in the automatic backup. Fifty
// inputs then take 17 MB a year, which is little to write and enough to refit from.
const backupStep = 15 * time.Minute

func hasBackup(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, backupFile))
	return err == nil && info.Size() > 0
}

// behindBackup reports whether the store lacks labs that its backup has. SQLite
// takes a damaged or deleted log for an empty one, so nothing else shows that loss.
func behindBackup(dir string, store querier) bool {
	backup := connect(filepath.Join(dir, backupFile), "mode=ro&immutable=1") // needs no room, and leaves no files
	defer backup.Close()
	copied, backupErr := revisionOf(backup) // first, since both may be growing
	stored, err := revisionOf(store)
	return backupErr == nil && err == nil && stored.Generation == copied.Generation && stored.Labs < copied.Labs
}

// Refresh brings the automatic backup up to date: every lab, the serving
// models, and the frames at backupStep. It writes only what is new.
func (s Backups) Refresh(ctx context.Context) (err error) {
	path := filepath.Join(s.settings.Dir, backupFile)
	err = s.refreshBackup(ctx, path)
	// Only a backup that is itself damaged may be given up, and only for a sound store.
	if errors.Is(err, ErrCorrupt) {
		if err = s.Check(ctx); err == nil {
			if err = removeDatabase(path); err == nil {
				err = s.refreshBackup(ctx, path)
			}
		}
	}
	return explained(err, "write", path)
}

func (s Backups) refreshBackup(ctx context.Context, path string) (err error) {
	backup, err := open(path, s.settings, sensor.Settings{}, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(explained(err, "write", path), backup.Close()) }()
	if _, err := backup.writer.Exec(`ATTACH ? AS store; PRAGMA store.`+smallCache, address(s.path, "mode=ro")); err != nil {
		return err
	}
	if err := backup.transact(copyRecords); err != nil {
		return err
	}
	return backup.transact(func(tx *sql.Tx) error { return s.copyFrames(ctx, tx) })
}

func copyRecords(tx *sql.Tx) error {
	changed, err := markDiffers(tx, markGeneration)
	if err != nil {
		return err
	}
	renamed, err := markDiffers(tx, markRenames)
	if err != nil {
		return err
	}
	var script strings.Builder
	if changed || renamed { // another history has been restored, or old rows have a new name or unit
		for _, table := range []string{"labs", "fits", "changes", "inputs", "frames", "marks", "models"} {
			fmt.Fprintf(&script, "DELETE FROM main.%s;", table)
		}
	}
	for _, table := range []string{"labs", "fits", "changes"} {
		fmt.Fprintf(&script, `INSERT OR IGNORE INTO main.%s SELECT * FROM store.%[1]s WHERE seq > (SELECT coalesce(max(seq), 0) FROM main.%[1]s);`, table)
	}
	_, err = tx.Exec(script.String() + `
		INSERT OR IGNORE INTO main.inputs SELECT * FROM store.inputs;
		INSERT OR IGNORE INTO main.marks SELECT * FROM store.marks WHERE name IN ('generation', 'renames');
		INSERT OR REPLACE INTO main.states SELECT * FROM store.states WHERE name IN ('aliases', 'subscriptions', 'plant', 'units') EXCEPT SELECT * FROM main.states;
		DELETE FROM main.pins WHERE (target, id) NOT IN (SELECT * FROM store.pins);
		INSERT OR IGNORE INTO main.pins SELECT * FROM store.pins;
		INSERT INTO main.models SELECT * FROM store.models AS m
			WHERE (id, target) NOT IN (SELECT id, target FROM main.models) AND ` + inService)
	if err != nil {
		return err
	}
	return pruneModels(tx, 0)
}

func markDiffers(tx *sql.Tx, m mark) (bool, error) {
	return single[bool](tx, `SELECT (SELECT value FROM main.marks WHERE name = ?1) IS NOT (SELECT value FROM store.marks WHERE name = ?1)`, string(m))
}

// copyFrames appends the whole coarse frames that the backup lacks. An import
// may have changed any, so after one it copies them all.
func (s Backups) copyFrames(ctx context.Context, tx *sql.Tx) error {
	imported, err := markDiffers(tx, markImports)
	if err == nil && imported {
		_, err = tx.Exec(`DELETE FROM main.frames; INSERT OR REPLACE INTO main.marks SELECT * FROM store.marks WHERE name = 'imports'`)
	}
	if err != nil {
		return err
	}
	// The last live frame is the bound, where there is one, lest a frame from a wrong clock block all that follow.
	var after, until time.Time
	err = tx.QueryRow(`SELECT (SELECT max(time) FROM main.frames WHERE time <= until), until FROM (
		SELECT coalesce((SELECT value FROM store.marks WHERE name = 'live' AND NOT ?), (SELECT max(time) FROM store.frames)) AS until)`,
		imported).Scan(instant{&after}, instant{&until})
	if err != nil {
		return err
	}
	step := time.Duration(gridEnd(s.plant.Step, int64(backupStep))) // a whole number of steps
	kept := s.settings.share(backupFrames) / int64(30+9*len(s.plant.Inputs))
	put, err := tx.Prepare(putFrame)
	if err != nil {
		return err
	}
	defer put.Close()
	copied := int64(0)
	_, readErr := wideFrames(interruptible{ctx, s.readers}, step, nanos(after), nanos(until), func(wide sensor.Frame) {
		if err == nil {
			_, err = put.Exec(nanos(wide.Time), encodeFrame(step, wide))
		}
		if copied++; err == nil && copied%(kept/8+1) == 0 {
			err = keepNewestFrames(tx, kept)
		}
	})
	if err = errors.Join(err, readErr); err != nil || copied == 0 {
		return err
	}
	return keepNewestFrames(tx, kept)
}

func keepNewestFrames(tx *sql.Tx, n int64) error {
	_, err := tx.Exec(`DELETE FROM main.frames WHERE time <= (SELECT time FROM main.frames ORDER BY time DESC LIMIT 1 OFFSET ?)`, n)
	return err
}
