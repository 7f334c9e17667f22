// Package admin is what an operator can do to a plant, whether or not its daemon
// runs. The commands and the page both call it, and add nothing.
package admin

import (
	"context"
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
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
	// Live, unless nil, may have an analyte's results at hand, which spares holding every lab twice.
	Live func(analyte string) (results []sensor.Result, ok bool)
	// Absent is store.ErrNoStore, with its advice, if OpenToRead found no store.
	Absent error

	// Edits changes the labs and the history, and Fits the models.
	Edits Edits
	Fits  Fits
	Past  Past

	known knownLabs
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

// OpenToTry is Open for a dry run, which leaves no store where there was none.
func OpenToTry(s Settings) (*Admin, error) {
	a, err := OpenToRead(s)
	if err != nil || a.Absent != nil {
		return a, err
	}
	if err := a.Close(); err != nil {
		return nil, err
	}
	return Open(s)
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
	a := &Admin{Store: db, settings: s, Clock: func() time.Time { return time.Now().Round(0) }}
	a.Edits, a.Fits, a.Past = Edits{a}, Fits{a}, Past{a}
	return a
}

func (a *Admin) author(origin string) store.Author {
	return store.Author{Time: a.Clock(), Origin: origin}
}

// now is the time on the plant's clock, as far as the store shows it.
func (a *Admin) now() (time.Time, error) {
	if a.settings.DataClock {
		if last, err := a.Frames.Last(store.Forever); err != nil || !last.IsZero() {
			return last, err
		}
	}
	return a.Clock(), nil
}

// backUpAfter follows a change that succeeded. The change stands even if the
// backup fails, and the daemon, which tries again, reports that.
func (a *Admin) backUpAfter(ctx context.Context, err error) error {
	if err == nil {
		_ = a.Backups.Refresh(ctx)
	}
	return err
}
