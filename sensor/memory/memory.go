// Package memory is the one place where Go's runtime is tuned. The heap is mostly
// arrays of numbers, which hold no pointers: collecting early is cheap, and lowers the peak.
// A GOGC or GOMAXPROCS in the environment is left alone.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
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

// collector says which work the runtime is tuned for, if any, and the percentage in force.
var collector struct {
	sync.Mutex
	work, percent Work
}

// Tune suits the runtime to the work, and returns a function that undoes that.
func Tune(w Work) (undo func()) {
	runtime.MemProfileRate = 0 // the demo's broker links the profiler in, whose tables nobody reads
	threads, restore := runtime.GOMAXPROCS(0), func() {}
	if os.Getenv("GOGC") == "" {
		work, percent := collectFor(w, w)
		restore = func() { collectFor(work, percent) }
	}
	// With threads to spare, an estimate does not queue for 10 ms at each hop behind a fit's workers.
	if w == Daemon && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(threads + 2)
	}
	return func() {
		restore()
		runtime.GOMAXPROCS(threads)
	}
}

// collectFor returns what was in force before.
func collectFor(work, percent Work) (formerWork, formerPercent Work) {
	collector.Lock()
	defer collector.Unlock()
	formerWork, collector.work, collector.percent = collector.work, work, percent
	return formerWork, Work(debug.SetGCPercent(int(percent)))
}

// Release hands freed pages back before a peak. Left to itself the runtime does that too slowly.
func Release() {
	debug.FreeOSMemory()
	releaseBinary()
	Tighten()
}

// Tighten undoes Loosen. It lets a daemon's heap grow by little more than headroom between collections, however large it has become.
func Tighten() {
	pace(func(work Work, live uint64) Work {
		if work != Daemon {
			return work
		}
		return min(max(Work(100*headroom/live), leastPercent), Daemon)
	})
}

// Loosen keeps a small heap from being collected every few milliseconds, while a daemon loads or a backtest runs.
// It must be called again as the heap grows.
func Loosen() {
	pace(func(work Work, live uint64) Work { return max(Work(min(100*wideHeadroom/live, widestPercent)), work) })
}

func pace(percentFor func(work Work, live uint64) Work) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	collector.Lock()
	defer collector.Unlock()
	if percent := percentFor(collector.work, max(live[0].Value.Uint64(), 1)); collector.work != 0 && percent != collector.percent {
		debug.SetGCPercent(int(percent)) // it stops the world
		collector.percent = percent
	}
}
