package admin

import (
	"context"
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/store"
)

// Restore makes a backup the plant's store, even one that is missing or damaged. With force
// it takes another plant's. It returns where the store that it replaced is kept, if there was one.
func Restore(ctx context.Context, s Settings, backup string, force bool, origin string) (former string, err error) {
	return store.Restore(ctx, s.Store, s.Sensor, store.Restoring{
		Backup: backup, Exporting: s.InfluxDB != "", Force: force, By: store.Author{Time: time.Now(), Origin: origin},
	})
}

// ChangeUnits converts or relabels the history of the names whose unit has changed, and says what it did.
func ChangeUnits(ctx context.Context, s Settings, convert, relabel []string, origin string) (what string, err error) {
	db, err := store.OpenExisting(s.Store, sensor.Settings{})
	if err != nil {
		return "", err
	}
	defer db.Close()
	unlock, err := store.Lock(s.Store.Dir) // a daemon would go on in the old units
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if what, err = db.Units.Change(s.Sensor, convert, relabel, store.Author{Time: time.Now(), Origin: origin}); err != nil {
		return "", err
	}
	a, err := OpenExisting(s)
	if err != nil {
		return "", err
	}
	return what, errors.Join(a.backUpAfter(ctx, nil), a.Close())
}

// Serving says what a config does to a target's serving model.
type Serving struct {
	// Model is empty if there is none.
	Target, Model string
	Pinned        bool
	Fitness       estimator.Compatibility
	Why           string
}

// Check says what a config would do to the stored history and models, and does none of it.
func Check(s Settings) (coverage store.Coverage, serving []Serving, err error) {
	db, err := store.OpenExisting(s.Store, sensor.Settings{}) // without the names, so that nothing is renamed
	if err != nil {
		return coverage, nil, err
	}
	defer db.Close()
	if err := db.Units.Check(s.Sensor); err != nil {
		return coverage, nil, err
	}
	for _, t := range s.Sensor.Targets {
		m, pinned, err := db.Models.Serving(t.Name)
		if err != nil {
			return coverage, nil, err
		}
		one := Serving{Target: t.Name, Pinned: pinned}
		if m != nil {
			one.Model = m.Record.ID
			one.Fitness, one.Why = m.Serves(s.Sensor)
		}
		serving = append(serving, one)
	}
	coverage, err = db.Coverage(s.Sensor)
	return coverage, serving, err
}
