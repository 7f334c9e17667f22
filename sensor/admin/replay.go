package admin

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/replay"
	"softsensor/sensor/store"
)

// These bound the time and the memory of a replay after an import.
const mostReplayedEstimates, mostReplayedValues = 300_000, 8_000_000

// Replayed is what a replay has stored.
type Replayed struct {
	Estimates int
	sensor.Period
}

// Replay follows an import, an undo or an erasure: it fills the time before the first published estimate with
// those that the sensor would have made. It does nothing if the edit left that time alone.
func (e Edits) Replay(ctx context.Context, edit Outcome, progress func(done float64)) (done Replayed, err error) {
	a, s := e.admin, e.admin.settings.Sensor
	until, changed, err := e.unpublished(edit)
	if err != nil || !changed {
		return done, err
	}
	labs, err := a.Labs.All()
	if err != nil {
		return done, err
	}
	// It goes back as far as the labs that a fit learns from, or as there is room.
	first := until
	for _, t := range s.Targets {
		results := slices.DeleteFunc(lab.Results(labs, t.Name), func(r sensor.Result) bool { return r.SampledAt.After(until) })
		if len(results) > estimator.MinLabs {
			first = sensor.Earlier(first, results[max(len(results)-s.Model.MaxRows, 0)].SampledAt.Add(-s.Step))
		}
	}
	room := min(min(mostReplayedEstimates, a.Replayed.Room())/len(s.Targets), mostReplayedValues/len(s.Inputs))
	if until.Sub(first)/s.Step > time.Duration(room) {
		first = until.Add(-time.Duration(room) * s.Step)
	}
	var frames []sensor.Frame
	if err := a.Frames.Scan(ctx, first, until, func(f sensor.Frame) { frames = append(frames, f.Clone()) }); err != nil || len(frames) == 0 {
		return done, err
	}
	s.Horizons = nil
	b, err := replay.RunFrames(ctx, s, frames, labs, replay.Options{Earlier: a.History(), Progress: progress})
	if err != nil {
		return done, err
	}
	var estimates [][]sensor.Estimate
	for _, t := range b.Targets {
		numbers := slices.DeleteFunc(t.Estimates, func(e sensor.Estimate) bool { return math.IsNaN(e.Value) })
		if len(numbers) > 0 {
			done.From = sensor.Earlier(cmp.Or(done.From, until), numbers[0].Time)
			done.To = sensor.Later(done.To, numbers[len(numbers)-1].Time)
		}
		estimates, done.Estimates = append(estimates, numbers), done.Estimates+len(numbers)
	}
	return done, a.Replayed.Replace(ctx, estimates)
}

// unpublished returns the last frame before the first published estimate, and whether an edit has changed anything up to it.
func (e Edits) unpublished(edit Outcome) (until time.Time, changed bool, err error) {
	published, _, spanErr := e.admin.Estimates.Span()
	until, frameErr := e.admin.Frames.Last(cmp.Or(published, store.Forever).Add(-1))
	changes, changesErr := e.admin.Frames.Changes(0)
	if err := errors.Join(spanErr, frameErr, changesErr); err != nil || until.IsZero() || edit.Change == 0 {
		return until, false, err
	}
	changes = slices.DeleteFunc(changes, func(c sensor.FrameChange) bool { return !c.Imported })
	return until, edit.replayDue || edit.Frames.Changes() && len(changes) > 0 && !changes[len(changes)-1].From.After(until) ||
		slices.ContainsFunc(edit.Labs.Revisions, func(l sensor.Lab) bool { return !l.ReportedAt.After(until) }), nil
}
