package store

import (
	"os"
	"runtime"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// live plays a daemon for some days, with a commit every five days and a lab whenever labDay says so.
func live(t testing.TB, j *Journal, from, days int, labDay func(int) bool, each func(day int)) {
	plant := j.store.plant
	for d := from; d < from+days; d++ {
		for at := time.Duration(d)*day + plant.Step; at <= time.Duration(d+1)*day; at += plant.Step {
			j.AddFrame(frame(at, make([]float64, len(plant.Inputs))...))
			j.AddEstimate(estimate(epoch.Add(at), 50+float64(at/plant.Step%37)))
		}
		if labDay(d) {
			j.AddLabs(lab.Plan{Revisions: []sensor.Lab{labOf(time.Duration(d)*day+8*time.Hour, 61)}}, Author{})
		}
		if d%5 == 4 || d == from+days-1 {
			commit(t, j)
		}
		each(d)
	}
}

func always(int) bool { return true }

func heapBytes() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestSoakFiveYearsStayUnderTheCapInFlatMemory(t *testing.T) {
	plant, limit := widePlant(2*time.Hour, 100), int64(MinMaxBytes)
	if os.Getenv("SOFTSENSOR_SOAK") != "" {
		plant, limit = widePlant(time.Minute, 50), 256<<20
	}
	db := openIn(t, Settings{Dir: t.TempDir(), MaxBytes: limit}, plant)
	const days = 5 * 365
	var afterAYear uint64
	var most int64
	live(t, journalOf(t, db, false), 0, days, always, func(d int) {
		if d%30 == 0 {
			must(t, db.Backups.Refresh(t.Context()))
		}
		if most = max(most, db.Usage().Used); d == 365 {
			afterAYear = heapBytes()
		}
	})
	t.Logf("at most %d of %d bytes; heap %d after a year and %d after five", most, limit, afterAYear, heapBytes())
	if most > limit || most < limit/2 || heapBytes() > afterAYear+1<<20 {
		t.Fail()
	}
	equal(t, "labs", len(labsOf(t, db)), days)
	frames := framesOf(t, db.History())
	if first, last := frames[0].Time, frames[len(frames)-1].Time; !first.After(epoch.Add(day)) || !last.Equal(epoch.Add(days*day)) || int(last.Sub(first)/plant.Step) != len(frames)-1 {
		t.Errorf("%d frames from %v to %v, want the newest without a gap", len(frames), first, last)
	}
}

func TestFramesThatLabsNeedAreTheLastToGo(t *testing.T) {
	db := openIn(t, Settings{Dir: t.TempDir(), MaxBytes: MinMaxBytes}, widePlant(30*time.Minute, 200))
	live(t, journalOf(t, db, false), 0, 250, func(d int) bool { return d == 20 }, func(int) {})
	count := func(from, to time.Duration) (n int) {
		must(t, db.Frames.Visit(epoch.Add(from), epoch.Add(to), func(sensor.Frame) { n++ }))
		return n
	}
	equal(t, "frames before the lab", count(7*day, 20*day), 13*48)
	equal(t, "frames after it", count(21*day, 40*day), 0)
}

func TestUnsentEstimatesOutlastTheFramesAndAreCountedIfTheyGo(t *testing.T) {
	plant := widePlant(30*time.Minute, 200)
	db := openIn(t, Settings{Dir: t.TempDir(), MaxBytes: MinMaxBytes}, plant)
	j := journalOf(t, db, true)
	live(t, j, 0, 200, always, func(int) {})
	backlog, err := db.Outbox.Backlog(Cursor{Labs: 200})
	must(t, err)
	equal(t, "the backlog", backlog, Backlog{Waiting: 200 * 48})
	if len(framesOf(t, db.History())) == 200*48 {
		t.Fatal("the cap was never reached")
	}

	const bulky = 4000
	for i := range bulky {
		e := estimate(epoch.Add(200*day+time.Duration(i+1)*plant.Step), none)
		e.Reasons = sensor.RecordedReasons(string(make([]byte, 4000)))
		j.AddEstimate(e)
	}
	j.AddFrame(frame(300*day, make([]float64, 200)...))
	commit(t, j)
	backlog, err = db.Outbox.Backlog(Cursor{Labs: 200})
	must(t, err)
	if backlog.Discarded == 0 || backlog.Discarded+backlog.Waiting != 200*48+bulky || int(backlog.Waiting) != len(estimatesOf(t, db.History())) {
		t.Errorf("the backlog is %+v", backlog)
	}
}
