package store

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
)

// Each format has a fixture, which is a store of the simulated plant. Once a release has shipped it never changes.
var writeFixture = flag.Bool("write-fixture", false, "write the fixture of today's format anew")

func fixtureOf(version int) string { return fmt.Sprintf("testdata/format%d.db.gz", version) }

const (
	fixtureDays = 16
	// inventory is the state under which the fixture lists what it holds.
	inventory StateName = "fixture inventory"
)

type contents struct {
	Frames, Estimates, Labs, Fits, Readings int
	FrameSum, EstimateSum, LabSum           float64
	// Serving names each target's model, and Last is its last estimate.
	Serving []string
	Last    []float64
}

func fixturePlant() sensor.Settings {
	plant := simulate.Settings()
	plant.Step, plant.Lateness = 2*time.Hour, 0
	return plant
}

func contentsOf(t *testing.T, db *Store) (c contents) {
	for _, f := range framesOf(t, db.History()) {
		c.Frames++
		c.FrameSum += f.Values[len(f.Values)-1]
	}
	for _, l := range labsOf(t, db) {
		c.Labs++
		c.LabSum += l.Value
	}
	must(t, db.Readings.Open(func(sensor.Reading) { c.Readings++ }))
	for _, target := range db.plant.Targets {
		var last float64
		must(t, db.Estimates.Visit(target.Name, time.Time{}, Forever, func(e sensor.Estimate) {
			if c.Estimates++; !math.IsNaN(e.Value) {
				c.EstimateSum, last = c.EstimateSum+e.Value, e.Value
			}
		}))
		fits, err := db.Models.Fits(target.Name, -1)
		must(t, err)
		for _, fit := range fits {
			if m, err := db.Models.Load(fit.ID); err != nil || fit.Kept && m == nil {
				t.Errorf("model %s: %v", fit.ID, err)
			}
		}
		id, _, err := db.Models.ServingID(target.Name)
		must(t, err)
		c.Fits, c.Serving, c.Last = c.Fits+len(fits), append(c.Serving, id), append(c.Last, last)
	}
	return c
}

func makeFixture(t *testing.T) {
	plant := fixturePlant()
	db, h := newStore(t, plant), simulate.New(1, epoch).Run(fixtureDays*day)
	j := journalOf(t, db, true)
	var estimators []*estimator.Estimator
	for _, target := range plant.Targets {
		estimators = append(estimators, estimator.New(plant, target.Name, j.History()))
		for _, l := range h.Labs {
			estimators[len(estimators)-1].AddLab(&l)
		}
	}
	for _, l := range h.Labs {
		j.AddLabs(lab.Plan{Revisions: []sensor.Lab{l}}, Author{})
	}
	aligner := align.History(plant, h.Series, func(f sensor.Frame) {
		j.AddFrame(f.Clone())
		for _, e := range estimators {
			j.AddEstimate(e.Step(f))
			if request := e.DueFit(f.Time); request != nil {
				fit := request.Run(t.Context())
				e.Install(fit)
				j.AddFit(fit)
			}
		}
	})
	state, err := aligner.MarshalBinary()
	must(t, err)
	j.SetState(AlignerState, state)
	j.AddReading(sensor.Reading{Time: aligner.Closed().Add(time.Minute), Value: 1000})
	j.AddAlarm(sensor.Alarm{Name: sensor.ExportStalled, Active: true, Since: aligner.Closed(), Message: "simulated"})
	j.Sent(Cursor{Estimates: 100, Labs: 5}, []DeadLetter{{epoch, "a line", "simulated"}})
	commit(t, j)
	must(t, db.Models.Pin(plant.Targets[0].Name, estimators[0].Model().Record.ID, Author{epoch, "fixture"}))
	must(t, db.transact(func(tx *sql.Tx) error { return pruneModels(tx, 0) }))
	listed, err := json.Marshal(contentsOf(t, db))
	must(t, err)
	j.SetState(inventory, listed)
	commit(t, j)

	copied := filepath.Join(t.TempDir(), "copy.db")
	must(t, errors.Join(db.Backups.Write(t.Context(), copied), os.MkdirAll("testdata", 0o755)))
	file, err := os.Create(fixtureOf(format))
	must(t, err)
	packed := gzip.NewWriter(file)
	_, err = packed.Write(read(t, copied))
	must(t, errors.Join(err, packed.Close(), file.Close()))
}

func unpacked(t *testing.T, version int) []byte {
	packed, err := gzip.NewReader(bytes.NewReader(read(t, fixtureOf(version))))
	must(t, err)
	data, err := io.ReadAll(packed)
	must(t, err)
	return data
}

func TestEveryFormatOpensAndRestoresWhole(t *testing.T) {
	if *writeFixture {
		makeFixture(t)
	}
	for version := 1; version <= format; version++ {
		inPlace, restored := Settings{Plant: "mill1", Dir: t.TempDir()}, Settings{Dir: t.TempDir()}
		backup := filepath.Join(t.TempDir(), "backup.db")
		data := unpacked(t, version)
		must(t, errors.Join(os.WriteFile(filepath.Join(inPlace.Dir, databaseFile), data, 0o600), os.WriteFile(backup, data, 0o600)))
		_, err := Restore(t.Context(), restored, fixturePlant(), Restoring{Backup: backup})
		must(t, err)
		if !bytes.Equal(read(t, backup), data) {
			t.Error("the restore has changed the backup")
		}
		t.Run(fmt.Sprint("format ", version), func(t *testing.T) { checkFixture(t, inPlace) })
		t.Run(fmt.Sprint("backup of format ", version), func(t *testing.T) { checkFixture(t, restored) })
	}
}

func TestDamagedStoreOfFormatOneIsSalvaged(t *testing.T) {
	whole, damaged := Settings{Dir: t.TempDir()}, Settings{Dir: t.TempDir()}
	for _, s := range []Settings{whole, damaged} {
		must(t, os.WriteFile(filepath.Join(s.Dir, databaseFile), unpacked(t, 1), 0o600))
	}
	_, err := Recover(t.Context(), damaged, epoch)
	must(t, err)
	if want := labsOf(t, openIn(t, whole, fixturePlant())); len(want) == 0 || !slices.Equal(labsOf(t, openIn(t, damaged, fixturePlant())), want) {
		t.Error("labs are lost")
	}
}

func TestLabsOfFormatOneCanBeRevised(t *testing.T) {
	s := Settings{Dir: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(s.Dir, databaseFile), unpacked(t, 1), 0o600))
	db := openIn(t, s, fixturePlant())
	stored := labsOf(t, db)
	take := func(door sensor.Door, labs ...sensor.Lab) (plan lab.Plan) {
		must(t, db.Edit(t.Context(), Author{}, func(e *Edit) error {
			ledger, err := e.Ledger(slices.Values(labs))
			must(t, err)
			plan = ledger.Take(lab.Offers(labs...), lab.Terms{Door: door, Now: epoch.Add(100 * day)})
			_, err = e.Record("a test", plan, 0)
			return err
		}))
		return plan
	}
	sent := make([]sensor.Lab, len(stored))
	for i, l := range stored {
		sent[i] = sensor.Lab{Target: l.Target, ID: l.ID, SampledFrom: l.SampledFrom, SampledAt: l.SampledAt, Value: l.Value, Bound: l.Bound}
	}
	moved := sent[3]
	moved.Value++
	equal(t, "corrected", take(sensor.ByCommand, moved).Count(lab.Replaced), 1)
	again := take(sensor.ByFile, sent...)
	equal(t, "imported again", []int{again.Count(lab.Unchanged), again.Count(lab.Overruled), len(again.Revisions)}, []int{len(sent) - 1, 1, 0})
	equal(t, "the results", len(lab.Results(labsOf(t, db), moved.Target)), len(lab.Results(stored, moved.Target)))
}

func checkFixture(t *testing.T, s Settings) {
	plant := fixturePlant()
	db := openIn(t, s, plant)
	must(t, errors.Join(db.Check(t.Context()), db.Backups.Refresh(t.Context())))

	var want contents
	listed, err := db.State.Get(inventory)
	must(t, errors.Join(err, json.Unmarshal(listed, &want)))
	equal(t, "the contents", contentsOf(t, db), want)
	progress, err := db.State.Progress()
	must(t, err)
	backlog, err := db.Outbox.Backlog(progress.Sent)
	must(t, err)
	equal(t, "the backlog", backlog, Backlog{Waiting: int64(want.Estimates - 100 + want.Labs - 5 + 1), Refused: 1})
	aligner := align.New(plant)
	state, err := db.State.Get(AlignerState)
	must(t, errors.Join(err, aligner.UnmarshalBinary(state)))
	if !progress.Restored {
		equal(t, "the last frame", aligner.Closed(), progress.Live)
	}

	frames := framesOf(t, db.History())
	for i, target := range plant.Targets {
		m, pinned, err := db.Models.Serving(target.Name)
		must(t, err)
		e := estimator.New(plant, target.Name, db.History())
		must(t, e.Restore(estimator.Recovery{LastFrame: frames[len(frames)-2].Time, Labs: lab.Shared(labsOf(t, db)), Model: m, Pinned: pinned}))
		// A later release may blend a little differently; a misread model is far off.
		if got := e.Step(frames[len(frames)-1]); pinned != (i == 0) || !(math.Abs(got.Value/want.Last[i]-1) < 0.1) {
			t.Errorf("pinned %t, and the last estimate is %+v; it was %v", pinned, got, want.Last[i])
		}
	}
}

func TestAStoreOfFormatOneKnowsItsUnitsAndIsConvertedWhole(t *testing.T) {
	s, plant := Settings{Dir: t.TempDir()}, fixturePlant()
	must(t, os.WriteFile(filepath.Join(s.Dir, databaseFile), unpacked(t, 1), 0o600))
	plant.Inputs[0].Unit, plant.Targets[0].Unit = "m3/d", "g/L"
	plant.Targets[0].Name, plant.Targets[0].Was = "oxygen_demand", "cod"
	if _, err := Open(s, plant); !errors.Is(err, ErrOtherUnit) {
		t.Fatalf("other units gave %v", err)
	}
	sums := func(db *Store) (sum [6]float64) {
		target := db.plant.Targets[0].Name
		for _, f := range framesOf(t, db.History()) {
			sum[0], sum[1] = sum[0]+f.Values[0], sum[1]+f.Values[1]
		}
		for _, l := range slices.DeleteFunc(labsOf(t, db), func(l sensor.Lab) bool { return l.Target != target }) {
			sum[2] += l.Value
		}
		must(t, db.Readings.Open(func(r sensor.Reading) { sum[3] += r.Value }))
		must(t, db.Estimates.Visit(target, time.Time{}, Forever, func(e sensor.Estimate) { sum[4] = e.Value + e.Lower + e.Upper + e.Spread }))
		must(t, db.Forecasts.Scan(t.Context(), time.Time{}, Forever, func(f sensor.Forecast) { sum[5] += f.Value + f.Lower + f.Upper }))
		return sum
	}
	db := openIn(t, s, fixturePlant())
	j := journalOf(t, db, false)
	j.AddAhead([]sensor.Forecast{{MadeAt: epoch, Time: epoch.Add(day), Target: "cod", Value: 50, Lower: 40, Upper: 70, Quality: sensor.Good, Skill: sensor.Verdicts[0]}}, nil)
	j.SetWallClock(epoch)
	commit(t, j)
	before := sums(db)
	_, err := db.Units.Change(plant, []string{plant.Inputs[0].Name, "oxygen_demand"}, nil, Author{})
	must(t, err)
	after := sums(openIn(t, s, plant))
	for i, factor := range []float64{24, 1, 1e-3, 24, 1e-3, 1e-3} {
		if !(math.Abs(after[i]/before[i]/factor-1) < 1e-9) {
			t.Errorf("sum %d went from %v to %v, want %v times", i, before[i], after[i], factor)
		}
	}
}
