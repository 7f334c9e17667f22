package store

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
)

const day = 24 * time.Hour

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	none  = math.NaN()
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal compares as text, under which NaN equals itself.
func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Errorf("%s:\n got %.600s\nwant %.600s", what, g, w)
	}
}

func plantOf(step time.Duration, inputs ...string) sensor.Settings {
	plant := sensor.Settings{Step: step, Model: sensor.DefaultModel, Targets: []sensor.Target{{Name: "cod"}}}
	for _, name := range inputs {
		plant.Inputs = append(plant.Inputs, sensor.Input{Name: name})
	}
	return plant
}

func widePlant(step time.Duration, inputs int) sensor.Settings {
	names := make([]string, inputs)
	for i := range names {
		names[i] = fmt.Sprint("in", i)
	}
	return plantOf(step, names...)
}

func openIn(t testing.TB, s Settings, plant sensor.Settings) *Store {
	t.Helper()
	db, err := Open(s, plant)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func newStore(t testing.TB, plant sensor.Settings) *Store {
	return openIn(t, Settings{Dir: t.TempDir()}, plant)
}

// frame has fresh values, and missing inputs for NaN.
func frame(after time.Duration, values ...float64) sensor.Frame {
	f := sensor.Frame{Time: epoch.Add(after), Values: values, States: make([]sensor.InputState, len(values))}
	for i, v := range values {
		if math.IsNaN(v) {
			f.States[i] = sensor.Missing
		}
	}
	return f
}

func estimate(at time.Time, value float64) sensor.Estimate {
	e := sensor.Estimate{Time: at, Target: "cod", Value: value, Lower: value - 1, Upper: value + 1, Exceedance: none, Spread: value / 9, Quality: sensor.Good, Model: "0123456789"}
	if math.IsNaN(value) {
		e.Quality, e.Reasons = sensor.Bad, sensor.RecordedReasons("too few inputs")
	}
	return e
}

func labOf(sampled time.Duration, value float64) sensor.Lab {
	return sensor.Lab{Target: "cod", SampledAt: epoch.Add(sampled), ReportedAt: epoch.Add(sampled + time.Hour), Value: value}
}

func fitOf(id string, outcome sensor.Outcome, parent string) estimator.Fit {
	record := sensor.FitRecord{ID: id, Target: "cod", Outcome: outcome, Time: epoch}
	return estimator.Fit{Record: record, Model: &estimator.Model{Record: record, Parent: parent}}
}

func sourceOf(frames ...sensor.Frame) FrameSource {
	return func(visit func(sensor.Frame)) *align.Aligner {
		for _, f := range frames {
			visit(f)
		}
		return nil
	}
}

// load imports frames and labs, asking nobody.
func load(ctx context.Context, db *Store, source FrameSource, labs ...sensor.Lab) (plan FramePlan, err error) {
	err = db.Edit(ctx, Author{}, func(e *Edit) error {
		if plan, err = e.MergeFrames(source); err == nil {
			err = e.Room(len(labs))
		}
		if err == nil && (plan.Changes() || len(labs) > 0) {
			_, err = e.Record("a test", lab.Plan{Revisions: labs}, 0)
		}
		return err
	})
	return plan, err
}

func importFrames(t testing.TB, db *Store, frames ...sensor.Frame) FramePlan {
	t.Helper()
	plan, err := load(t.Context(), db, sourceOf(frames...))
	must(t, err)
	return plan
}

func framesOf(t testing.TB, h estimator.History) (all []sensor.Frame) {
	t.Helper()
	must(t, h.Frames(time.Time{}, Forever, func(f sensor.Frame) { all = append(all, f.Clone()) }))
	return all
}

func estimatesOf(t testing.TB, h estimator.History) (all []sensor.Estimate) {
	t.Helper()
	must(t, h.Estimates("cod", time.Time{}, Forever, func(e sensor.Estimate) { all = append(all, e) }))
	return all
}

func labsOf(t testing.TB, db *Store) []sensor.Lab {
	t.Helper()
	labs, err := db.Labs.All()
	must(t, err)
	return labs
}

func journalOf(t testing.TB, db *Store, exporting bool) *Journal {
	t.Helper()
	j, err := db.NewJournal(exporting)
	must(t, err)
	return j
}

func commit(t testing.TB, j *Journal) {
	t.Helper()
	j.Seal()
	must(t, j.Commit())
}
