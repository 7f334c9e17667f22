package store

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// smallDisk returns a folder on a file system of its own, which only the test's goroutine sees.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	runtime.LockOSThread() // for good, so that the thread and its mounts end with the test
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		t.Skip("needs the right to mount:", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		t.Skip("needs the right to mount:", err)
	}
	must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"))
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func TestStoreOpensOnAFullDiskAgainAndAgain(t *testing.T) {
	s, plant := Settings{Dir: smallDisk(t)}, plantOf(time.Hour, "a")
	junk, err := os.Create(filepath.Join(s.Dir, "junk"))
	must(t, err)
	defer junk.Close()
	fill := func() {
		if _, err := junk.Write(make([]byte, 2<<20)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk is not full: %v", err)
		}
	}
	db := openIn(t, s, plant)
	importFrames(t, db, frame(0, 1))
	must(t, db.RefreshBackup(t.Context()))
	for range 4 {
		must(t, db.Close())
		fill()
		db = openIn(t, s, plant)
		equal(t, "frames", len(framesOf(t, db)), 1)
		fill()
		if db.RefreshBackup(t.Context()) == nil {
			t.Error("the backup has found room")
		}
	}
}
