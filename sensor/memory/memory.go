// Package memory is the one place where Go's runtime is tuned. The heap is mostly
// arrays of numbers, which hold no pointers: collecting early is cheap, and lowers the peak.
// A GOGC or GOMAXPROCS in the environment is left alone.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Work is a kind of process, and the growth of the heap in percent at which it collects.
type Work int

// A fit is over in moments, an import's history fills the heap, and a daemon shares its box for years.
const (
	Fit     Work = 70
	Command Work = 30
	Import  Work = 20
	Daemon  Work = 8
)

// The headrooms are in bytes. Below leastPercent, collecting would take more time than the work.
const headroom, loadingHeadroom, leastPercent = 6 << 20, 16 << 20, 5

// steady is set while the runtime is tuned for a daemon.
var steady atomic.Bool

// Tune suits the runtime to the work, and returns a function that undoes that.
func Tune(w Work) (undo func()) {
	runtime.MemProfileRate = 0 // the demo's broker links the profiler in, whose tables nobody reads
	percent, threads := debug.SetGCPercent(int(w)), runtime.GOMAXPROCS(0)
	if os.Getenv("GOGC") != "" {
		debug.SetGCPercent(percent)
	} else {
		steady.Store(w == Daemon)
	}
	// With threads to spare, an estimate does not queue for 10 ms at each hop behind a fit's workers.
	if w == Daemon && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(threads + 2)
	}
	return func() {
		steady.Store(false)
		debug.SetGCPercent(percent)
		runtime.GOMAXPROCS(threads)
	}
}

// Release hands freed pages back before a peak. Left to itself the runtime does that too slowly.
func Release() {
	debug.FreeOSMemory()
	releaseBinary()
	Tighten()
}

// Tighten lets a daemon's heap grow by little more than headroom between collections, however large it has become.
func Tighten() { pace(headroom, Daemon) }

// Loosen gives a daemon more room until the next Tighten. What it loads is nearly all kept, so collecting early would only double the time.
func Loosen() { pace(loadingHeadroom, Fit) }

func pace(room uint64, most Work) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); steady.Load() && live[0].Value.Uint64() > 0 {
		debug.SetGCPercent(min(max(int(100*room/live[0].Value.Uint64()), leastPercent), int(most)))
	}
}
