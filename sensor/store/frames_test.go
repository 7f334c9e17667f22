package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
)

func TestFramesFollowTheirInputsNames(t *testing.T) {
	s := Settings{Dir: t.TempDir()}
	importFrames(t, openIn(t, s, plantOf(time.Hour, "a", "b")), frame(time.Hour, 1, 2))
	changed := openIn(t, s, plantOf(time.Hour, "c", "b"))
	equal(t, "with a removed and c added", framesOf(t, changed.History()), []sensor.Frame{frame(time.Hour, none, 2)})
	importFrames(t, changed, frame(time.Hour, 3, none))
	equal(t, "with a back", framesOf(t, openIn(t, s, plantOf(time.Hour, "b", "c", "a")).History()), []sensor.Frame{frame(time.Hour, 2, 3, 1)})
}

func TestAnotherStepKeepsTheHistory(t *testing.T) {
	s := Settings{Dir: t.TempDir()}
	const m = time.Minute
	importFrames(t, openIn(t, s, plantOf(20*m, "a")), frame(20*m, 1), frame(40*m, 4), frame(60*m, none), frame(80*m, 7))
	equal(t, "longer", framesOf(t, openIn(t, s, plantOf(60*m, "a")).History()), []sensor.Frame{frame(60*m, 2.5), frame(120*m, 7)})
	equal(t, "out of step", framesOf(t, openIn(t, s, plantOf(30*m, "a")).History()), []sensor.Frame{frame(30*m, 2), frame(60*m, 4), frame(90*m, 7)})
	shorter := openIn(t, s, plantOf(10*m, "a", "b"))
	importFrames(t, shorter, frame(30*m, none, 8), frame(40*m, 5, 9))
	equal(t, "shorter, and merged with an import", framesOf(t, shorter.History())[:5],
		[]sensor.Frame{frame(10*m, 1, none), frame(20*m, 1, none), frame(30*m, 4, 8), frame(40*m, 5, 9), frame(50*m, none, none)})
}

func TestAnyRangeIsAPartOfTheWhole(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), Settings{Dir: t.TempDir()}
	steps := []time.Duration{time.Minute, 15 * time.Minute, 10 * time.Minute, time.Hour}
	for i, step := range steps {
		var frames []sensor.Frame
		for at := step; at <= 4*day; at += step {
			if random.IntN(10) > 0 {
				frames = append(frames, frame(time.Duration(i)*4*day+at, random.Float64()))
			}
		}
		importFrames(t, openIn(t, s, plantOf(step, "a")), frames...)
	}
	for _, step := range steps {
		db := openIn(t, s, plantOf(step, "a"))
		whole := framesOf(t, db.History())
		for range 10 {
			after := epoch.Add(time.Duration(random.Int64N(int64(16 * day))))
			until := after.Add(time.Duration(random.Int64N(int64(day))))
			var part []sensor.Frame
			must(t, db.Frames.Visit(after, until, func(f sensor.Frame) { part = append(part, f.Clone()) }))
			equal(t, step.String(), part, slices.DeleteFunc(slices.Clone(whole), func(f sensor.Frame) bool { return !within(f.Time, after, until) }))
		}
	}
}

func TestImportMergesAndTwiceChangesNothing(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a", "b", "c"))
	importFrames(t, db, frame(time.Hour, 1, 2, 3))
	held := frame(time.Hour, 10, none, 30)
	held.States[2] = sensor.Carried
	first := importFrames(t, db, held, frame(2*time.Hour, 4, 5, 6))
	equal(t, "the first import", first, FramePlan{New: 1, Replaced: 1, Examples: []Replacement{{epoch.Add(time.Hour), "a", 1, 10}}})
	equal(t, "the frames", framesOf(t, db.History()), []sensor.Frame{frame(time.Hour, 10, 2, 3), frame(2*time.Hour, 4, 5, 6)})

	before, _ := db.Revision()
	equal(t, "the second", importFrames(t, db, held, frame(2*time.Hour, 4, 5, 6+1e-10)), FramePlan{Unchanged: 2})
	after, _ := db.Revision()
	equal(t, "the revision", after, before)
}

func manyFrames(plant sensor.Settings, n int) FrameSource {
	return func(visit func(sensor.Frame)) *align.Aligner {
		f := frame(0, make([]float64, len(plant.Inputs))...)
		for i := range n {
			f.Time, f.Values[0] = f.Time.Add(plant.Step), float64(i)
			visit(f)
		}
		return nil
	}
}

func TestFailedImportChangesNothing(t *testing.T) {
	plant := widePlant(time.Minute, 50)
	db := openIn(t, Settings{Dir: t.TempDir(), MaxBytes: MinMaxBytes}, plant)
	h := manyFrames(plant, 40_000)
	if _, err := load(t.Context(), db, h, labOf(0, 61)); err == nil || !strings.Contains(err.Error(), "max_store_size") {
		t.Errorf("past the cap: %v", err)
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := load(interrupted, db, h, labOf(0, 61)); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	equal(t, "what is stored", len(framesOf(t, db.History()))+len(labsOf(t, db)), 0)
}

func FuzzDecodeFrame(f *testing.F) {
	f.Add(encodeFrame(time.Minute, frame(0, 1.5, none, -math.MaxFloat64)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sensor.Frame
		if step, ok := decodeFrame(data, &first); ok {
			again, _ := decodeFrame(encodeFrame(step, first), &second)
			equal(t, "the step", again, step)
			equal(t, "the frame", second, first)
		}
	})
}

func BenchmarkImportAYearOfFiftyInputs(b *testing.B) {
	plant := widePlant(time.Minute, 50)
	for b.Loop() {
		_, err := load(b.Context(), newStore(b, plant), manyFrames(plant, 525_600))
		must(b, err)
	}
}

func TestImportCannotFillTheStoreWithLabs(t *testing.T) {
	db := newStore(t, plantOf(time.Hour, "a"))
	// Positions are given out in order, so one lab at a late position stands for a full store.
	_, err := db.writer.Exec(`INSERT INTO labs (seq, target, id, sampled_from, sampled_at, reported_at, value, bound, action) VALUES (?, 'cod', '', 0, 0, 0, 1, '', '')`, MostLabs-1)
	must(t, err)
	one, two := []sensor.Lab{labOf(0, 61)}, []sensor.Lab{labOf(day, 61), labOf(2*day, 62)}
	for i, c := range []struct {
		labs []sensor.Lab
		want error
	}{{two, ErrTooManyLabs}, {one, nil}, {nil, nil}, {two[:1], ErrTooManyLabs}} {
		if _, err := load(t.Context(), db, sourceOf(), c.labs...); !errors.Is(err, c.want) {
			t.Errorf("import %d gives %v, want %v", i, err, c.want)
		}
	}
	equal(t, "labs", len(labsOf(t, db)), 2)
}
