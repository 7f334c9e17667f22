package forecast

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sort"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

var start = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// deadTime is how long after the input "load" the effluent follows. The input "other" drives nothing.
const deadTime = 3 * time.Hour

// site is an invented plant with estimates that are nearly right. It is also its own History.
type site struct {
	settings  sensor.Settings
	frames    []sensor.Frame
	truth     []float64
	estimates []sensor.Estimate
	labs      []sensor.Lab
	// published is the first frame that the history has an estimate for.
	published int
	// epoch, unless zero, replaces the grid's.
	epoch int64
}

func newSite(step time.Duration, steps, labEvery int, horizons ...time.Duration) *site {
	s := &site{settings: sensor.Settings{Step: step, Horizons: horizons, Model: sensor.DefaultModel,
		Inputs: []sensor.Input{{Name: "other"}, {Name: "load"}}, Targets: []sensor.Target{{Name: "cod", Limit: new(65.0)}}}}
	random, keep := rand.New(rand.NewPCG(7, 7)), math.Exp(-step.Hours()/8)
	var load, other, effluent float64
	for i := range steps {
		at := start.Add(time.Duration(i) * step)
		load = keep*load + math.Sqrt(1-keep*keep)*random.NormFloat64()
		other = keep*other + math.Sqrt(1-keep*keep)*random.NormFloat64()
		s.frames = append(s.frames, sensor.Frame{Time: at, Values: []float64{other, load}, States: make([]sensor.InputState, 2)})
		effluent += (s.frames[max(i-int(deadTime/step), 0)].Values[1] - effluent) * -math.Expm1(-step.Hours())
		s.truth = append(s.truth, 50+10*effluent)
		value := s.truth[i] + 0.3*random.NormFloat64()
		s.estimates = append(s.estimates, sensor.Estimate{Time: at, Value: value, Lower: value - 2, Upper: value + 2, Quality: sensor.Good})
		if i%labEvery == labEvery-1 {
			s.labs = append(s.labs, sensor.Lab{SampledAt: at, ReportedAt: at.Add(5*time.Hour + time.Second), Value: s.truth[i] + random.NormFloat64()})
		}
	}
	return s
}

// usualSite has 60 days of quarter hours, and about three labs a day.
func usualSite() *site { return newSite(15*time.Minute, 60*96, 29, deadTime, 24*time.Hour) }

func (s *site) upTo(t time.Time) int {
	return sort.Search(len(s.frames), func(i int) bool { return s.frames[i].Time.After(t) })
}

func (s *site) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	for i, end := s.upTo(after), s.upTo(until); i < end; i++ {
		visit(s.frames[i])
	}
	return nil
}

func (s *site) Estimates(_ string, after, until time.Time, visit func(sensor.Estimate)) error {
	for i, end := max(s.upTo(after), s.published), s.upTo(until); i < end; i++ {
		visit(s.estimates[i])
	}
	return nil
}

// run steps from the first published frame on, with a new forecaster every so many frames. It returns the forecasts by frame.
func (s *site) run(t testing.TB, restartEvery int) ([][]sensor.Forecast, *Forecaster) {
	t.Helper()
	waiting := append([]sensor.Lab(nil), s.labs...)
	sort.SliceStable(waiting, func(i, j int) bool { return waiting[i].ReportedAt.Before(waiting[j].ReportedAt) })
	var (
		book lab.Book
		labs Labs
		f    *Forecaster
		err  error
	)
	all := make([][]sensor.Forecast, len(s.frames))
	for i := s.published; i < len(s.frames); i++ {
		for ; len(waiting) > 0 && !waiting[0].ReportedAt.After(s.frames[i].Time); waiting = waiting[1:] {
			if before := len(book.Entries()); book.Add(&waiting[0]) < before {
				labs.Revision++
			}
		}
		if labs.Entries = book.Entries(); f == nil || restartEvery > 0 && i%restartEvery == 0 {
			f = New(s.settings, s.settings.Targets[0], s)
			f.grid.epoch = cmp.Or(s.epoch, f.grid.epoch)
		}
		if all[i], err = f.Step(s.frames[i], s.estimates[i], labs); err != nil {
			t.Fatal(err)
		}
	}
	return all, f
}

// skill is the error of the first horizon's forecasts from a frame on, as a share of that of holding the estimate.
func (s *site) skill(all [][]sensor.Forecast, from, frames int) float64 {
	var ours, held float64
	lead := int(s.settings.Horizons[0] / s.settings.Step)
	for i := from; i < from+frames; i++ {
		ours = math.Hypot(ours, all[i][0].Value-s.truth[i+lead])
		held = math.Hypot(held, s.estimates[i].Value-s.truth[i+lead])
	}
	return ours / held
}

// same compares the forecasts of the first frames bit for bit.
func same(t *testing.T, got, want [][]sensor.Forecast, frames int) {
	t.Helper()
	bits := func(f sensor.Forecast) [4]uint64 {
		return [...]uint64{math.Float64bits(f.Value), math.Float64bits(f.Lower), math.Float64bits(f.Upper), math.Float64bits(f.Exceedance)}
	}
	intervals := 0
	for i := range frames {
		for k, w := range want[i] {
			if g := got[i][k]; bits(g) != bits(w) || g.Quality != w.Quality || g.Skill != w.Skill {
				t.Fatalf("at frame %d got\n%v, want\n%v", i, g, w)
			}
			if w.Upper > w.Lower {
				intervals++
			}
		}
	}
	if intervals == 0 {
		t.Fatal("no forecast with an interval was compared")
	}
}
