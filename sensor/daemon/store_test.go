package daemon

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/testbed"
)

func (r *rig) databaseFile() string { return filepath.Join(r.settings.Store.Dir, "softsensor.db") }

// sideDoor is another process's connection to the store.
func (r *rig) sideDoor() *sql.Conn {
	db, err := sql.Open("sqlite", r.databaseFile()+"?_pragma=busy_timeout(60000)")
	must(r.t, err)
	conn, err := db.Conn(r.t.Context())
	must(r.t, err)
	r.t.Cleanup(func() { _, _ = conn.Close(), db.Close() })
	return conn
}

func (r *rig) exec(conn *sql.Conn, statement string) {
	r.t.Helper()
	_, err := conn.ExecContext(r.t.Context(), statement)
	must(r.t, err)
}

func TestEstimatesGoOnWhileAnImportHoldsTheStore(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	r.tick()
	conn := r.sideDoor()
	r.exec(conn, "BEGIN IMMEDIATE")
	r.tickPastTheWindow()
	r.exec(conn, "ROLLBACK")
	r.wantNumber(r.tick())
	r.stop()
	if all := r.stored(); numbers(all) != len(all) || !all[len(all)-1].Time.Equal(all[0].Time.Add(time.Duration(len(all)/2-1)*r.settings.Sensor.Step)) {
		t.Errorf("stored: %v", all)
	}
}

// tickPastTheWindow plays more readings than the broker sends without an acknowledgement.
func (r *rig) tickPastTheWindow() {
	r.t.Helper()
	for range 6 {
		tick := r.plant.Next()
		r.clock.set(tick.Time)
		// Repeats stand in for the readings that a gateway keeps sending until the tap is open.
		r.await("the readings", func(s status.Snapshot) bool {
			r.send(tick.Readings, 0)
			r.peer.Flush()
			for _, in := range s.Inputs {
				if in.AgeSeconds == nil || *in.AgeSeconds > 60 {
					time.Sleep(100 * time.Millisecond)
					return false
				}
			}
			return true
		})
		r.clock.set(tick.Time.Add(time.Minute))
		r.wantNumber(r.awaitEstimate("the estimate", func(p published) bool { return p.Time.Equal(tick.Time) }))
	}
}

func TestCorruptStoreIsSetAsideAndRecovered(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"header":    func(data []byte) []byte { return append(bytes.Repeat([]byte("junk"), 2048), data[8192:]...) },
		"format":    func(data []byte) []byte { data[47] = 0xa5; return data },
		"middle":    func(data []byte) []byte { copy(data[len(data)/2:], bytes.Repeat([]byte("junk"), 4096)); return data },
		"truncated": func(data []byte) []byte { return data[:len(data)/3] },
		"emptied":   func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).seed().start()
			before := r.tick()
			r.peer.Publish("lab/cod", fmt.Sprintf(`{"sampled_at":%q,"value":61}`, before.Time.Add(-time.Hour).Format(time.RFC3339)))
			was := r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 && s.Targets[0].Labs == 91 }).Targets[0]
			r.stop()
			data, err := os.ReadFile(r.databaseFile())
			must(t, err)
			data = damage(data)
			must(t, os.WriteFile(r.databaseFile(), data, 0o600))

			s := r.start().awaitProblem("was damaged")
			if now := s.Targets[0]; now.Labs != was.Labs || now.Model != was.Model {
				t.Errorf("%d labs and model %q, were %d and %q", now.Labs, now.Model, was.Labs, was.Model)
			}
			if !hasProblem(s, "gone") {
				t.Errorf("the report does not say what is gone: %v", s.Problems)
			}
			r.wantNumber(r.tick())
			if aside, _ := os.ReadFile(filepath.Join(r.settings.Store.Dir, "damaged.db")); !bytes.Equal(aside, data) {
				t.Error("the damaged file was not kept as it was")
			}
		})
	}
}

func TestLabIsNotLostToAStoreDeletedWhileRunning(t *testing.T) {
	testbed.NeedMosquitto(t)
	t.Parallel()
	r := newRig(t).seed().start()
	at := r.tick().Time
	labs := r.status().Targets[0].Labs
	must(t, os.Remove(r.databaseFile()))
	r.peer.Publish("lab/cod", fmt.Sprintf(`{"sampled_at":%q,"value":61}`, at.Format(time.RFC3339)))
	r.await("recovery, and the lab", func(s status.Snapshot) bool { return hasProblem(s, "was damaged") && s.Targets[0].Labs == labs+1 })
	r.stop()
	if got := r.start().status().Targets[0].Labs; got != labs+1 {
		t.Errorf("%d labs, want %d", got, labs+1)
	}
}

func TestUnreadableModelIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.exec(r.sideDoor(), `UPDATE models SET data = x'010203040506'`)
	r.start().await("new models", func(s status.Snapshot) bool { return s.Counters.Fits == 2 && !hasProblem(s, "model") })
	r.wantNumber(r.tick())
}

func TestBackupAndRestoreWhileRunning(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	r.seed().start().tick()
	a, file := r.admin(), filepath.Join(t.TempDir(), "copy.db")
	testbed.Eventually(t, "a stored estimate", func() bool { return len(r.stored()) == 2 })
	r.peer.Publish("in/flow_in", "1000")
	testbed.Eventually(t, "a stored reading", func() (found bool) {
		must(t, a.Readings.Open(func(x sensor.Reading) { found = found || x.Value == 1000 }))
		return found
	})
	must(t, a.Backups.Write(t.Context(), file))
	labs := r.status().Targets[0].Labs

	var last published
	for range 20 {
		last = r.tick()
	}
	_, err := a.Edits.Enter(t.Context(), lab.Offer{Lab: sensor.Lab{Target: "cod", SampledAt: last.Time, Value: 61}}, admin.Request{Door: sensor.ByCommand, Replace: true})
	must(t, err)
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*21)
	const made = `SELECT * FROM effluent_estimate LIMIT 42`
	before := fmt.Sprint(db.Query(made))
	_, err = store.Restore(t.Context(), r.settings.Store, r.settings.Sensor, store.Restoring{Backup: file, Exporting: true, By: store.Author{Time: r.clock.Now()}})
	must(t, err)

	testbed.Eventually(t, "the reload", func() bool { return strings.Contains(r.log.String(), "reloading") })
	r.awaitSubscribed()
	if got := r.status().Targets[0].Labs; got != labs {
		t.Errorf("%d labs, and %d in the backup", got, labs)
	}
	r.wantNumber(r.tick())
	awaitCount(t, db, `SELECT count(quality) FROM effluent_estimate WHERE quality != 'bad'`, 2*22)
	if fmt.Sprint(db.Query(made)) != before {
		t.Error("an estimate in InfluxDB was rewritten")
	}
}

func TestRestoreKeepsTheEstimatesThatWaitForInfluxDB(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	r.seed().start().tick()
	r.stop()
	file := filepath.Join(t.TempDir(), "copy.db")
	must(t, r.admin().Backups.Write(t.Context(), file))
	db.Stop()
	r.start().tick()
	r.tick()
	r.stop()
	_, err := store.Restore(t.Context(), r.settings.Store, r.settings.Sensor, store.Restoring{Backup: file, Exporting: true, By: store.Author{}})
	must(t, err)
	db.Start()
	r.start()
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*3)
}

func TestEstimateMadeDuringARestoreReachesInfluxDB(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	db := r.withInflux()
	r.seed().start().tick()
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2)
	conn := r.sideDoor()
	r.exec(conn, `BEGIN IMMEDIATE; DELETE FROM marks WHERE name = 'live'; INSERT INTO marks VALUES ('generation', 7)`)
	at := r.plant.Next().Time
	r.clock.set(at.Add(time.Minute))
	r.wantNumber(r.awaitEstimate("the estimate", func(p published) bool { return p.Time.Equal(at) }))
	r.exec(conn, "COMMIT")
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 4)
}

func TestRunningDaemonFollowsTheCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t).stallFits() // or the daemon's own first fits would race with the commands'
	if p := r.start().tick(); !strings.Contains(p.Reason, "more lab") {
		t.Fatalf("with no labs: %+v", p)
	}
	r.importMonth()
	r.await("the imported history", func(s status.Snapshot) bool { return s.Targets[0].Model != "" })
	first := r.tick()
	r.wantNumber(first)

	a, cod := r.admin(), r.settings.Sensor.Targets[0]
	_, err := a.Edits.Enter(t.Context(), lab.Offer{Lab: sensor.Lab{Target: "cod", SampledAt: first.Time, Value: 61}}, admin.Request{Door: sensor.ByCommand, Replace: true})
	must(t, err)
	if last := r.status().Targets[0].LastLab; last.Value != 61 {
		t.Errorf("the last lab is %+v", last)
	}
	second, err := a.Fits.Make(t.Context(), cod, "test")
	must(t, err)
	serves := func(id string, pinned bool) {
		t.Helper()
		if got := r.status().Targets[0]; got.Model != id || got.Pinned != pinned || r.tick().Model != id {
			t.Fatalf("model %s serves, pinned %t; want %s, %t", got.Model, got.Pinned, id, pinned)
		}
	}
	serves(second.ID, false)
	_, err = a.Fits.RollBack(t.Context(), "cod", "test")
	must(t, err)
	serves(first.Model, true)
	third, err := a.Fits.Make(t.Context(), cod, "test")
	must(t, err)
	serves(first.Model, true)
	must(t, a.Fits.Unpin(t.Context(), "cod", "test"))
	serves(third.ID, false)
}

func TestReloadWaitsForAnEstimateThatIsDue(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	before, a := r.tick(), r.admin()
	closes := before.Time.Add(r.settings.Sensor.Step + r.settings.Sensor.Lateness)
	r.clock.set(closes.Add(-loadTime / 2))
	r.status() // the loop reads the clock after it has answered
	r.status()
	must(t, a.Models.Pin("cod", before.Model, store.Author{Time: r.clock.Now(), Origin: "test"}))
	if r.status().Targets[0].Pinned {
		t.Error("the model was loaded just before an estimate")
	}
	r.clock.set(closes.Add(time.Second))
	r.await("the estimate and the pin", func(s status.Snapshot) bool { return s.Counters.Frames == 2 && s.Targets[0].Pinned })
}

func TestStatusOfAStoppedDaemon(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.settings.Store.Dir = filepath.Join(t.TempDir(), strings.Repeat("too long for a socket ", 6))
	last := r.seed().start().tick()
	if s, err := admin.Status(t.Context(), r.settings.Admin(), ""); err != nil || !s.Running {
		t.Errorf("while running: %+v, %v", s, err)
	}
	r.stop()
	s, err := admin.Status(t.Context(), r.settings.Admin(), "")
	must(t, err)
	if e := s.Targets[0].Estimate; s.Running || !hasProblem(s, "not running") || e == nil || *e.Value != *last.Value || s.Inputs[0].State != "missing" || s.Inputs[0].AgeSeconds == nil {
		t.Errorf("when stopped: %+v", s)
	}
}

func TestDamageFoundWhileRunningIsRecoveredFrom(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	r.tick()
	conn := r.sideDoor()
	var root int64
	must(t, conn.QueryRowContext(t.Context(), `SELECT rootpage FROM sqlite_schema WHERE name = 'estimates'`).Scan(&root))
	r.exec(conn, fmt.Sprintf(`UPDATE sqlite_dbpage SET data = zeroblob(4096) WHERE pgno = %d`, root))
	must(t, conn.Raw(func(driver any) error { return driver.(io.Closer).Close() }))
	tick := r.plant.Next()
	r.clock.set(tick.Time.Add(time.Minute))
	r.awaitProblem("was damaged")
	r.awaitSubscribed()
	r.wantNumber(r.tick())
}
