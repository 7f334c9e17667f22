//go:build linux || darwin

package store

import "golang.org/x/sys/unix"

func owner(path string) (uid, gid int, ok bool) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return int(stat.Uid), int(stat.Gid), err == nil
}

func freeBytes(dir string) int64 {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return 0
	}
	return int64(stat.Bavail) * int64(stat.Bsize) //nolint:unconvert // the types differ by platform
}
