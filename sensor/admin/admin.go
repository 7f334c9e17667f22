// Package admin is what an operator can do to a plant, whether or not its daemon
// runs. The commands and the page both call it, and add nothing.
package admin

import (
	"context"
	"errors"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/align"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
)

// Settings is the part of a plant's set-up that an Admin needs.
type Settings struct {
	Plant  string
	Sensor sensor.Settings
	// DataClock makes time follow the readings.
	DataClock bool
	Store     store.Settings
	Alarms    alarm.Settings
	// Table says how to read uploaded lab files.
	Table table.Settings
	// Broker and InfluxDB are addresses to show, without secrets. InfluxDB is empty when there is none.
	Broker, InfluxDB string
}

// Admin changes and reads a plant through its store, which a running daemon
// watches. It is safe for concurrent use.
type Admin struct {
	*store.Store
	settings Settings
	// Clock is the wall clock.
	Clock func() time.Time
	// Absent is store.ErrNoStore, with its advice, if OpenToRead found no store.
	Absent error

	// known holds each target's results as of a revision. Screening years of labs takes a while.
	known struct {
		sync.Mutex
		revision store.Revision
		results  map[string][]sensor.Result
	}
}

// Open prepares to change a plant, and creates its store if need be.
func Open(s Settings) (*Admin, error) { return openWith(store.Open, s) }

// OpenExisting is Open for a plant that must have a store: else it returns store.ErrNoStore.
func OpenExisting(s Settings) (*Admin, error) { return openWith(store.OpenExisting, s) }

// OpenToRead is OpenExisting, but shows a plant that has no store as an empty one.
func OpenToRead(s Settings) (*Admin, error) {
	a, err := OpenExisting(s)
	if absent := err; errors.Is(absent, store.ErrNoStore) {
		if a, err = openWith(store.Empty, s); err == nil {
			a.Absent = absent
		}
	}
	return a, err
}

func openWith(open func(store.Settings, sensor.Settings) (*store.Store, error), s Settings) (*Admin, error) {
	db, err := open(s.Store, s.Sensor)
	if err != nil {
		return nil, err
	}
	return New(db, s), nil
}

// New works on a store that is open already.
func New(db *store.Store, s Settings) *Admin {
	return &Admin{Store: db, settings: s, Clock: func() time.Time { return time.Now().Round(0) }}
}

func (a *Admin) author(origin string) store.Author {
	return store.Author{Time: a.Clock(), Origin: origin}
}

// ImportHistory merges a file's readings and labs into the store, all of them
// or none. Series has one entry for each input, or is nil. The source names
// the files in the audit trail.
func (a *Admin) ImportHistory(ctx context.Context, series []sensor.Series, labs []sensor.Lab, source, origin string) (store.Imported, error) {
	h := store.History{Source: source, Labs: a.dateFiled(labs)}
	if series != nil {
		h.Frames = func(visit func(sensor.Frame)) *align.Aligner {
			return align.History(a.settings.Sensor, series, visit)
		}
	}
	done, err := a.Import(ctx, h, a.author(origin))
	return done, a.backUpAfter(ctx, err)
}

// dateFiled tells the labs whose file gave no report time. Such a result is
// known from now on, even if the usual lab delay has not passed.
func (a *Admin) dateFiled(labs []sensor.Lab) []store.DatedLab {
	now, plant := a.Clock(), a.settings.Sensor
	dated := make([]store.DatedLab, len(labs))
	for i, l := range labs {
		dated[i].Lab = l
		if t := plant.TargetIndex(l.Target); t >= 0 && l.ReportedAt.Sub(l.SampledAt) == plant.Targets[t].LabDelay {
			dated[i].Dating = store.Assumed
			if !a.settings.DataClock && l.SampledAt.Before(now) {
				dated[i].ReportedAt = sensor.Earlier(l.ReportedAt, now)
			}
		}
	}
	return dated
}

// backUpAfter follows a change that succeeded. The change stands even if the
// backup fails, and the daemon, which tries again, reports that.
func (a *Admin) backUpAfter(ctx context.Context, err error) error {
	if err == nil {
		_ = a.Backups.Refresh(ctx)
	}
	return err
}
