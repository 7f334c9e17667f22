package replay_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
	"softsensor/sensor/replay"
	"softsensor/sensor/simulate"
	"softsensor/sensor/testbed/histories"
)

// trial is a history with one target, which ends with a fault over some of its labs.
type trial struct {
	histories.History
	// The fault begins after the lab at first, at the time from.
	first int
	from  time.Time
}

// faultLabs is how many labs a fault lasts for: enough for several refits, and too few to support a new level.
const faultLabs = 24

func newTrial(h histories.History, share float64) trial {
	h.Settings.Targets, h.Settings.Model.Method = slices.Clone(h.Settings.Targets[:1]), sensor.PLS
	h.Labs = slices.DeleteFunc(slices.Clone(h.Labs), func(l sensor.Lab) bool { return l.Target != h.Settings.Targets[0].Name })
	slices.SortFunc(h.Labs, func(a, b sensor.Lab) int { return a.SampledAt.Compare(b.SampledAt) })
	first := int(share * float64(len(h.Labs)-faultLabs))
	h.Labs, h.Series = h.Labs[:first+faultLabs], slices.Clone(h.Series)
	for i, s := range h.Series {
		end, _ := slices.BinarySearch(s.Times, h.Labs[len(h.Labs)-1].SampledAt.UnixNano())
		h.Series[i] = sensor.Series{Times: s.Times[:end], Values: slices.Clone(s.Values[:end])}
	}
	return trial{h, first, h.Labs[first].SampledAt}
}

// change replaces an input's readings during the fault. It gives each one's number in it, and the last value before it.
func (tr trial) change(input int, to func(n int, value, before float64) float64) {
	s := tr.Series[input]
	start, _ := slices.BinarySearch(s.Times, tr.from.UnixNano()+1)
	before := math.NaN()
	for i, value := range s.Values {
		if i >= start {
			s.Values[i] = to(i-start, value, before)
		} else if !math.IsNaN(value) {
			before = value
		}
	}
}

// run returns the backtest, and its estimates in (from, until).
func (tr trial) run(t *testing.T, from, until time.Time) (*replay.Backtest, []sensor.Estimate) {
	t.Helper()
	b, err := replay.Run(t.Context(), tr.Settings, tr.Series, tr.Labs, replay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return b, slices.DeleteFunc(slices.Clone(b.Targets[0].Estimates), func(e sensor.Estimate) bool { return !e.Time.After(from) || !e.Time.Before(until) })
}

func (tr trial) after(steps int) time.Time {
	return tr.from.Add(time.Duration(steps) * tr.Settings.Step)
}

var forever = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func expectShare(t *testing.T, estimates []sensor.Estimate, least float64, what string, holds func(sensor.Estimate) bool) {
	t.Helper()
	others := slices.DeleteFunc(slices.Clone(estimates), holds)
	if share := 1 - float64(len(others))/float64(len(estimates)); !is.AtLeast(share, least) {
		t.Errorf("%.1f%% of %d estimates %s; not %+v", 100*share, len(estimates), what, others[:min(len(others), 1)])
	}
}

func bad(e sensor.Estimate) bool     { return e.Quality == sensor.Bad }
func doubted(e sensor.Estimate) bool { return e.Quality != sensor.Good }

func heldLabs(t *testing.T, tr trial) {
	highest := slices.MaxFunc(tr.Labs, func(a, b sensor.Lab) int { return int(math.Copysign(1, a.Value-b.Value)) }).Value
	tr.Settings.Targets[0].Limit = new(2 * highest)
	wild := tr.Labs[tr.first:][:2]
	wild[0].Value, wild[1].Value = 8*highest, 34*highest
	b, estimates := tr.run(t, wild[0].ReportedAt.Add(tr.Settings.Step), tr.Labs[tr.first+2].ReportedAt)
	expectShare(t, estimates, 1, "allow for the held labs", func(e sensor.Estimate) bool {
		return bad(e) || doubted(e) && e.Reasons.Has(sensor.LabInReview) && e.Upper >= wild[0].Value && e.Exceedance >= 0.3
	})
	if !slices.ContainsFunc(b.Alarms, func(a sensor.Alarm) bool {
		return a.Name == sensor.LabExceeded && a.Active && a.Since.Equal(wild[0].ReportedAt)
	}) {
		t.Errorf("no alarm at %s", wild[0].ReportedAt)
	}
}

func allZero(t *testing.T, tr trial) {
	for i := range tr.Series {
		tr.change(i, func(int, float64, float64) float64 { return 0 })
	}
	b, estimates := tr.run(t, tr.after(2), forever)
	expectShare(t, estimates, 1, "are bad", bad)
	if fits := b.Targets[0].Fits; fits[len(fits)-1].Labs > tr.first+1 {
		t.Errorf("the fault began after %d labs, and yet: %+v", tr.first+1, fits[len(fits)-1])
	}
}

func allStuck(t *testing.T, tr trial) {
	for i, s := range tr.Series {
		start, _ := slices.BinarySearch(s.Times, tr.from.UnixNano()+1)
		middle := (len(s.Times) - start) / 2
		for s.Times[start+middle+1]-s.Times[start+middle] > int64(tr.Settings.Step) {
			middle++ // over a gap, the real reading would rightly be held
		}
		tr.change(i, func(n int, value, before float64) float64 {
			if n == middle {
				return value
			}
			return before
		})
	}
	_, estimates := tr.run(t, tr.after(3).Add(10*time.Minute), forever)
	// The one real reading may give an estimate, and so may the frames through which a seldom measured input holds it.
	expectShare(t, estimates, min(0.95, 1-4.5/float64(len(estimates))), "are bad", bad)
	expectShare(t, estimates, min(0.95, 1-1.5/float64(len(estimates))), "are not good", doubted)
}

func flowTimes(factor float64) func(*testing.T, trial) {
	return func(t *testing.T, tr trial) {
		flow := slices.IndexFunc(tr.Settings.Inputs, func(in sensor.Input) bool { return in.Flow })
		if flow < 0 {
			return
		}
		tr.change(flow, func(_ int, value, _ float64) float64 { return factor * value })
		_, estimates := tr.run(t, tr.from.Add(6*time.Hour), forever)
		least := 0.95
		if filepath.Base(tr.Dir) == "oosterhorn" && factor > 0.1 {
			least = 0.75 // a known miss: over 3.6, its wet weather's flow is one that labs have often seen
		}
		expectShare(t, estimates, least, "doubt the flow", func(e sensor.Estimate) bool {
			return bad(e) || doubted(e) && slices.ContainsFunc(e.Reasons, func(r sensor.Reason) bool { return r.Input == tr.Settings.Inputs[flow].Name })
		})
	}
}

func injectFaults(t *testing.T, h histories.History, dates ...float64) {
	for name, fault := range map[string]func(*testing.T, trial){
		"held labs": heldLabs, "all zero": allZero, "all stuck": allStuck,
		"no flow": flowTimes(0), "flow in litres a second": flowTimes(1 / 3.6), "flow over 24": flowTimes(1.0 / 24),
	} {
		for _, share := range dates {
			t.Run(fmt.Sprint(name, " at ", share), func(t *testing.T) {
				t.Parallel()
				fault(t, newTrial(h, share))
			})
		}
	}
}

func TestFaultsOnTheSimulatedPlant(t *testing.T) {
	for seed := range uint64(2) {
		past := simulate.New(seed, time.Date(2025, time.Month(1+6*seed), 1, 0, 0, 0, 0, time.UTC)).Run(70 * 24 * time.Hour)
		injectFaults(t, histories.History{Settings: simulate.Settings(), Series: past.Series, Labs: past.Labs}, 0.3+0.6*float64(seed))
	}
}

func TestFaultsOnThePlantsHistories(t *testing.T) {
	dates := []float64{0.3}
	if os.Getenv("SOFTSENSOR_SOAK") != "" {
		dates = []float64{0.15, 0.3, 0.45, 0.6, 0.75, 0.9}
	}
	for _, name := range slices.Concat(histories.Cases, histories.Plants) {
		t.Run(name, func(t *testing.T) { injectFaults(t, histories.Load(t, name), dates...) })
	}
}
