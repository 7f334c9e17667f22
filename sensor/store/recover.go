package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

// recoveryOrigin marks Recover's report in the audit trail.
const recoveryOrigin = "recovery"

// Recover replaces a damaged store with the automatic backup and whatever can
// still be read, keeps the damaged file, and reports what is gone. The caller
// holds the Lock and has closed the store.
func Recover(ctx context.Context, s Settings, now time.Time) (report string, err error) {
	path, aside := filepath.Join(s.Dir, databaseFile), filepath.Join(s.Dir, damagedFile)
	defer func() { err = explained(err, "recover", path) }()
	backup := filepath.Join(s.Dir, backupFile)
	backedUp := "there was no usable automatic backup"
	if info, err := os.Stat(backup); err == nil {
		backedUp = "the automatic backup dates from " + info.ModTime().UTC().Format(time.RFC3339)
	}
	var staged *Store
	if hasBackup(s.Dir) {
		staged, err = stage(ctx, s, backup)
	}
	if staged == nil && (err == nil || errors.Is(err, ErrCorrupt)) {
		backedUp = "there was no usable automatic backup"
		if err = errors.Join(removeDatabase(backup), removeDatabase(filepath.Join(s.Dir, stagedFile))); err == nil {
			staged, err = open(filepath.Join(s.Dir, stagedFile), s, sensor.Settings{}, false)
		}
	}
	if err != nil {
		return "", err
	}
	gone, err := salvager{staged.database}.salvage(ctx, path)
	if err == nil {
		err = staged.transact(func(tx *sql.Tx) (err error) {
			if report, err = describeRecovery(tx, aside, backedUp, gone); err != nil {
				return err
			}
			return errors.Join(forgetLive(tx), rewindCursor(tx), recordChange(tx, Author{now, recoveryOrigin}, report))
		})
	}
	if err = errors.Join(err, staged.Close()); err != nil {
		return "", errors.Join(err, removeDatabase(staged.path))
	}
	return report, swap(s.Dir, staged.path, aside)
}

// rewindCursor keeps the export's cursor from lying past the rows that are
// left, whose positions will be given out again.
func rewindCursor(tx *sql.Tx) error {
	for m, table := range map[mark]string{markEstimatesSent: "estimates", markLabsSent: "labs", markAlarmsSent: "alarms",
		markForecastsSent: "forecasts", markOutlooksSent: "outlooks"} {
		if _, err := tx.Exec(`UPDATE marks SET value = min(value, (SELECT coalesce(max(seq), 0) FROM `+table+`)) WHERE name = ?`, string(m)); err != nil {
			return err
		}
	}
	return nil
}

func describeRecovery(tx *sql.Tx, aside, backedUp string, gone []string) (string, error) {
	var labs, models, frames, estimates int
	err := tx.QueryRow(`SELECT (SELECT count(*) FROM labs), (SELECT count(DISTINCT id) FROM models),
		(SELECT count(*) FROM frames), (SELECT count(*) FROM estimates)`).Scan(&labs, &models, &frames, &estimates)
	report := fmt.Sprintf("the database was damaged and is set aside as %s; %s; restored %d labs, %d models, %d frames and %d estimates",
		aside, backedUp, labs, models, frames, estimates)
	if len(gone) == 0 {
		return report + "; nothing is known to be gone", err
	}
	return report + "; gone, in part or whole: " + strings.Join(gone, ", "), err
}

// salvaged lists the tables that are worth reading from a damaged file, with
// what is gone if one cannot be read. The backup's rows win, but for its coarse frames.
var salvaged = []struct{ table, conflict, loss string }{
	{"inputs", "IGNORE", ""},
	{"labs", "IGNORE", "labs that came after the backup"},
	{"fits", "IGNORE", ""},
	{"models", "IGNORE", "earlier models"},
	{"pins", "REPLACE", ""},
	{"changes", "IGNORE", ""},
	{"alarms", "IGNORE", ""},
	{"marks", "IGNORE", ""},
	{"readings", "IGNORE", "the readings of the open frame"},
	{"frames", "REPLACE", "frames after the backup and detail finer than 15 minutes"},
	{"estimates", "IGNORE", "stored estimates (InfluxDB keeps those it was sent)"},
	{"outlooks", "IGNORE", ""},
	{"forecasts", "IGNORE", ""},
}

// salvager fills a database from a damaged one.
type salvager struct{ *database }

// salvage copies what can be read of a damaged database, and names what could not.
func (s salvager) salvage(ctx context.Context, damaged string) (gone []string, err error) {
	source := connect(damaged, "mode=ro")
	defer source.Close()
	room, named := freeBytes(s.settings.Dir) > 2*sizeOf(damaged), hasBackup(s.settings.Dir)
	if behindBackup(s.settings.Dir, source) {
		gone = append(gone, "the newest frames and estimates")
	}
	for _, t := range salvaged {
		whole := false
		if bulky := slices.Contains([]string{"frames", "estimates", "outlooks", "forecasts"}, t.table); !bulky || room && named {
			if whole, err = s.salvageTable(ctx, source, t.table, t.conflict); err != nil {
				return nil, err
			}
		}
		named = named || whole && t.table == "inputs" // without the names, frames mean nothing
		if !whole && t.loss != "" {
			gone = append(gone, t.loss)
		}
	}
	return gone, nil
}

// salvageTable reads from both ends up to the damage. Only a fault in writing is an error.
func (s salvager) salvageTable(ctx context.Context, source *sql.DB, table, conflict string) (whole bool, err error) {
	columns, err := collect(s.readers, scanOne[string], `SELECT name FROM pragma_table_info(?) ORDER BY cid`, table)
	if err != nil {
		return false, err
	}
	// A file of an earlier format lacks the columns that have been added since.
	if has, _ := collect(source, scanOne[string], `SELECT name FROM pragma_table_info(?)`, table); len(has) > 0 {
		columns = slices.DeleteFunc(columns, func(name string) bool { return !slices.Contains(has, name) })
	}
	values, pointers := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	err = s.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare(fmt.Sprintf(`INSERT OR %s INTO %s (%s) VALUES (%s)`, conflict, table, strings.Join(columns, ","),
			strings.Join(slices.Repeat([]string{"?"}, len(columns)), ",")))
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, order := range []string{"ASC", "DESC"} {
			unread := each(source, func(rows *sql.Rows) error {
				if err := errors.Join(ctx.Err(), rows.Scan(pointers...)); err != nil {
					return err
				}
				_, err := insert.Exec(values...) // strict tables turn garbage down
				return err
			}, fmt.Sprintf(`SELECT %s FROM %s ORDER BY 1 %s`, strings.Join(columns, ","), table, order))
			if whole = unread == nil && order == "ASC"; unread == nil {
				break
			}
		}
		return ctx.Err()
	})
	return whole, err
}
