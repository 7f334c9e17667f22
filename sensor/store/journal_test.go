package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
)

func TestJournalShowsEachItemOnceWhileCommitsGoOn(t *testing.T) {
	j := journalOf(t, newStore(t, plantOf(time.Hour, "a")), false)
	var frames []sensor.Frame
	var estimates []sensor.Estimate
	for i := range 60 {
		frames = append(frames, frame(time.Duration(i)*time.Hour, float64(i)))
		estimates = append(estimates, estimate(frames[i].Time, []float64{61.25, none}[i%2]))
		j.AddFrame(frames[i])
		j.AddEstimate(estimates[i])
		var committing sync.WaitGroup
		if i%3 == 0 {
			j.Seal()
			committing.Go(func() { _ = j.Commit() })
		}
		equal(t, "frames", framesOf(t, j.History()), frames)
		equal(t, "estimates", estimatesOf(t, j.History()), estimates)
		committing.Wait()
	}
	equal(t, "committed", estimatesOf(t, j.store.History()), estimates[:58])
}

func TestReadingsAreKeptUntilTheirFrameCloses(t *testing.T) {
	s := Settings{Dir: t.TempDir()}
	j := journalOf(t, openIn(t, s, plantOf(time.Hour, "a", "b")), false)
	j.AddReading(sensor.Reading{Input: 0, Time: epoch.Add(time.Minute), Value: 1})
	commit(t, j)
	j.AddReading(sensor.Reading{Input: 1, Time: epoch.Add(61 * time.Minute), Value: 2, Kind: sensor.Faulty})
	commit(t, j)
	j.AddFrame(frame(time.Hour, 1, none))
	commit(t, j)
	var open []sensor.Reading
	must(t, openIn(t, s, plantOf(time.Hour, "b")).Readings.Open(func(r sensor.Reading) { open = append(open, r) }))
	equal(t, "open readings", open, []sensor.Reading{{Input: 0, Time: epoch.Add(61 * time.Minute), Value: 2, Kind: sensor.Faulty}})
}

func TestANumberIsNeverRewritten(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	j := journalOf(t, db, true)
	for _, value := range []float64{none, 61, 99, none} {
		j.AddEstimate(estimate(epoch, value))
		commit(t, j)
	}
	equal(t, "stored", estimatesOf(t, db.History()), []sensor.Estimate{estimate(epoch, 61)})
	queued, err := db.Outbox.EstimatesAfter(1, 10)
	must(t, err)
	equal(t, "queued again after the bad one was sent", len(queued), 1)
}

func TestWhatAClockThatLeaptMadeGivesWay(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	j := journalOf(t, db, true)
	live := func(after time.Duration, value float64) {
		j.AddFrame(frame(after, value))
		j.AddEstimate(estimate(epoch.Add(after), value))
		commit(t, j)
	}
	live(day, 1)
	j.Rewind(epoch)
	j.UndoLeap(epoch, epoch.Add(day))
	commit(t, j)
	j = journalOf(t, db, true)
	live(day, 2)
	live(2*day, 3)
	live(2*day, 4)
	equal(t, "frames", framesOf(t, db.History()), []sensor.Frame{frame(day, 2), frame(2*day, 3)})
	equal(t, "estimates", estimatesOf(t, db.History()), []sensor.Estimate{estimate(epoch.Add(day), 2), estimate(epoch.Add(2*day), 3)})
}

func TestLateReadingsGiveTheirMeanEvenWhereNoFrameWasStored(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a", "b"))
	j := journalOf(t, db, false)
	j.AddFrame(frame(time.Hour, none, 7))
	for _, minutes := range [][]int{{20, 10}, {20, 60}, {-30, -10}, {60}} {
		for _, m := range minutes {
			for input := range 2 {
				j.AddLate(sensor.Reading{Input: input, Time: epoch.Add(time.Duration(m) * time.Minute), Value: float64(m)})
			}
		}
		commit(t, j)
	}
	equal(t, "frames", framesOf(t, db.History()), []sensor.Frame{frame(0, -20, -20), frame(time.Hour, 30, 7)})
}

func TestExtremesKeepEachHoursPeaksAndGap(t *testing.T) {
	db := newStore(t, plantOf(time.Minute, "a"))
	j := journalOf(t, db, false)
	for i, value := range []float64{none, 5, 9, 1, none, 3, 7, 7, 7, 7, 7, 7} {
		j.AddEstimate(estimate(epoch.Add(time.Duration(i)*10*time.Minute), value))
	}
	commit(t, j)
	var values []float64
	count, err := db.Estimates.Extremes("cod", time.Time{}, Forever, func(e sensor.Estimate) { values = append(values, e.Value) })
	must(t, err)
	equal(t, "values", values, []float64{none, 9, 1, 7})
	equal(t, "count", count, 12)
}

func TestUnsavedFramesAreBoundedAndCounted(t *testing.T) {
	plant := widePlant(time.Second, 200)
	db := newStore(t, plant)
	j := journalOf(t, db, false)
	f := frame(0, make([]float64, 200)...)
	const added = 60_000
	for i := range added {
		f.Time = f.Time.Add(time.Second)
		if j.AddFrame(f); i%1000 == 999 {
			j.Seal() // and the commit fails
		}
	}
	if kept, shed := len(j.sealed.frames), j.Pending().Shed; kept*9*200 > 2*unsavedBytes || shed == 0 || kept+shed != added {
		t.Errorf("%d kept and %d shed of %d", kept, shed, added)
	}
}

func TestModelsAreBoundedButThoseInServiceStay(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	serving := func(want string) {
		t.Helper()
		m, _, err := db.Models.Serving("cod")
		must(t, err)
		equal(t, "serving", m.Record.ID, want)
	}
	for _, fit := range []estimator.Fit{fitOf("old", sensor.Promoted, ""), fitOf("parent", sensor.Promoted, ""), fitOf("pinned", sensor.Promoted, "parent")} {
		must(t, db.Models.AddFit(fit, Author{}))
	}
	must(t, db.Models.Pin("cod", "pinned", Author{}))
	must(t, db.Models.AddFit(fitOf("promoted", sensor.Promoted, ""), Author{}))
	for i := range 3 * keptModels {
		must(t, db.Models.AddFit(fitOf(fmt.Sprint(i), sensor.Rejected, ""), Author{}))
	}
	serving("pinned")
	kept, err := collect(db.readers, scanOne[string], `SELECT id FROM models ORDER BY rowid`)
	must(t, err)
	equal(t, "the oldest kept", kept[:len(kept)-keptModels], []string{"parent", "pinned", "promoted"})
	if db.Models.Pin("cod", "old", Author{}) == nil {
		t.Error("a model that is gone was pinned")
	}
	must(t, db.Models.Unpin("cod", Author{}))
	serving("promoted")
}

func TestLargeModelIsStoredInPartsAndBackedUpWhole(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	fit := fitOf("large", sensor.Promoted, "")
	for _, size := range []int{3 * partBytes, partBytes} { // a repeated fit may be shorter
		fit.Model.Unit = strings.Repeat("0123456", size/7)
		must(t, db.Models.AddFit(fit, Author{}))
	}
	must(t, db.Backups.Refresh(t.Context()))
	backup, err := open(filepath.Join(db.settings.Dir, backupFile), db.settings, db.plant, false)
	must(t, err)
	defer backup.Close()
	m, _, err := backup.Models.Serving("cod")
	must(t, err)
	equal(t, "unit", m.Unit, fit.Model.Unit)
}
