// Package forecast says what a target's lab would read some hours or days from now.
//
// A ridge regression learns from every part of the history, not only from the
// labs, how the estimate goes on from a given state of the inputs. The labs then
// weigh that against holding the estimate, set the interval, and judge the skill.
//
// Nothing is stored. The state is a function of the frames, the published
// estimates and the labs, and is made again from them after a restart or a
// correction. The package has no I/O and no clock.
package forecast

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// History is the past, as the store or a backtest keeps it. Both visit (after, until] in time order.
type History interface {
	Frames(after, until time.Time, visit func(sensor.Frame)) error
	Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error
}

// Labs is a target's results that count by now.
type Labs struct {
	// Entries is in order of first report.
	Entries []*lab.Entry
	// Revision changes whenever they do, other than by growing.
	Revision int
}

// Forecaster forecasts one target. It is not safe for concurrent use.
type Forecaster struct {
	settings sensor.Settings
	target   sensor.Target
	history  History
	grid     grid

	// learner is nil until the history has been read. It has seen the ticks from origin up to seen.
	learner      *learner
	origin, seen int64
	// It has been given that many of the labs, at that revision.
	labs, revision int
}

// New returns a forecaster for settings that have horizons.
func New(s sensor.Settings, target sensor.Target, h History) *Forecaster {
	return &Forecaster{settings: s, target: target, history: h, grid: gridOf(s, target)}
}

// Step takes every frame with its estimate. It returns a forecast for each
// horizon, or none between two minutes. The history must show every earlier
// frame and estimate.
func (f *Forecaster) Step(frame sensor.Frame, estimate sensor.Estimate, labs Labs) ([]sensor.Forecast, error) {
	tick, onTick := f.grid.floor(frame.Time)
	err := f.catchUp(f.grid.ceil(frame.Time)-1, labs)
	fresh := false
	if err == nil && onTick {
		fresh, f.seen = f.take(tick, frame, estimate.Value), tick
	}
	if !f.settings.ForecastsAt(frame.Time) {
		return nil, err
	}
	forecasts := f.settings.NoForecasts(frame.Time, f.target.Name)
	if err != nil || estimate.Quality == sensor.Bad {
		return forecasts, err
	}
	if !fresh {
		f.learner.look(frame, estimate.Value)
	}
	for k := range forecasts {
		f.fill(&forecasts[k], k, &estimate)
	}
	return forecasts, nil
}

func (f *Forecaster) fill(out *sensor.Forecast, k int, estimate *sensor.Estimate) {
	h := f.learner.horizons[k]
	value, spread := f.learner.forecast(k, estimate.Value)
	if math.IsNaN(value+spread) || math.IsInf(value+spread, 0) {
		return
	}
	shape := h.calibration.Shape()
	if estimate.Quality != sensor.Good && estimate.Upper > estimate.Lower && shape.Known() {
		// What is in doubt now is no surer later.
		shape.Below = max(shape.Below, (estimate.Value-estimate.Lower)/spread)
		shape.Above = max(shape.Above, (estimate.Upper-estimate.Value)/spread)
	}
	out.Value, out.Skill, out.Quality = value, h.score.Verdict, estimate.Quality
	out.Lower, out.Upper = shape.Interval(value, spread)
	out.Lower = f.learner.labs.possible(out.Lower)
	out.Exceedance = shape.Outside(value, spread, f.target.Floor, f.target.Limit)
	if !h.trusted {
		out.Quality = sensor.Uncertain
	}
}

// take gives the learner a tick, unless the plant was not running or had no data, and reports whether it did.
func (f *Forecaster) take(tick int64, frame sensor.Frame, estimate float64) bool {
	if operating, _ := f.settings.Operating(frame); !operating || !slices.ContainsFunc(frame.States, sensor.InputState.Sound) {
		return false
	}
	f.learner.take(tick, frame, estimate)
	return true
}

// catchUp takes in the labs, and brings the learner up to a tick from the history.
func (f *Forecaster) catchUp(tick int64, known Labs) error {
	labs, revision := known.Entries, known.Revision
	origin := f.grid.origin(tick)
	afresh := f.learner == nil || revision != f.revision || len(labs) < f.labs || origin != f.origin || tick < f.seen ||
		slices.ContainsFunc(labs[f.labs:], func(e *lab.Entry) bool { return f.teaches(e) && f.sampleOf(e).due <= f.learner.last })
	if afresh {
		f.learner, f.origin, f.seen, f.labs, f.revision = newLearner(f.settings, f.grid), origin, origin, 0, revision
	}
	for _, e := range labs[f.labs:] {
		if f.teaches(e) {
			f.learner.expect(f.sampleOf(e))
		}
	}
	f.labs = len(labs)
	if tick == f.seen {
		return nil
	}
	err := f.replay(tick, labs)
	if err != nil {
		f.learner = nil
	} else if afresh {
		f.learner.waiting = slices.Clone(f.learner.waiting) // lets go of the labs that the history has taught
	}
	return err
}

func (f *Forecaster) teaches(e *lab.Entry) bool {
	return e.Teaches() && e.SampledAt.After(f.grid.time(f.origin))
}

func (f *Forecaster) sampleOf(e *lab.Entry) sample {
	s, end := sample{Lab: e.Lab}, f.settings.FrameEnd(e.SampledAt)
	s.last, _ = f.grid.floor(end)
	if s.first = s.last; !e.SampledFrom.IsZero() {
		s.first = min(f.grid.ceil(e.SampledFrom.Add(1)), s.last)
	}
	// A lab that took longer than the past is kept is learnt by reading the history again, as if it had not.
	s.due = max(min(f.grid.ceil(e.FirstReported()), s.last+f.grid.wait), f.grid.ceil(end.Add(f.settings.Step)))
	return s
}

// replay reads the history after the ticks already seen.
func (f *Forecaster) replay(until int64, labs []*lab.Entry) error {
	after, end := f.grid.time(f.seen), f.grid.time(until)
	// An estimate made while a since corrected lab was in use must not teach.
	var revised []*lab.Entry
	for _, e := range labs {
		if e.Revised().After(after) {
			revised = append(revised, e)
		}
	}
	slices.SortStableFunc(revised, func(a, b *lab.Entry) int { return a.FirstReported().Compare(b.FirstReported()) })
	var taintedUntil time.Time
	published := map[int64]float64{}
	err := f.history.Estimates(f.target.Name, after, end, func(e sensor.Estimate) {
		for ; len(revised) > 0 && !revised[0].FirstReported().After(e.Time); revised = revised[1:] {
			taintedUntil = sensor.Later(taintedUntil, revised[0].Revised())
		}
		if tick, on := f.grid.floor(e.Time); on && !e.Time.Before(taintedUntil) {
			published[tick] = e.Value
		}
	})
	if err != nil {
		return err
	}
	f.seen = until
	return f.history.Frames(after, end, func(frame sensor.Frame) {
		if tick, on := f.grid.floor(frame.Time); on {
			estimate, ok := published[tick]
			if !ok {
				estimate = math.NaN()
			}
			f.take(tick, frame, estimate)
		}
	})
}

// Scores says how each horizon has done on about the last hundred labs, as of the latest frame.
func (f *Forecaster) Scores(latest time.Time, labs Labs) (scores []sensor.ForecastScore, err error) {
	if f.learner == nil {
		tick, _ := f.grid.floor(latest)
		if err := f.catchUp(tick, labs); err != nil {
			return nil, err
		}
	}
	for _, h := range f.learner.horizons {
		scores = append(scores, h.score)
	}
	return scores, nil
}

// Drivers returns how far each input moves the latest forecast at one horizon from the estimate, largest first.
func (f *Forecaster) Drivers(horizon int) []sensor.Driver {
	drivers := make([]sensor.Driver, len(f.settings.Inputs))
	x := f.learner.features
	for j, share := range f.learner.regression.Shares(x.row, horizon) {
		if i := x.inputOf[j]; i >= 0 {
			drivers[i] = sensor.Driver{Input: f.settings.Inputs[i].Name, Effect: drivers[i].Effect + share}
		}
	}
	slices.SortStableFunc(drivers, func(a, b sensor.Driver) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	return drivers
}
