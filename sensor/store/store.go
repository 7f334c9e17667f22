// Package store keeps a plant's history in SQLite: frames, labs, models and
// estimates, and what the daemon needs to resume. Several processes may have
// it open at once, which is how the commands talk to a running daemon.
package store

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

	"softsensor/sensor"
	"softsensor/sensor/estimator"
)

// The bounds of Settings.MaxBytes.
const (
	DefaultMaxBytes = 4 << 30
	MinMaxBytes     = 16 << 20
)

// Settings says where the store lies and how large it may grow.
type Settings struct {
	// Plant is the plant's name, by which a backup of another is known.
	Plant string
	// Dir is the state folder.
	Dir string
	// MaxBytes caps the database with its log and its automatic backup; zero means DefaultMaxBytes.
	MaxBytes int64
}

// ErrNoStore means that nothing has been stored in the state folder yet.
var ErrNoStore = errors.New("nothing is stored yet")

// Store is one plant's database, reached through its parts. It is safe for concurrent use.
type Store struct {
	*database
	Frames    Frames
	Readings  Readings
	Estimates Estimates
	Forecasts Ahead[sensor.Forecast]
	Outlooks  Ahead[sensor.Outlook]
	Replayed  Replayed
	Labs      Labs
	Models    Models
	Outbox    Outbox
	Backups   Backups
	Changes   Changes
	State     State
	Units     Units
}

func partsOf(d *database) *Store {
	return &Store{d, Frames{d}, Readings{d}, Estimates{d}, forecastsOf(d), outlooksOf(d), Replayed{d}, Labs{d}, Models{d}, Outbox{d}, Backups{d}, Changes{d}, State{d}, Units{d}}
}

// History returns the stored past, as an estimator reads it. It begins with the replayed estimates.
func (s *Store) History() estimator.History { return history{s, true} }

// Published is History without the replayed estimates.
func (s *Store) Published() estimator.History { return history{s, false} }

// Usage is the room that the store takes and has, in bytes.
type Usage struct {
	Used, Cap, Free int64
	// DiskFull is set before commits fail, which may reuse the log's room for a long while.
	DiskFull bool
}

// Usage measures the files that the cap covers.
func (s *Store) Usage() Usage {
	free := freeBytes(s.settings.Dir)
	_, _, known := owner(s.settings.Dir)
	return Usage{
		Used: sizeOf(s.path) + sizeOf(filepath.Join(s.settings.Dir, backupFile)), Cap: s.settings.MaxBytes,
		Free: free, DiskFull: known && free < 1<<20,
	}
}

// Revision is cheap enough to ask several times a second.
func (s *Store) Revision() (r Revision, err error) {
	defer s.explain(&err, "read")
	return revisionOf(s.readers)
}

type history struct {
	store    *Store
	replayed bool
}

func (h history) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	return h.store.Frames.Visit(after, until, visit)
}

func (h history) Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error {
	if h.replayed {
		if err := h.store.Replayed.Visit(target, after, until, visit); err != nil {
			return err
		}
	}
	return h.store.Estimates.Visit(target, after, until, visit)
}

func (h history) Model(id string) (*estimator.Model, error) { return h.store.Models.Load(id) }

// database is the file and its connections, which the parts share.
type database struct {
	settings Settings
	plant    sensor.Settings
	path     string
	// Readers never wait for the one writer.
	readers *prepared
	writer  *sql.DB
	columns columns
	derived derived
}

// Open opens the store, and creates it if need be.
func Open(s Settings, plant sensor.Settings) (*Store, error) {
	if err := makeDir(s.Dir); err != nil {
		return nil, err
	}
	return open(filepath.Join(s.Dir, databaseFile), s, plant, true)
}

// OpenExisting opens the store for reading. It creates nothing, and returns
// ErrNoStore if there is none.
func OpenExisting(s Settings, plant sensor.Settings) (*Store, error) {
	path := filepath.Join(s.Dir, databaseFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !hasBackup(s.Dir) {
		return nil, fmt.Errorf("%w in %s: start 'softsensor run' or load history with 'softsensor import'", ErrNoStore, s.Dir)
	}
	return open(path, s, plant, false)
}

// Empty returns a store with nothing in it, which is held in memory.
func Empty(s Settings, plant sensor.Settings) (*Store, error) {
	name := "/" + rand.Text()
	empty := partsOf(&database{settings: s.withDefaults(), plant: plant, readers: &prepared{DB: connect(name, "vfs=memdb")}, writer: connect(name, "vfs=memdb")})
	if err := errors.Join(empty.migrate(), names{empty.database}.settle(true)); err != nil {
		return nil, errors.Join(err, empty.Close())
	}
	return empty, nil
}

func (s Settings) withDefaults() Settings {
	s.MaxBytes = cmp.Or(s.MaxBytes, DefaultMaxBytes)
	return s
}

func open(path string, settings Settings, plant sensor.Settings, register bool) (_ *Store, err error) {
	settings = settings.withDefaults()
	s := partsOf(&database{settings: settings, plant: plant, path: path})
	defer s.explain(&err, "open")
	version, err := formatOf(path)
	if err != nil && s.isMain() && freeBytes(settings.Dir) < reserveBytes && os.Remove(filepath.Join(settings.Dir, reserveFile)) == nil {
		version, err = formatOf(path)
	}
	if err != nil {
		return nil, err
	}
	if version == 0 {
		if s.isMain() && hasBackup(settings.Dir) {
			return nil, fmt.Errorf("%w: it is missing or empty", ErrCorrupt)
		}
		if err := createOwned(path); err != nil {
			return nil, err
		}
	}
	logBytes := min(4<<20, settings.MaxBytes/32)
	s.readers = &prepared{DB: connect(path, "_pragma=query_only(1)")}
	s.readers.SetMaxIdleConns(4)
	s.writer = connect(path, fmt.Sprintf("_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=wal_autocheckpoint(%d)&_pragma=journal_size_limit(%d)", logBytes/pageBytes, 2*logBytes))
	s.writer.SetMaxOpenConns(1)
	if version < format {
		err = s.migrate()
	}
	if err == nil && s.isMain() && behindBackup(settings.Dir, s.readers) {
		err = fmt.Errorf("%w: it has lost labs that the automatic backup has", ErrCorrupt)
	}
	if err == nil {
		err = names{s.database}.settle(register)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// lockWait is how long a write waits for another process's, such as a large import.
const lockWait = time.Minute

func address(path, options string) string {
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options}).String()
}

// smallCache will do for each connection, since the system caches the file.
const smallCache = "cache_size(-256)"

func connect(path, options string) *sql.DB {
	options = fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=temp_store(MEMORY)&_pragma=%s&%s", lockWait.Milliseconds(), smallCache, options)
	db, _ := sql.Open("sqlite", address(path, options)) // fails only for an unknown driver
	return db
}

// Close releases the database.
func (s *Store) Close() error {
	if s.isMain() {
		defer keepReserve(s.settings.Dir)
	}
	return errors.Join(s.readers.Close(), s.writer.Close())
}

// isMain tells the store from the copies beside it.
func (s *database) isMain() bool { return filepath.Base(s.path) == databaseFile }
