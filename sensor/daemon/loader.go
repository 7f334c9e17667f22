package daemon

import (
	"errors"
	"reflect"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// loadTime allows for loading the largest models on a slow box. A load that a
// command asks for waits for any estimate that is due sooner.
const loadTime = 10 * time.Second

// loader keeps the plant as the store and the journal leave it, and follows what the commands and the page change.
type loader struct {
	*shared
	framer *framer
	labs   *lab.Ledger
	// seen is the store's revision that the targets reflect, last compared at looked.
	seen   store.Revision
	looked time.Time
	// The engine hears of any change to the store, of each new lab, and of each load.
	changed, loaded func()
	learn           func(sensor.Lab)
}

// loadAll makes every target anew.
func (l *loader) loadAll() error {
	revision, err := l.db.Revision()
	if err != nil {
		return err
	}
	if _, err := l.readLabs(); err != nil {
		return err
	}
	return l.load(l.plant.Targets, revision)
}

// load makes some targets anew, after which all reflect the revision.
func (l *loader) load(targets []*plant.Target, revision store.Revision) error {
	frames, fits := l.time.horizon(l.framer.aligner.Closed())
	last, err := l.journal.LastFrame(frames)
	if err != nil {
		return err
	}
	if err := l.plant.Restore(targets, last, l.labs.All(), func(target string) (plant.Saved, error) { return l.db.Models.Saved(target, fits) }); err != nil {
		return err
	}
	for _, t := range targets {
		if t.Problem != "" {
			l.Log.Error(t.Problem)
		}
	}
	revision.Labs = l.seen.Labs
	l.seen = revision
	l.loaded()
	return nil
}

// readLabs returns the stored revisions that have not been seen.
func (l *loader) readLabs() (news []sensor.Lab, err error) {
	labs, position, err := l.db.Labs.After(l.seen.Labs)
	if err != nil {
		return nil, err
	}
	l.seen.Labs = position
	return l.labs.Add(labs...), nil
}

// watch is follow, unless that has just been done.
func (l *loader) watch() error {
	if time.Since(l.looked) < idleTurn/2 {
		return nil
	}
	return l.follow()
}

func (l *loader) follow() error {
	l.looked = time.Now()
	revision, err := l.db.Revision()
	imported := revision.Imports != l.seen.Imports
	switch {
	case err != nil || revision == l.seen:
		return err
	case revision.Generation != l.seen.Generation:
		return store.ErrReplaced
	case imported && l.framer.aligner.Closed().IsZero():
		return errResume // to carry on from the imported history's Aligner
	}
	l.changed()
	news, err := l.readLabs()
	for _, revised := range news {
		l.learn(revised)
	}
	// A fit that is not stored yet would be forgotten.
	if err != nil || !imported && revision.Models == l.seen.Models || l.journal.Pending().Fits > 0 {
		return err
	}
	if next := l.time.nextClose(); !next.IsZero() && next.Sub(l.time.now()) < min(loadTime, l.settings.Sensor.Step/2) {
		return nil
	}
	l.Log.Info("the history or the models have been changed by a command")
	if imported {
		return l.loadAll()
	}
	var changed []*plant.Target
	for _, t := range l.plant.Targets {
		if current, err := l.isCurrent(t); err != nil {
			return err
		} else if !current {
			changed = append(changed, t)
		}
	}
	return l.load(changed, revision)
}

// isCurrent reports whether the store's models are still as the target knows them.
func (l *loader) isCurrent(t *plant.Target) (bool, error) {
	id, pinned, err := l.db.Models.ServingID(t.Name)
	fits, fitsErr := l.db.Models.Fits(t.Name, 1)
	m := t.Estimator.Model()
	return m != nil && m.Record.ID == id && pinned == t.Pinned && len(fits) > 0 && reflect.DeepEqual(fits[0].FitRecord, m.Record), errors.Join(err, fitsErr)
}
