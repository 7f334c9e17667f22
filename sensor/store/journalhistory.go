package store

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/plant"
)

// JournalHistory is the stored past together with what a Journal has not committed yet.
type JournalHistory struct{ journal *Journal }

// History shows what has been added, committed or not.
func (j *Journal) History() JournalHistory { return JournalHistory{j} }

// uncommitted returns a copy of the waiting items that match. Taken before the
// store is read, it leaves no gap when a commit comes in between.
func uncommitted[T any](j *Journal, items func(*batch) []T, match func(T) bool) []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	var found []T
	for _, b := range []*batch{j.sealed, j.open} {
		for _, item := range items(b) {
			if match(item) {
				found = append(found, item)
			}
		}
	}
	return found
}

// overlay visits the stored items and the waiting ones in time order, each time once.
func overlay[T any](waiting []T, timeOf func(T) time.Time, stored func(func(T)) error, visit func(T)) error {
	slices.SortStableFunc(waiting, func(a, b T) int { return timeOf(a).Compare(timeOf(b)) })
	err := stored(func(item T) {
		for ; len(waiting) > 0 && !timeOf(waiting[0]).After(timeOf(item)); waiting = waiting[1:] {
			if timeOf(waiting[0]).Before(timeOf(item)) {
				visit(waiting[0])
			}
		}
		visit(item)
	})
	if err != nil {
		return err
	}
	for _, item := range waiting {
		visit(item)
	}
	return nil
}

func within(t, after, until time.Time) bool { return t.After(after) && !t.After(until) }

// Frames implements estimator.History.
func (h JournalHistory) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	waiting := uncommitted(h.journal, func(b *batch) []sensor.Frame { return b.frames },
		func(f sensor.Frame) bool { return within(f.Time, after, until) })
	for i, f := range waiting {
		waiting[i] = f.Clone() // a visit may write to its frame
	}
	return overlay(waiting, func(f sensor.Frame) time.Time { return f.Time },
		func(visit func(sensor.Frame)) error { return h.journal.store.Frames.Visit(after, until, visit) }, visit)
}

// LastFrame is the Store's, with the frames that are not committed yet.
func (h JournalHistory) LastFrame(until time.Time) (time.Time, error) {
	waiting := uncommitted(h.journal, func(b *batch) []sensor.Frame { return b.frames }, func(f sensor.Frame) bool { return !f.Time.After(until) })
	last, err := h.journal.store.Frames.Last(until)
	for _, f := range waiting {
		if f.Time.After(last) {
			last = f.Time
		}
	}
	return last, err
}

// Estimates implements estimator.History.
func (h JournalHistory) Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error {
	waiting := uncommitted(h.journal, func(b *batch) []sensor.Estimate { return b.estimates },
		func(e sensor.Estimate) bool { return e.Target == target && within(e.Time, after, until) })
	return overlay(waiting, func(e sensor.Estimate) time.Time { return e.Time },
		func(visit func(sensor.Estimate)) error {
			return h.journal.store.History().Estimates(target, after, until, visit)
		}, visit)
}

// Saved is the Store's, with the forecasts and outlooks that are not committed yet.
func (h JournalHistory) Saved(target string, now time.Time) (plant.Saved, error) {
	forecasts := uncommitted(h.journal, func(b *batch) [][]sensor.Forecast { return b.forecasts }, forecastCodec.of(target, now))
	outlooks := uncommitted(h.journal, func(b *batch) [][]sensor.Outlook { return b.outlooks }, outlookCodec.of(target, now))
	saved, err := h.journal.store.Models.Saved(target, now)
	if n := len(forecasts); n > 0 {
		saved.Forecasts = forecasts[n-1]
	}
	if n := len(outlooks); n > 0 {
		saved.Outlooks = outlooks[n-1]
	}
	return saved, err
}

// Model implements estimator.History.
func (h JournalHistory) Model(id string) (*estimator.Model, error) {
	waiting := uncommitted(h.journal, func(b *batch) []estimator.Fit { return b.fits },
		func(f estimator.Fit) bool { return f.Record.ID == id && f.Model != nil })
	if len(waiting) > 0 {
		return waiting[0].Model, nil
	}
	return h.journal.store.Models.Load(id)
}
