package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
	"softsensor/sensor/store"
	"softsensor/sensor/wait"
)

// The sleeps here are on synctest's clock, which moves only while the keeper waits.
func TestKeeperBacksUpAndChecksOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plant, dir := simulate.Settings(), t.TempDir()
		db, err := store.Open(store.Settings{Dir: dir}, plant)
		must(t, err)
		defer db.Close()
		journal, err := db.NewJournal(false)
		must(t, err)
		addLab := func(n int) {
			at := epoch.Add(time.Duration(n) * time.Hour)
			journal.AddLabs(lab.Plan{Revisions: []sensor.Lab{{Target: "cod", SampledAt: at, ReportedAt: at, Value: 61}}}, store.Author{})
			journal.Seal()
			must(t, journal.Commit())
		}
		after := func(d time.Duration, want int) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			if got := labsInBackup(t, dir); got != want {
				t.Fatalf("%v later the backup has %d labs, want %d", d, got, want)
			}
		}
		ctx, end := context.WithCancelCause(t.Context())
		defer end(nil)
		k := &keeper{db: db, log: slog.New(slog.DiscardHandler), end: end, changed: wait.NewSignal()}
		must(t, k.checkIfSmall(ctx))
		go k.run(ctx)
		after(0, 0)

		addLab(1)
		k.changed.Raise()
		after(time.Second-1, 0)
		after(1, 1)
		addLab(2) // unannounced, as frames are
		after(time.Hour, 1)
		after(time.Second, 2)

		conn := (&rig{t: t, settings: Settings{Store: store.Settings{Dir: dir}}}).sideDoor()
		_, err = conn.ExecContext(ctx, `UPDATE sqlite_dbpage SET data = zeroblob(4096) WHERE pgno = (SELECT rootpage FROM sqlite_schema WHERE name = 'estimates')`)
		must(t, err)
		after(6*day, 2)
		must(t, context.Cause(ctx))
		after(day+time.Hour, 2)
		if !errors.Is(context.Cause(ctx), store.ErrCorrupt) {
			t.Errorf("the weekly check gave: %v", context.Cause(ctx))
		}
	})
}

func labsInBackup(t *testing.T, dir string) int {
	data, err := os.ReadFile(filepath.Join(dir, "automatic-backup.db"))
	must(t, err)
	aside := store.Settings{Dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(aside.Dir, "softsensor.db"), data, 0o600))
	db, err := store.OpenExisting(aside, sensor.Settings{})
	must(t, err)
	defer db.Close()
	labs, err := db.Labs.All()
	must(t, err)
	return len(labs)
}
