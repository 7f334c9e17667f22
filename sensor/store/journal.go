package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	codes "modernc.org/sqlite/lib"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
)

// Journal gathers what a daemon produces and commits it in groups. Adding never
// touches the disk, so estimating goes on while the disk is slow, locked or
// full. It is safe for concurrent use, except that Seal and Commit must take turns.
type Journal struct {
	store      *Store
	generation int64
	// file is the database as it was opened.
	file fs.FileInfo
	// exporting keeps unsent estimates from retention.
	exporting bool
	// fillings belongs to Commit.
	fillings []filling

	mu           sync.Mutex
	open, sealed *batch
	// states holds the last blob of each name, to skip writing it again.
	states map[StateName][]byte
	shed   int
	// failed is set while the latest commit has failed.
	failed bool
}

// unsavedBytes bounds the memory for frames and estimates that cannot be committed.
const unsavedBytes = 48 << 20

// NewJournal starts a journal. exporting says whether InfluxDB waits for the estimates.
func (s *Store) NewJournal(exporting bool) (*Journal, error) {
	revision, err := s.Revision()
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(s.path)
	if err != nil {
		return nil, err
	}
	return &Journal{store: s, generation: revision.Generation, file: file, exporting: exporting, fillings: make([]filling, len(s.plant.Inputs)),
		open: newBatch(), sealed: newBatch(), states: map[StateName][]byte{}}, nil
}

func (j *Journal) add(change func(*batch)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.open)
}

// AddReading keeps a reading until its frame has closed.
func (j *Journal) AddReading(r sensor.Reading) {
	j.add(func(b *batch) { b.readings = append(b.readings, r) })
}

// AddLate has a reading repair its stored frame.
func (j *Journal) AddLate(r sensor.Reading) { j.add(func(b *batch) { b.late = append(b.late, r) }) }

// AddFrame keeps a frame, whose slices must not change afterwards.
func (j *Journal) AddFrame(f sensor.Frame) {
	j.add(func(b *batch) { b.frames, b.marks[markLive] = append(b.frames, f), nanos(f.Time) })
}

// AddEstimate keeps an estimate and queues it for export.
func (j *Journal) AddEstimate(e sensor.Estimate) {
	j.add(func(b *batch) { b.estimates = append(b.estimates, e) })
}

// AddLabs keeps the revisions of a plan, as a change that can be undone.
func (j *Journal) AddLabs(plan lab.Plan, by Author) {
	if len(plan.Revisions) > 0 {
		c := changeOf(by, plan.String(), plan)
		c.routine = !slices.ContainsFunc(plan.Rows, func(r lab.Row) bool { return r.Changes() && r.Old != nil })
		j.add(func(b *batch) { b.labs = append(b.labs, c) })
	}
}

// AddAhead keeps what a target got at a frame beside its estimate, and queues it for export. Either may be empty.
func (j *Journal) AddAhead(forecasts []sensor.Forecast, outlooks []sensor.Outlook) {
	j.add(func(b *batch) {
		if len(forecasts) > 0 {
			b.forecasts = append(b.forecasts, forecasts)
		}
		if len(outlooks) > 0 {
			b.outlooks = append(b.outlooks, outlooks)
		}
	})
}

// AddFit keeps a fit's record and its model.
func (j *Journal) AddFit(f estimator.Fit) { j.add(func(b *batch) { b.fits = append(b.fits, f) }) }

// AddAlarm queues an alarm's change for export.
func (j *Journal) AddAlarm(a sensor.Alarm) { j.add(func(b *batch) { b.alarms = append(b.alarms, a) }) }

// Sent moves the export's cursor, past any points that were refused.
func (j *Journal) Sent(c Cursor, refused []DeadLetter) {
	j.add(func(b *batch) {
		b.marks[markEstimatesSent], b.marks[markLabsSent], b.marks[markAlarmsSent] = c.Estimates, c.Labs, c.Alarms
		b.marks[markForecastsSent], b.marks[markOutlooksSent] = c.Forecasts, c.Outlooks
		b.marks[markLastWrite] = nanos(c.LastWrite)
		b.deadLetters = append(b.deadLetters, refused...)
	})
}

// SetState keeps a blob, which must not change afterwards.
func (j *Journal) SetState(name StateName, data []byte) {
	j.add(func(b *batch) {
		if last, ok := j.states[name]; !ok || !bytes.Equal(last, data) {
			j.states[name], b.states[name] = data, data
		}
	})
}

// SetWallClock notes a time that the daemon trusts.
func (j *Journal) SetWallClock(t time.Time) {
	j.add(func(b *batch) { b.marks[markWallClock] = nanos(t) })
}

// Rewind follows align.Aligner.Rewind: it forgets the open readings, and no history.
func (j *Journal) Rewind(last time.Time) {
	j.add(func(b *batch) { b.rewound, b.readings, b.marks[markLive] = true, nil, nanos(last) })
}

// UndoLeap follows a Rewind to now from a clock that had leapt and run on to ahead.
// What is made up to then replaces what that clock made, and its labs count from now.
func (j *Journal) UndoLeap(now, ahead time.Time) {
	j.add(func(b *batch) { b.undone, b.marks[markAhead] = now, nanos(ahead) })
}

// Pending is what a Journal has not committed.
type Pending struct {
	Any bool
	// Precious is set by a lab, a fit or a refused point, which should not wait for company.
	Precious bool
	Fits     int
	// Shed counts the frames given up for lack of memory since the Journal began.
	Shed int
}

// Pending describes what waits, sealed or not.
func (j *Journal) Pending() Pending {
	j.mu.Lock()
	defer j.mu.Unlock()
	fits := len(j.open.fits) + len(j.sealed.fits)
	return Pending{
		Any:      !j.open.empty() || !j.sealed.empty(),
		Precious: fits+len(j.open.labs)+len(j.open.deadLetters) > 0,
		Fits:     fits, Shed: j.shed,
	}
}

// Seal makes everything added so far part of the next Commit.
func (j *Journal) Seal() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if failed := !j.sealed.empty(); failed {
		plant := j.store.plant
		j.shed += j.sealed.shed(unsavedBytes / (80 + 9*len(plant.Inputs) + 200*len(plant.Targets)))
	}
	j.sealed.absorb(j.open)
	j.open = newBatch()
}

// Commit makes what is sealed durable, and trims the store to its cap. After
// a failure it all stays sealed, to be tried again.
func (j *Journal) Commit() (err error) {
	s := j.store
	defer s.explain(&err, "write to")
	if j.sealed.empty() {
		return nil
	}
	err = j.write()
	if err != nil {
		// On a full disk, emptying the log lets the next try reuse its room.
		if _, _ = s.writer.Exec(`PRAGMA wal_checkpoint(PASSIVE)`); codeOf(err) == codes.SQLITE_FULL {
			err = j.write()
		}
	}
	// Writes to a deleted file succeed, and vanish with the process.
	if now, gone := os.Stat(s.path); errors.Is(gone, fs.ErrNotExist) || gone == nil && !os.SameFile(now, j.file) {
		err = fmt.Errorf("%w: it was deleted or replaced while in use", ErrCorrupt)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failed = err != nil; !j.failed {
		j.sealed = newBatch()
	}
	return err
}

func (j *Journal) write() error {
	s, fillings := j.store, slices.Clone(j.fillings)
	err := s.transact(func(tx *sql.Tx) error {
		generation, err := single[int64](tx, `SELECT value FROM marks WHERE name = ?`, string(markGeneration))
		if err != nil {
			return err
		}
		if generation != j.generation {
			return ErrReplaced
		}
		if err := j.sealed.write(s, tx, fillings); err != nil || len(j.sealed.frames) == 0 {
			return err
		}
		return retention{s.database}.trim(tx, j.exporting)
	})
	if err == nil {
		j.fillings = fillings
	}
	return err
}

// Abandon treats all that waits as if its commit had failed.
func (j *Journal) Abandon() {
	j.Seal()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.failed = true
}

// Unsaved returns the first estimates after a time that the latest commit failed to store.
// The last frame's are whole, even past the limit.
func (j *Journal) Unsaved(after time.Time, limit int) (estimates []sensor.Estimate) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.sealed.estimates {
		if !j.failed || len(estimates) >= limit && e.Time.After(estimates[len(estimates)-1].Time) {
			break
		}
		if e.Time.After(after) {
			estimates = append(estimates, e)
		}
	}
	return estimates
}
