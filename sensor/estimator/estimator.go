// Package estimator serves and refits the model of one target.
package estimator

import (
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
	"softsensor/sensor/score"
)

// Estimator estimates one target. All its state follows from the stored labs,
// frames, estimates and model, so Restore resumes exactly where it stopped.
// It is not safe for concurrent use.
type Estimator struct {
	settings sensor.Settings
	target   sensor.Target
	history  History

	labs    labSet
	serving servingModel
	refits  refitPolicy
	pinned  bool
	// last is the latest frame.
	last int64
	// stale is set while the serving model has yet to be conditioned on the labs.
	stale bool
}

// New returns an estimator with no labs and no model. The target must be in the settings.
func New(s sensor.Settings, target string, h History) *Estimator {
	return &Estimator{settings: s, target: s.Targets[s.TargetIndex(target)], history: h,
		labs:    labSet{settings: s, history: h, joins: map[feature.Window]*score.Join{}},
		serving: servingModel{settings: s, history: h},
		refits:  refitPolicy{settings: s, digest: modelDigest(s, target)}}
}

// With lets a new estimator learn from the other targets' labs, which the caller gives to c.
func (e *Estimator) With(c *Companions) *Estimator {
	e.labs.others = companionView{shared: c, own: e.settings.TargetIndex(e.target.Name)}
	return e
}

// Recovery is the stored state of one target.
type Recovery struct {
	LastFrame time.Time
	// Labs holds every revision, in order of arrival. Those of other targets are passed over.
	Labs []*sensor.Lab
	// Model is the one to serve, or nil. While it is Pinned no other takes over.
	Model  *Model
	Pinned bool
	// LastFit is the record stored last, whatever its outcome, or nil.
	LastFit *sensor.FitRecord
	Changes sensor.FrameChanges
}

// Restore replaces the estimator's state. It is a load, never a refit.
func (e *Estimator) Restore(r Recovery) error {
	*e = *New(e.settings, e.target.Name, e.history).With(e.labs.others.shared)
	e.refits.last, e.refits.changes, e.stale = r.LastFit, r.Changes, true
	e.labs.waiting = lab.QueueOf(r.Labs, e.target.Name)
	now := r.LastFrame
	if !now.IsZero() {
		e.last = now.UnixNano()
	}
	if r.Model != nil {
		e.serving.serve(r.Model, nil)
		// A pin on a model that cannot serve would mean no estimates for good.
		e.pinned = r.Pinned && e.Model() != nil
		if r.Model.Record.Time.After(now) {
			now = r.Model.Record.Time
		}
	}
	if r.LastFit != nil && r.LastFit.Time.After(now) {
		now = r.LastFit.Time
	}
	return e.admit(now)
}

// AddLab takes a revision for any target. It counts from its ReportedAt.
func (e *Estimator) AddLab(l *sensor.Lab) {
	if l.Target == e.target.Name {
		e.labs.waiting.Add(l)
	}
}

// admit lets the labs count that are known at now, and brings the serving model up to date.
func (e *Estimator) admit(now time.Time) error {
	// Warm starts and corrections look back over no more than twice a model's rows.
	need := depth{now, 2 * e.settings.Model.MaxRows}
	if m := e.serving.model; m != nil {
		need = depth{sensor.Earlier(now, m.Record.Time), max(need.samples, m.MaxRows)}
	}
	if e.refits.last != nil {
		need.before = sensor.Earlier(need.before, e.refits.last.Time)
	}
	changed, err := e.labs.admit(now, e.last, need)
	e.stale = e.stale || changed
	if err == nil && e.stale {
		e.stale = false
		e.refits.checkLabs(&e.labs)
		e.serving.condition(&e.labs)
	}
	return err
}

// Step estimates the target at the frame. History must already show every
// earlier frame and estimate. It allocates only when a lab arrives or there is a reason to give.
func (e *Estimator) Step(f sensor.Frame) sensor.Estimate {
	estimate, err := e.step(f)
	if err != nil {
		estimate = sensor.NoEstimate(f.Time, e.target.Name, sensor.Reason{Cause: sensor.Crashed, Detail: err.Error()})
	}
	allowFor(e.labs.newestHeld(), &estimate, e.target)
	e.serving.estimated = estimate.Quality != sensor.Bad
	return estimate
}

func (e *Estimator) step(f sensor.Frame) (estimate sensor.Estimate, err error) {
	defer recoverAs(&err)
	e.last = f.Time.UnixNano()
	if err := e.admit(f.Time); err != nil {
		return estimate, err
	}
	if err := e.serving.push(f); err != nil {
		return estimate, err
	}
	if e.serving.ensemble == nil {
		return sensor.NoEstimate(f.Time, e.target.Name, e.whyNoModel()), nil
	}
	return e.serving.estimate(f, e.target, &e.labs), nil
}

func (e *Estimator) whyNoModel() sensor.Reason {
	switch last := e.refits.last; {
	case len(e.labs.samples) < MinLabs:
		return e.labs.tooFew()
	case e.serving.trouble != "":
		return sensor.Reason{Cause: sensor.ModelUnusable, Detail: e.serving.trouble}
	case last != nil && last.Outcome != sensor.Promoted:
		return sensor.Reason{Cause: sensor.FitNotUsed, Detail: last.Reason}
	}
	return sensor.Reason{Cause: sensor.FirstFit}
}

// DueFit returns the fit that is due at now, or nil.
func (e *Estimator) DueFit(now time.Time) *FitRequest {
	if e.admit(now) != nil {
		return nil
	}
	if asOf, trigger := e.refits.due(now, &e.labs, &e.serving); trigger != "" {
		return e.request(asOf, trigger)
	}
	return nil
}

// ForceFit returns a fit on every lab known at now, in which the learners search for their settings afresh.
func (e *Estimator) ForceFit(now time.Time) (*FitRequest, error) {
	if err := e.admit(now); err != nil {
		return nil, err
	}
	if len(e.labs.samples) < MinLabs {
		return nil, errors.New(e.labs.tooFew().String())
	}
	r := e.request(now, "asked for")
	r.search = true
	return r, nil
}

func (e *Estimator) request(asOf time.Time, trigger string) *FitRequest {
	r := &FitRequest{settings: e.settings, history: e.history, target: e.target, asOf: asOf.UTC(), trigger: trigger,
		samples: e.labs.samplesBy(asOf), labs: e.labs.countBy(asOf), parent: e.serving.model, changes: e.refits.changes}
	if e.serving.ensemble != nil && len(r.samples) == len(e.labs.samples) {
		r.served = e.serving.ensemble.warmStart()
	}
	return r
}

// Install notes the fit's outcome. Its model takes over if it was promoted and nothing is pinned.
func (e *Estimator) Install(f Fit) {
	e.refits.last = &f.Record
	if f.Record.Outcome == sensor.Promoted && f.Model != nil && !e.pinned {
		e.serving.serve(f.Model, f.ready)
		e.stale = true
	}
	e.refits.checkLabs(&e.labs)
}

// Model returns the serving model, or nil.
func (e *Estimator) Model() *Model {
	if e.serving.filters == nil {
		return nil
	}
	return e.serving.model
}

// Labs returns the book of those that count by now. The caller must add nothing to it.
// The revision rises whenever more than an append has happened.
func (e *Estimator) Labs() (book *lab.Book, revision int) { return &e.labs.book, e.labs.revision }

// Score is the running scoreboard: the published estimates against the newest labs.
func (e *Estimator) Score() sensor.Score { return e.labs.scoreboard() }

// Members returns the serving model's members with their weights.
func (e *Estimator) Members() []sensor.Member { return e.serving.members() }

// Drivers says which inputs push the latest estimate up or down, the strongest first.
func (e *Estimator) Drivers() []sensor.Driver { return e.serving.drivers(e.last) }

// Influences says how much each input matters to the serving model, and with what delay, the strongest first.
func (e *Estimator) Influences() []sensor.Influence { return e.serving.influences(e.last) }
