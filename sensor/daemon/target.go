package daemon

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/store"
)

// target is one estimated quantity, with its Estimator as the store leaves it.
type target struct {
	sensor.Target
	estimator *estimator.Estimator
	pinned    bool
	// latest is its newest estimate, and fitted the time of its newest fit.
	latest sensor.Estimate
	fitted time.Time
	// results caches all its results, for the status: the Estimator's lack those that it cannot use yet.
	results []sensor.Result
	// problem says why its stored model does not serve.
	problem string
	// broken names a model that has made the estimator panic.
	broken string
}

func newTargets(settings []sensor.Target) (targets []*target) {
	for _, s := range settings {
		targets = append(targets, &target{Target: s})
	}
	return targets
}

// loadAll loads the targets side by side, since no estimate is made meanwhile.
func loadAll(targets []*target, load func(*target) error) error {
	var group errgroup.Group
	group.SetLimit(min(4, runtime.NumCPU()))
	for _, t := range targets {
		group.Go(func() error { return load(t) })
	}
	return group.Wait()
}

// load makes a new Estimator from the store. A model that cannot be used is
// left out, so that another is fitted.
func (t *target) load(plant sensor.Settings, db *store.Store, h estimator.History, labs []sensor.Lab, lastFrame, now time.Time) error {
	r := estimator.Recovery{LastFrame: lastFrame, Labs: labs}
	fits, err := db.Models.Fits(t.Name, 1)
	if err != nil {
		return err
	}
	// A fit dated by a clock that ran ahead must not put the next one off.
	if len(fits) > 0 && !fits[0].Time.After(now) {
		r.LastFit = &fits[0].FitRecord
	}
	restore := func() error {
		return guarded(func() error {
			e := estimator.New(plant, t.Name, h)
			err := e.Restore(r)
			if err == nil {
				t.estimator, t.pinned, t.fitted = e, r.Pinned, time.Time{}
			}
			if err == nil && r.LastFit != nil {
				t.fitted = r.LastFit.Time
			}
			return err
		})
	}
	t.problem, t.results = "", nil
	if r.Model, r.Pinned, err = db.Models.Serving(t.Name); err == nil && r.Model != nil && r.Model.Record.ID == t.broken {
		err = errPanic
	}
	if err == nil {
		err = restore()
	}
	if errors.Is(err, store.ErrUnreadableModel) || errors.Is(err, errPanic) {
		t.problem = fmt.Sprintf("the stored %s model does not serve, and another will be fitted: %v", t.Name, err)
		r.Model, r.Pinned, r.LastFit = nil, false, nil
		err = restore()
	}
	if err != nil {
		return err
	}
	t.latest = sensor.Estimate{}
	return h.Estimates(t.Name, lastFrame.Add(-plant.Step), lastFrame, func(e sensor.Estimate) { t.latest = e })
}

// isCurrent reports whether the store's models are still as the target knows them.
func (t *target) isCurrent(db *store.Store) (bool, error) {
	id, pinned, err := db.Models.ServingID(t.Name)
	fits, fitsErr := db.Models.Fits(t.Name, 1)
	m := t.estimator.Model()
	return m != nil && m.Record.ID == id && pinned == t.pinned && len(fits) > 0 && reflect.DeepEqual(fits[0].FitRecord, m.Record), errors.Join(err, fitsErr)
}

var errPanic = errors.New("the program has crashed on it")

// guarded turns a panic into an error.
func guarded(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	return run()
}
