package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The files in the state folder.
const (
	databaseFile    = "softsensor.db"
	backupFile      = "automatic-backup.db"
	replacedFile    = "before-restore.db"
	damagedFile     = "damaged.db"
	stagedFile      = "staged.db"
	reserveFile     = "reserve"
	unsavedFile     = "unsaved"
	lockFile        = "daemon.lock"
	restoreLockFile = "restore.lock"
)

const systemDir = "/var/lib/softsensor"

// DefaultDir is the state folder of a config that names none: the service's
// folder for the service and for root, and one under the home folder for anyone else.
func DefaultDir(plant string) string {
	if dir, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	uid, _, exists := owner(systemDir)
	if err != nil || os.Geteuid() == 0 || exists && uid == os.Geteuid() {
		return systemDir
	}
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(base, "softsensor", plant)
}

func makeDir(dir string) error {
	return explained(os.MkdirAll(dir, 0o750), "create the state folder", dir)
}

// createOwned makes sure that a file exists. SQLite gives a database's log the
// database's owner, so this is all that a command under sudo has to see to.
func createOwned(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o640)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if uid, gid, ok := owner(filepath.Dir(path)); ok && uid != 0 && os.Geteuid() == 0 {
		err = file.Chown(uid, gid)
	}
	return errors.Join(err, file.Close())
}

// ErrLocked means that a daemon is using the state folder.
var ErrLocked = errors.New("another softsensor is already running")

// Lock claims the state folder for one daemon. The claim ends with the process.
func Lock(dir string) (unlock func() error, err error) {
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	return lock(dir, lockFile, fmt.Errorf("%w with the state folder %s: stop it first, or give this plant its own state_dir", ErrLocked, dir))
}

func lock(dir, name string, taken error) (unlock func() error, err error) {
	path := filepath.Join(dir, name)
	if err := createOwned(path); err != nil {
		return nil, explained(err, "create", path)
	}
	file := flock.New(path)
	if ok, err := file.TryLock(); err != nil {
		return nil, explained(err, "lock", path)
	} else if !ok {
		return nil, taken
	}
	return file.Unlock, nil
}

// Not even a read is possible without the index of the log, which SQLite deletes
// on closing. The reserve holds that room, so that the store opens on a full disk.
const reserveBytes = 64 << 10

func keepReserve(dir string) {
	if path := filepath.Join(dir, reserveFile); sizeOf(path) < reserveBytes && createOwned(path) == nil {
		room := make([]byte, reserveBytes)
		_, _ = rand.Read(room)          // a file system that compresses would keep no room for zeros
		_ = os.WriteFile(path, room, 0) // as much as fits
	}
}

// companions are the suffixes of the files that make up one database.
var companions = []string{"-wal", "-shm", ""}

func sizeOf(database string) (bytes int64) {
	for _, suffix := range companions {
		if info, err := os.Stat(database + suffix); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func removeDatabase(path string) error {
	for _, suffix := range companions {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// temporary returns a name that no other process uses, and clears away those that killed ones left a day ago.
func temporary(path string) string {
	dir, prefix := filepath.Dir(path), filepath.Base(path)+"-"
	entries, _ := os.ReadDir(dir) // writing there will report the fault
	for _, entry := range entries {
		if rest, ours := strings.CutPrefix(entry.Name(), prefix); ours && len(rest) >= len(rand.Text()) {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
	return filepath.Join(dir, prefix+rand.Text())
}

// moveDatabase replaces one closed database with another, durably.
func moveDatabase(from, to string) error {
	if err := removeDatabase(to); err != nil {
		return err
	}
	for _, suffix := range companions {
		if err := os.Rename(from+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncPath(filepath.Dir(to))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
