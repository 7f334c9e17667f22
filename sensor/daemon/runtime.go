package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
)

// TuneRuntime suits Go's runtime to a process that is a daemon, except where
// the environment has set it, and returns a function that undoes that.
func TuneRuntime() (undo func()) {
	// The heap is mostly matrices, which hold no pointers: collecting early is cheap, and lowers the peak.
	percent := debug.SetGCPercent(12)
	if os.Getenv("GOGC") != "" {
		debug.SetGCPercent(percent)
	}
	// With threads to spare, an estimate does not queue for 10 ms at each hop behind a fit's workers.
	threads := runtime.GOMAXPROCS(0)
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(threads + 2)
	}
	return func() {
		debug.SetGCPercent(percent)
		runtime.GOMAXPROCS(threads)
	}
}
