package plant

import (
	"errors"
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/derive"
	"softsensor/sensor/estimator"
	"softsensor/sensor/permit"
)

// Saved is what the store holds of one target.
type Saved struct {
	// Model is the one to serve, or nil. Unreadable says why, if there is one that cannot be loaded.
	Model      *estimator.Model
	Unreadable error
	Pinned     bool
	// LastFit is the record stored last, whatever its outcome, or nil.
	LastFit *sensor.FitRecord
	Changes sensor.FrameChanges
	// Forecasts and Outlooks are those published last.
	Forecasts []sensor.Forecast
	Outlooks  []sensor.Outlook
}

// Restore makes some targets anew as of the last frame, or of the plant's own
// if that is later. Labs holds every revision in order of arrival. The targets
// load side by side, since no estimate is made meanwhile.
func (p *Plant) Restore(targets []*Target, last time.Time, labs []*sensor.Lab, saved func(target string) (Saved, error)) error {
	if last.After(p.Last.Time) {
		p.Last = sensor.Frame{Time: last}
		if err := p.history.Frames(last.Add(-p.Settings.Step), last, func(f sensor.Frame) { p.Last = f.Clone() }); err != nil {
			return err
		}
	}
	p.Alarms.RestoreLabs(labs)
	p.companions.Restore(labs)
	p.derived = derive.New(p.Settings)
	p.derived.AddLabs(labs...)
	return p.sideBySide(len(targets), func(i int) error {
		s, err := saved(targets[i].Name)
		if err != nil {
			return err
		}
		return p.restore(targets[i], labs, s)
	})
}

// restore leaves out a model that cannot be used, so that another is fitted.
func (p *Plant) restore(t *Target, labs []*sensor.Lab, s Saved) error {
	e, last := estimator.New(p.Settings, t.Name, p.history).With(p.companions), p.Last.Time
	load := func() error {
		return e.Restore(estimator.Recovery{LastFrame: last, Labs: labs, Model: s.Model, Pinned: s.Pinned, LastFit: s.LastFit, Changes: s.Changes})
	}
	var err error
	switch {
	case s.Unreadable != nil:
		err = s.Unreadable
	case s.Model != nil && s.Model.Record.ID == t.broken:
		err = errPanic
	default:
		err = Guarded(load)
	}
	problem := ""
	if s.Unreadable != nil || errors.Is(err, errPanic) {
		problem = fmt.Sprintf("the stored %s model does not serve, and another will be fitted: %v", t.Name, err)
		s.Model, s.Pinned, s.LastFit = nil, false, nil
		err = Guarded(load)
	}
	if err != nil {
		return err
	}
	*t = Target{Target: t.Target, Estimator: e, Pinned: s.Pinned, Problem: problem, broken: t.broken, budget: t.budget, periods: permit.NewWatcher(p.Settings, t.Target, p.history)}
	t.economise()
	t.resumeAhead(p.Settings, s)
	if s.LastFit != nil && !s.Changes.Outdate(s.LastFit) {
		t.fitted = s.LastFit.Time
	}
	return p.history.Estimates(t.Name, last.Add(-p.Settings.Step), last, func(e sensor.Estimate) {
		if !e.Replayed {
			t.Latest = TargetOutput{Estimate: e, score: t.Estimator.Score()}
			t.Latest.Estimate.Verdict = t.Latest.score.Verdict
		}
	})
}
