package store

import (
	"errors"
	"os"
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
	must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"))
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func fill(t *testing.T, dir string) {
	junk, err := os.CreateTemp(dir, "junk")
	must(t, err)
	defer junk.Close()
	if _, err := junk.Write(make([]byte, 4<<20)); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
}

func TestFullDiskShowsWhileCommitsReuseTheLog(t *testing.T) {
	s := Settings{Dir: smallDisk(t)}
	db := openIn(t, s, plantOf(time.Hour, "a"))
	_, err := db.writer.Exec(`PRAGMA wal_checkpoint(PASSIVE)`)
	must(t, err)
	equal(t, "full at first", db.Usage().DiskFull, false)
	fill(t, s.Dir)
	j := journalOf(t, db, false)
	for i := range 100 {
		j.SetWallClock(epoch.Add(time.Duration(i)))
		commit(t, j)
	}
	equal(t, "full", db.Usage().DiskFull, true)
}

func TestStoreOpensOnAFullDiskAgainAndAgain(t *testing.T) {
	s, plant := Settings{Dir: smallDisk(t)}, plantOf(time.Hour, "a")
	db := openIn(t, s, plant)
	importFrames(t, db, frame(0, 1))
	must(t, db.Backups.Refresh(t.Context()))
	for range 4 {
		must(t, db.Close())
		fill(t, s.Dir)
		db = openIn(t, s, plant)
		equal(t, "frames", len(framesOf(t, db.History())), 1)
		fill(t, s.Dir)
		if db.Backups.Refresh(t.Context()) == nil {
			t.Error("the backup has found room")
		}
	}
}
