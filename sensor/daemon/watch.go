package daemon

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/store"
)

// loadTime allows for loading the largest models on a slow box. A load that a
// command asks for waits for any estimate that is due sooner.
const loadTime = 10 * time.Second

// loadTargets makes every estimator anew from the store and the journal.
func (e *engine) loadTargets() error {
	revision, err := e.db.Revision()
	if err != nil {
		return err
	}
	if _, err := e.readLabs(); err != nil {
		return err
	}
	return e.load(e.targets, revision)
}

// load makes some estimators anew, after which all reflect the revision.
func (e *engine) load(targets []*target, revision store.Revision) error {
	e.alarms.RestoreLabs(e.labs.All())
	until, now := store.Forever, store.Forever
	if !e.settings.DataClock {
		now = later(e.now(), e.aligner.Closed())
		until = later(now.Add(-e.plant.Lateness), e.aligner.Closed())
	}
	stored, err := e.journal.LastFrame(until)
	if err != nil {
		return err
	}
	if stored.After(e.last.Time) {
		if e.last, err = frameAt(e.plant, e.journal, stored); err != nil {
			return err
		}
	}
	if err := loadAll(targets, func(t *target) error { return t.load(e.plant, e.db, e.journal, e.labs.All(), e.last.Time, now) }); err != nil {
		return err
	}
	for _, t := range targets {
		if t.problem != "" {
			e.Log.Error(t.problem)
		}
	}
	e.seen.Generation, e.seen.Imports, e.seen.Models = revision.Generation, revision.Imports, revision.Models
	e.unpublished = true
	e.askForFits()
	return nil
}

// frameAt returns a stored frame, or one with only its Time.
func frameAt(plant sensor.Settings, h estimator.History, stamp time.Time) (sensor.Frame, error) {
	found := sensor.Frame{Time: stamp}
	err := h.Frames(stamp.Add(-plant.Step), stamp, func(f sensor.Frame) { found = f.Clone() })
	return found, err
}

// readLabs returns the stored revisions that the engine has not seen.
func (e *engine) readLabs() (news []sensor.Lab, err error) {
	labs, position, err := e.db.Labs.After(e.seen.Labs)
	if err != nil {
		return nil, err
	}
	e.seen.Labs = position
	for _, l := range labs {
		if _, ok := e.labs.Admit(l, store.Stated); ok {
			news = append(news, l)
		}
	}
	return news, nil
}

// watchStore follows what the commands and the page have changed.
func (e *engine) watchStore() {
	if time.Since(e.watched) < idleTurn/2 {
		return
	}
	e.watched = time.Now()
	e.fault(e.followStore())
}

func (e *engine) followStore() error {
	revision, err := e.db.Revision()
	switch {
	case err != nil || revision == e.seen:
		return err
	case revision.Generation != e.seen.Generation:
		return store.ErrReplaced
	case revision.Imports != e.seen.Imports && e.aligner.Closed().IsZero():
		e.end(errResume) // to carry on from the imported history's Aligner
		return nil
	}
	e.keeper.changed.Raise()
	e.exporter.wake()
	news, err := e.readLabs()
	for _, l := range news {
		e.learn(l)
	}
	// A fit that is not stored yet would be forgotten.
	if err != nil || revision.Imports == e.seen.Imports && revision.Models == e.seen.Models || e.journal.Pending().Fits > 0 {
		return err
	}
	if !e.settings.DataClock && e.time.doubt == "" && e.nextClose().Sub(e.now()) < min(loadTime, e.plant.Step/2) {
		return nil
	}
	e.Log.Info("the history or the models have been changed by a command")
	if revision.Imports != e.seen.Imports {
		return e.loadTargets()
	}
	var changed []*target
	for _, t := range e.targets {
		if current, err := t.isCurrent(e.db); err != nil {
			return err
		} else if !current {
			changed = append(changed, t)
		}
	}
	return e.load(changed, revision)
}
