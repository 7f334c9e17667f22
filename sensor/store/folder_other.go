//go:build !linux && !darwin

package store

func owner(string) (uid, gid int, ok bool) { return 0, 0, false }

func freeBytes(string) int64 { return 0 }
