package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// filled returns a store with ten days of history, a model and a fresh automatic backup.
func filled(t *testing.T) *Store {
	db := newStore(t, widePlant(5*time.Minute, 4))
	live(t, journalOf(t, db, false), 0, 10, always, func(int) {})
	must(t, db.Models.AddFit(fitOf("first", sensor.Promoted, ""), Author{}))
	must(t, db.Backups.Refresh(t.Context()))
	return db
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestCommitsAreSynced(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	settings, err := single[string](db.writer, `SELECT journal_mode || synchronous || ' ' || page_size FROM pragma_journal_mode, pragma_synchronous, pragma_page_size`)
	must(t, err)
	equal(t, "journal, sync and page size", settings, "wal2 4096")
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	db := filled(t)
	_, err := db.writer.Exec(`PRAGMA user_version = 99`)
	must(t, errors.Join(err, db.Close()))
	before := read(t, db.path)
	if _, err := Open(db.settings, plantOf(time.Hour, "new")); !errors.Is(err, ErrNewer) || errors.Is(err, ErrCorrupt) {
		t.Errorf("opening it gives: %v", err)
	}
	if _, err := Restore(t.Context(), Settings{Dir: t.TempDir()}, db.plant, Restoring{Backup: db.path}); !errors.Is(err, ErrNewer) {
		t.Errorf("restoring it gives: %v", err)
	}
	if logs, _ := filepath.Glob(db.path + "-*"); len(logs) > 0 || !bytes.Equal(read(t, db.path), before) {
		t.Error("the file has changed, or has new ones beside it")
	}
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	_, err := OpenExisting(Settings{Dir: dir}, plantOf(time.Hour, "a"))
	if _, statErr := os.Stat(dir); !errors.Is(err, ErrNoStore) || statErr == nil {
		t.Errorf("got %v, and of the folder %v", err, statErr)
	}
}

func TestRestoreReplacesAnOpenStoreAndCanBeUndone(t *testing.T) {
	db, file := filled(t), filepath.Join(t.TempDir(), "odd ?#% name.db")
	must(t, db.Backups.Write(t.Context(), file))
	must(t, db.Backups.Write(t.Context(), file))
	frames, estimates := framesOf(t, db.History()), estimatesOf(t, db.History())
	j := journalOf(t, db, false)
	live(t, j, 10, 2, always, func(int) {})
	must(t, db.Backups.Refresh(t.Context()))

	former, err := Restore(t.Context(), db.settings, db.plant, Restoring{Backup: file})
	must(t, err)
	equal(t, "frames", framesOf(t, db.History()), frames)
	equal(t, "estimates", estimatesOf(t, db.History()), estimates)
	j.AddLabs(lab.Plan{Revisions: []sensor.Lab{labOf(20*day, 1)}}, Author{})
	if j.Seal(); !errors.Is(j.Commit(), ErrReplaced) {
		t.Error("a journal of the former store could commit")
	}
	must(t, db.Backups.Refresh(t.Context()))
	automatic, err := open(filepath.Join(db.settings.Dir, backupFile), db.settings, db.plant, false)
	must(t, err)
	defer automatic.Close()
	equal(t, "labs in the automatic backup", len(labsOf(t, automatic)), 10)

	_, err = Restore(t.Context(), db.settings, db.plant, Restoring{Backup: former})
	must(t, err)
	equal(t, "labs after undoing it", len(labsOf(t, db)), 12)
}

func TestNoRestoreLosesWhatAnEarlierOneReplaced(t *testing.T) {
	db, file := filled(t), filepath.Join(t.TempDir(), "copy.db")
	must(t, db.Backups.Write(t.Context(), file))
	live(t, journalOf(t, db, false), 10, 2, always, func(int) {})
	for range 3 {
		_, err := Restore(t.Context(), db.settings, db.plant, Restoring{Backup: file})
		must(t, err)
	}
	kept, _ := filepath.Glob(filepath.Join(db.settings.Dir, "before-restore*.db"))
	var labs []int
	for _, path := range kept {
		former, err := open(path, db.settings, db.plant, false)
		must(t, err)
		labs = append(labs, len(labsOf(t, former)))
		must(t, former.Close())
	}
	equal(t, "the labs in the stores that were replaced", labs, []int{12, 10, 10})
}

func TestAnotherPlantsBackupNeedsForce(t *testing.T) {
	plant, named, unnamed := plantOf(time.Hour, "a"), filepath.Join(t.TempDir(), "mill2.db"), filepath.Join(t.TempDir(), "format1.db")
	must(t, openIn(t, Settings{Plant: "mill2", Dir: t.TempDir()}, plant).Backups.Write(t.Context(), named))
	must(t, os.WriteFile(unnamed, unpacked(t, 1), 0o600))
	s := Settings{Plant: "mill1", Dir: t.TempDir()}
	importFrames(t, openIn(t, s, plant), frame(time.Hour, 1))
	for _, file := range []string{named, unnamed} {
		if _, err := Restore(t.Context(), s, plant, Restoring{Backup: file}); !errors.Is(err, ErrOtherPlant) {
			t.Errorf("%s: %v", file, err)
		}
	}
	equal(t, "frames", len(framesOf(t, openIn(t, s, plant).History())), 1)
	_, err := Restore(t.Context(), s, plant, Restoring{Backup: named, Force: true})
	must(t, err)
	equal(t, "frames when forced", len(framesOf(t, openIn(t, s, plant).History())), 0)
}

func TestOverlappingBackupsLeaveOneWholeFile(t *testing.T) {
	db, dir := filled(t), t.TempDir()
	file := filepath.Join(dir, "copy.db")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 3 {
				err := db.Backups.Write(t.Context(), file)
				if _, gone := os.Stat(file); err != nil || gone != nil {
					t.Error(err, gone)
				}
			}
		})
	}
	writers.Wait()
	entries, err := os.ReadDir(dir)
	must(t, err)
	equal(t, "files", len(entries), 1)
	s := Settings{Dir: t.TempDir()}
	_, err = Restore(t.Context(), s, db.plant, Restoring{Backup: file})
	must(t, err)
	equal(t, "labs", labsOf(t, openIn(t, s, db.plant)), labsOf(t, db))
}

func TestRestoreOntoANewOrRuinedBox(t *testing.T) {
	db, file := filled(t), filepath.Join(t.TempDir(), "copy.db")
	must(t, db.Backups.Write(t.Context(), file))
	fresh, ruined := Settings{Dir: filepath.Join(t.TempDir(), "new")}, Settings{Dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(ruined.Dir, databaseFile), bytes.Repeat([]byte("junk"), 5000), 0o600))
	for _, s := range []Settings{fresh, ruined} {
		_, err := Restore(t.Context(), s, db.plant, Restoring{Backup: file})
		must(t, err)
		equal(t, "labs", labsOf(t, openIn(t, s, db.plant)), labsOf(t, db))
	}
}

func TestBadFilesAreNeitherRestoredNorOverwritten(t *testing.T) {
	db, dir := filled(t), t.TempDir()
	whole := filepath.Join(dir, "whole.db")
	must(t, db.Backups.Write(t.Context(), whole))
	good := read(t, whole)
	scribbled := bytes.Clone(good)
	copy(scribbled[len(good)/2:], bytes.Repeat([]byte("junk"), 4096))
	for name, content := range map[string][]byte{"config.yaml": []byte("step: 15m\n"), "empty": {}, "half": good[:len(good)/2], "scribbled": scribbled} {
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, content, 0o600))
		if _, err := Restore(t.Context(), db.settings, db.plant, Restoring{Backup: path}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("restoring %s: %v", name, err)
		}
	}
	for _, path := range []string{filepath.Join(dir, "config.yaml"), dir, db.path} {
		if db.Backups.Write(t.Context(), path) == nil {
			t.Errorf("%s was overwritten", path)
		}
	}
	equal(t, "labs", len(labsOf(t, db)), 10)
}

func TestRecoverySalvagesWhatCameAfterTheBackup(t *testing.T) {
	db := filled(t)
	live(t, journalOf(t, db, false), 10, 2, always, func(int) {})
	frames := framesOf(t, db.History())
	root, err := single[int](db.readers, `SELECT rootpage FROM sqlite_schema WHERE name = 'estimates'`)
	must(t, errors.Join(err, db.Close()))
	data := read(t, db.path)
	clear(data[(root-1)*pageBytes : root*pageBytes])
	must(t, os.WriteFile(db.path, data, 0o600))

	damaged := openIn(t, db.settings, db.plant)
	if err := damaged.Check(t.Context()); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("the check says: %v", err)
	}
	must(t, damaged.Close())
	report, err := Recover(t.Context(), db.settings, epoch)
	must(t, err)
	if _, gone, _ := strings.Cut(report, "gone"); !strings.Contains(gone, "estimates") || strings.Contains(gone, "labs") {
		t.Errorf("the report is: %s", report)
	}
	recovered := openIn(t, db.settings, db.plant)
	must(t, recovered.Check(t.Context()))
	equal(t, "labs", len(labsOf(t, recovered)), 12)
	equal(t, "frames", framesOf(t, recovered.History()), frames)
}

func TestRecoveryFromTheBackupAlone(t *testing.T) {
	db := filled(t)
	must(t, db.Models.AddFit(fitOf("second", sensor.Promoted, ""), Author{}))
	must(t, db.Models.Pin("cod", "first", Author{}))
	importFrames(t, db, frame(-time.Hour, 1, 2, 3, 4))
	must(t, errors.Join(db.Backups.Refresh(t.Context()), db.Close(), os.Remove(db.path)))
	if _, err := Open(db.settings, db.plant); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("a store that has vanished gives: %v", err)
	}
	_, err := Recover(t.Context(), db.settings, epoch)
	must(t, err)
	recovered := openIn(t, db.settings, db.plant)
	m, pinned, err := recovered.Models.Serving("cod")
	must(t, err)
	if m.Record.ID != "first" || !pinned || len(labsOf(t, recovered)) != 10 || len(framesOf(t, recovered.History())) != 3+10*288 {
		t.Errorf("model %s, pinned %t, %d labs, %d frames", m.Record.ID, pinned, len(labsOf(t, recovered)), len(framesOf(t, recovered.History())))
	}
}

func TestDamagedBackupIsRebuiltAndNeverBlocksRecovery(t *testing.T) {
	db := filled(t)
	junk, backup := bytes.Repeat([]byte("junk"), 5000), filepath.Join(db.settings.Dir, backupFile)
	must(t, os.WriteFile(backup, junk, 0o600))
	must(t, errors.Join(db.Backups.Refresh(t.Context()), db.Close()))
	for _, c := range []struct {
		ruin []string
		labs int
	}{{[]string{db.path}, 10}, {[]string{db.path, backup}, 0}} {
		for _, path := range c.ruin {
			must(t, os.WriteFile(path, junk, 0o600))
		}
		_, err := Recover(t.Context(), db.settings, epoch)
		must(t, err)
		recovered := openIn(t, db.settings, db.plant)
		equal(t, "labs", len(labsOf(t, recovered)), c.labs)
		must(t, recovered.Close())
	}
}

func TestRootLeavesOnlyFilesOfTheFoldersOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const service = 12345
	s := Settings{Dir: t.TempDir()}
	must(t, os.Chown(s.Dir, service, service))
	db, file := openIn(t, s, plantOf(time.Hour, "a")), filepath.Join(t.TempDir(), "copy.db")
	importFrames(t, db, frame(0, 1))
	unlock, err := Lock(s.Dir)
	must(t, errors.Join(err, unlock(), db.Backups.Refresh(t.Context()), db.Backups.Write(t.Context(), file)))
	_, err = Restore(t.Context(), s, db.plant, Restoring{Backup: file})
	must(t, err)
	entries, err := os.ReadDir(s.Dir)
	must(t, err)
	for _, entry := range entries {
		if uid, _, _ := owner(filepath.Join(s.Dir, entry.Name())); uid != service {
			t.Errorf("%s belongs to user %d", entry.Name(), uid)
		}
	}
	if len(entries) < 6 {
		t.Errorf("only %v were looked at", entries)
	}
}

func TestLostLogCountsAsDamage(t *testing.T) {
	db := filled(t)
	must(t, db.Close())
	withoutLog := read(t, db.path)
	db = openIn(t, db.settings, db.plant)
	live(t, journalOf(t, db, false), 10, 2, always, func(int) {})
	must(t, errors.Join(db.Backups.Refresh(t.Context()), db.Close(), os.WriteFile(db.path, withoutLog, 0o600)))
	if _, err := Open(db.settings, db.plant); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("opening it gives: %v", err)
	}
	report, err := Recover(t.Context(), db.settings, epoch)
	if err != nil || !strings.HasSuffix(report, "gone, in part or whole: the newest frames and estimates") {
		t.Errorf("the report is %q, with %v", report, err)
	}
	equal(t, "labs", len(labsOf(t, openIn(t, db.settings, db.plant))), 12)
}

func TestRestoreKeepsTheAlarmsAndWhatNobodyHasBeenToldYet(t *testing.T) {
	db, backup := newStore(t, plantOf(time.Hour, "flow")), filepath.Join(t.TempDir(), "backup.db")
	j := journalOf(t, db, false)
	changes := []sensor.Alarm{{Name: sensor.LabExceeded, Target: "cod", Active: true, Since: epoch}, {Name: sensor.LabExceeded, Target: "cod", Since: epoch.Add(day)}}
	for i, state := range []string{"then", "now"} {
		j.AddAlarm(changes[i])
		j.SetState(AlarmState, []byte(state))
		j.SetState(Notifications, []byte(state))
		if commit(t, j); i == 0 {
			must(t, db.Backups.Write(t.Context(), backup))
		}
	}
	_, err := Restore(t.Context(), db.settings, db.plant, Restoring{Backup: backup})
	must(t, err)
	for _, name := range []StateName{AlarmState, Notifications} {
		state, err := db.State.Get(name)
		must(t, err)
		equal(t, string(name), string(state), "now")
	}
	kept, err := db.Estimates.AlarmChanges(time.Time{}, Forever)
	must(t, err)
	equal(t, "the changes", kept, changes)
}
