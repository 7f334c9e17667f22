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

// The headrooms are in bytes.
const headroom, wideHeadroom = 6 << 20, 20 << 20

// Below leastPercent, collecting would take more time than the work.
const leastPercent, widestPercent = 5, 100

// tuned is the work that the runtime is tuned for, or zero, and paced the percentage in force.
var tuned, paced atomic.Int64

// Tune suits the runtime to the work, and returns a function that undoes that.
func Tune(w Work) (undo func()) {
	runtime.MemProfileRate = 0 // the demo's broker links the profiler in, whose tables nobody reads
	percent, threads, before := debug.SetGCPercent(int(w)), runtime.GOMAXPROCS(0), tuned.Load()
	if os.Getenv("GOGC") != "" {
		debug.SetGCPercent(percent)
	} else {
		tuned.Store(int64(w))
		paced.Store(int64(w))
	}
	// With threads to spare, an estimate does not queue for 10 ms at each hop behind a fit's workers.
	if w == Daemon && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(threads + 2)
	}
	return func() {
		tuned.Store(before)
		paced.Store(int64(percent))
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
func Tighten() {
	if Work(tuned.Load()) == Daemon {
		pace(headroom, leastPercent, int64(Daemon))
	}
}

// Loosen keeps a small heap from being collected every few milliseconds, while a daemon loads or a backtest runs.
// It must be called again as the heap grows.
func Loosen() {
	if work := tuned.Load(); work != 0 {
		pace(wideHeadroom, work, widestPercent)
	}
}

func pace(room uint64, least, most int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := min(max(int64(100*room/max(live[0].Value.Uint64(), 1)), least), most)
	if paced.Swap(percent) != percent { // setting it stops the world
		debug.SetGCPercent(int(percent))
	}
}
