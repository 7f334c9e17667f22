package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Backups makes copies of the store.
type Backups struct{ *database }

// Write writes the whole store, as of one moment, to one file. It replaces an
// earlier backup of that name, and no other kind of file.
func (s Backups) Write(ctx context.Context, path string) (err error) {
	defer func() { err = explained(err, "write the backup", path) }()
	if existing, err := os.Stat(path); err == nil {
		if _, unknown := formatOf(path); unknown != nil || !existing.Mode().IsRegular() || s.inUse(path, existing) {
			return errors.New("it exists and is not an earlier backup: give the name of a new file")
		}
	}
	partial := temporary(path + ".partial")
	defer func() { err = errors.Join(err, removeDatabase(partial)) }()
	if err := snapshot(ctx, s.path, partial); err != nil {
		return err
	}
	// One rename, so that the name always holds a whole backup, whoever else is writing it.
	if err := os.Rename(partial, path); err != nil {
		return err
	}
	return syncPath(filepath.Dir(path))
}

// inUse reports whether a file is one of this store's, or a database that some process has open.
func (s Backups) inUse(path string, file fs.FileInfo) bool {
	for _, name := range []string{databaseFile, backupFile, replacedFile} {
		if own, err := os.Stat(filepath.Join(s.settings.Dir, name)); err == nil && os.SameFile(file, own) {
			return true
		}
	}
	log, err := os.Stat(path + "-wal")
	return err == nil && log.Size() > 0
}

// snapshot copies a database, which may be in use.
func snapshot(ctx context.Context, from, to string) error {
	if err := createOwned(to); err != nil {
		return err
	}
	source := connect(from, "mode=ro")
	_, err := source.ExecContext(ctx, `VACUUM INTO ?`, address(to, ""))
	if err = errors.Join(err, source.Close()); err != nil {
		return err
	}
	return syncPath(to)
}
