package daemon

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"sort"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/memory"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// loadTime allows for loading the largest models on a slow box. A load that a
// command asks for waits for any estimate that is due sooner.
const loadTime = 10 * time.Second

// rejoinPause is the least time between the loads that late readings bring, when they fill in the frames of labs.
const rejoinPause = 5 * time.Second

// loader keeps the plant as the store and the journal leave it, and follows what the commands and the page change.
type loader struct {
	*shared
	framer *framer
	labs   *lab.Ledger
	// seen is the store's revision that the targets reflect, last compared at looked.
	seen   store.Revision
	looked time.Time
	// framesSeen is the revision of the frames that the labs are joined to, last brought up to date at rejoined.
	framesSeen int64
	rejoined   time.Time
	// The engine hears of any change to the store, of each new lab, and of each load.
	changed, loaded func()
	learn           func(*sensor.Lab)
}

// loadAll makes every target anew.
func (l *loader) loadAll() error {
	revision, err := l.db.Revision()
	if err != nil {
		return err
	}
	changes, err := l.db.Frames.Changes(l.framesSeen)
	if err != nil {
		return err
	}
	memory.Loosen()
	defer memory.Tighten()
	news, err := l.readLabs()
	if err != nil {
		return err
	}
	labs := append(l.labs.All(), news...)
	// At a start, the ledger has as many books to make as the targets have.
	var entered sync.WaitGroup
	entered.Go(func() {
		l.labs.Enter(news)
		for _, t := range l.settings.Sensor.Targets {
			l.labs.Book(t.Name).ByTime() // or the first status would wait for it
		}
	})
	defer entered.Wait()
	if err = l.load(l.plant.Targets, labs, revision); err == nil {
		l.framesSeen = max(l.framesSeen, changes.Revision())
	}
	return err
}

// load makes some targets anew, after which all reflect the revision.
func (l *loader) load(targets []*plant.Target, labs []*sensor.Lab, revision store.Revision) error {
	frames, fits := l.time.horizon(l.framer.aligner.Closed())
	last, err := l.journal.History().LastFrame(frames)
	if err != nil {
		return err
	}
	defer memory.Tighten()
	saved := func(target string) (plant.Saved, error) {
		memory.Loosen()
		return l.journal.History().Saved(target, fits)
	}
	if err := l.plant.Restore(targets, last, labs, saved); err != nil {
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

// readLabs returns the stored revisions that have not been seen, for the ledger to enter.
func (l *loader) readLabs() (news []*sensor.Lab, err error) {
	labs, position, err := l.db.Labs.After(l.seen.Labs)
	if err != nil {
		return nil, err
	}
	l.seen.Labs = position
	return l.labs.News(labs), nil
}

// followLabs learns the revisions that others have stored.
func (l *loader) followLabs() error {
	seen := l.seen.Labs
	news, err := l.readLabs()
	if l.labs.Enter(news); l.seen.Labs != seen {
		l.changed()
	}
	for _, revised := range news {
		l.learn(revised)
	}
	return err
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
	repairs, framesErr := l.db.Frames.Changes(l.framesSeen)
	imported := revision.Imports != l.seen.Imports
	switch err = cmp.Or(err, framesErr); {
	case err != nil || revision == l.seen && len(repairs) == 0:
		return err
	case revision.Generation != l.seen.Generation:
		return store.ErrReplaced
	case imported && l.framer.aligner.Closed().IsZero():
		return errResume // to carry on from the imported history's Aligner
	case revision != l.seen:
		l.changed()
	}
	err = l.followLabs()
	commanded := imported || revision.Models != l.seen.Models
	if err != nil || !commanded && (len(repairs) == 0 || time.Since(l.rejoined) < rejoinPause) || !l.mayLoad() {
		return err
	}
	if commanded {
		l.Log.Info("the history or the models have been changed by a command")
	}
	if imported {
		return l.loadAll()
	}
	var changed []*plant.Target
	for _, t := range l.plant.Targets {
		book, _ := t.Estimator.Labs()
		current := !sampledIn(book.ByTime(), repairs, l.settings.Sensor.Step)
		if current && commanded {
			if current, err = l.isCurrent(t); err != nil {
				return err
			}
		}
		if !current {
			changed = append(changed, t)
		}
	}
	if len(changed) > 0 || commanded {
		defer func() { l.rejoined = time.Now() }()
		if err := l.load(changed, l.labs.All(), revision); err != nil {
			return err
		}
	}
	l.framesSeen = max(l.framesSeen, repairs.Revision())
	return nil
}

// mayLoad is false while a load would forget a fit that is not stored yet, or hold up an estimate.
func (l *loader) mayLoad() bool {
	next := l.time.nextClose()
	return l.journal.Pending().Fits == 0 && (next.IsZero() || next.Sub(l.time.now()) >= min(loadTime, l.settings.Sensor.Step/2))
}

// sampledIn reports whether any result's sample covers a frame that has changed.
func sampledIn(results []*lab.Entry, changes sensor.FrameChanges, step time.Duration) bool {
	return slices.ContainsFunc(changes, func(c sensor.FrameChange) bool {
		first := sort.Search(len(results), func(i int) bool { return results[i].SampledAt.After(c.From.Add(-step)) })
		return slices.ContainsFunc(results[first:], func(r *lab.Entry) bool { return !cmp.Or(r.SampledFrom, r.SampledAt).After(c.To) })
	})
}

// isCurrent reports whether the store's models are still as the target knows them.
func (l *loader) isCurrent(t *plant.Target) (bool, error) {
	id, pinned, err := l.db.Models.ServingID(t.Name)
	fits, fitsErr := l.db.Models.Fits(t.Name, 1)
	m := t.Estimator.Model()
	return m != nil && m.Record.ID == id && pinned == t.Pinned && len(fits) > 0 && reflect.DeepEqual(fits[0].FitRecord, m.Record), errors.Join(err, fitsErr)
}
