package store

import (
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
)

// The fixture is a format-1 store of the simulated plant. Once a release has
// shipped it never changes: a new format gets a fixture of its own beside it.
var writeFixture = flag.Bool("write-fixture", false, "write "+fixture+" anew")

const (
	fixture     = "testdata/format1.db.gz"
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
	must(t, db.Frames.OpenReadings(func(sensor.Reading) { c.Readings++ }))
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
		estimators = append(estimators, estimator.New(plant, target.Name, j))
		for _, l := range h.Labs {
			estimators[len(estimators)-1].AddLab(l)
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
	file, err := os.Create(fixture)
	must(t, err)
	packed := gzip.NewWriter(file)
	_, err = packed.Write(read(t, copied))
	must(t, errors.Join(err, packed.Close(), file.Close()))
}

func TestFormatOneOpensWhole(t *testing.T) {
	if *writeFixture {
		makeFixture(t)
	}
	file, err := os.Open(fixture)
	must(t, err)
	defer file.Close()
	packed, err := gzip.NewReader(file)
	must(t, err)
	data, err := io.ReadAll(packed)
	s, plant := Settings{Dir: t.TempDir()}, fixturePlant()
	must(t, errors.Join(err, os.WriteFile(filepath.Join(s.Dir, databaseFile), data, 0o600)))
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
	equal(t, "the last frame", aligner.Closed(), progress.Live)

	frames := framesOf(t, db.History())
	for i, target := range plant.Targets {
		m, pinned, err := db.Models.Serving(target.Name)
		must(t, err)
		e := estimator.New(plant, target.Name, db.History())
		must(t, e.Restore(estimator.Recovery{LastFrame: frames[len(frames)-2].Time, Labs: labsOf(t, db), Model: m, Pinned: pinned}))
		// A later release may blend a little differently; a misread model is far off.
		if got := e.Step(frames[len(frames)-1]); pinned != (i == 0) || !(math.Abs(got.Value/want.Last[i]-1) < 0.1) {
			t.Errorf("pinned %t, and the last estimate is %+v; it was %v", pinned, got, want.Last[i])
		}
	}
}
