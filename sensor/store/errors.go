package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// The faults that callers act on.
var (
	// ErrCorrupt is mended by Recover.
	ErrCorrupt = errors.New("the database is damaged")
	// ErrNewer means that a later version of the program wrote the file.
	ErrNewer = errors.New("it was written by a newer softsensor")
	// ErrOtherPlant refuses a restore.
	ErrOtherPlant = errors.New("it is a backup of another plant")
	// ErrOtherUnit is mended by Units.Change.
	ErrOtherUnit = errors.New("a unit has changed")
	// ErrReplaced means that a backup has been restored since the Journal was opened.
	ErrReplaced = errors.New("a backup has been restored")
)

// Error is a fault of the store, with what to do about it.
type Error struct {
	Action, Path string
	Cause        error
	Mend         string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("cannot %s %s: %v", e.Action, e.Path, e.Cause)
	if e.Mend != "" {
		text += "; " + e.Mend
	}
	return text
}

func (e *Error) Unwrap() error { return e.Cause }

// explain wraps the error that a method is about to return.
func (s *database) explain(err *error, action string) { *err = explained(*err, action, s.path) }

// codeOf returns SQLite's primary result code, or zero.
func codeOf(err error) int {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		return fault.Code() & 0xff
	}
	return 0
}

func explained(err error, action, path string) error {
	if err == nil || errors.As(err, new(*Error)) {
		return err
	}
	code := codeOf(err)
	// SQLite has no code of its own for a header whose schema format is garbage.
	if code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR && strings.Contains(err.Error(), "unsupported file format") {
		err = fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	e := &Error{Action: action, Path: path, Cause: err}
	if located, ok := err.(*fs.PathError); ok && located.Path == path { //nolint:errorlint // only to avoid naming the path twice
		e.Cause = located.Err
	}
	switch {
	case errors.Is(err, ErrCorrupt):
		e.Mend = "'softsensor run' sets a damaged store aside and recovers from the automatic backup"
	case errors.Is(err, ErrNewer):
		e.Mend = "nothing was changed: install that version again, or restore a backup made by this one"
	case errors.Is(err, ErrOtherPlant):
		e.Mend = "nothing was changed; to restore it all the same, add --force"
	case errors.Is(err, ErrOtherUnit):
		e.Mend = "stop the daemon and run 'softsensor units --convert NAMES', with --relabel for any whose numbers were in the new unit all along; or put the old unit back"
	case code == codes.SQLITE_FULL || errors.Is(err, syscall.ENOSPC):
		e.Mend = "the disk is full: free some space"
	case code == codes.SQLITE_IOERR:
		e.Mend = "the disk may be full or failing: check it"
	case code == codes.SQLITE_BUSY:
		e.Mend = "another command is writing to it: try again when it has finished"
	case code == codes.SQLITE_READONLY || code == codes.SQLITE_CANTOPEN || errors.Is(err, fs.ErrPermission):
		e.Mend = "run the command with sudo, or set state_dir to a folder that you may write to"
	}
	return e
}

// Check reads the whole database, and returns ErrCorrupt if it is damaged.
func (s *database) Check(ctx context.Context) (err error) {
	defer s.explain(&err, "check")
	var verdict string
	if err := s.readers.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %q", ErrCorrupt, verdict)
	}
	return nil
}
