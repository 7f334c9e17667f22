package permit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
)

// wandering simulates daily labs at 08:00 whose days keep that share of the day before.
func wandering(seed uint64, days int, keep float64) (results []sensor.Result) {
	random, upset := rand.New(rand.NewPCG(seed, 7)), 0.0
	for d := range days {
		upset = keep*upset + math.Sqrt(1-keep*keep)*random.NormFloat64()
		results = append(results, result(newYear.AddDate(0, 0, d).Add(8*time.Hour), 50+5*upset))
	}
	return results
}

func knownAt(results []sensor.Result, now time.Time) []sensor.Result {
	n := 0
	for n < len(results) && !results[n].ReportedAt.After(now) {
		n++
	}
	return results[:n]
}

func outlookAt(t testing.TB, h past, limit sensor.Limit, results []sensor.Result, now time.Time) sensor.Outlook {
	t.Helper()
	s := plantIn(t, "UTC", 0)
	h.step = s.Step
	outlooks, err := NewWatcher(s, sensor.Target{Limits: []sensor.Limit{limit}}, h).Step(h.frame(now), h.at(now), knownAt(results, now))
	if err != nil || len(outlooks) != 1 {
		t.Fatal(outlooks, err)
	}
	return outlooks[0]
}

var monthly = sensor.Limit{Value: 52, Over: sensor.Month}

func TestIntervalsAndChancesHoldWhetherOrNotDaysAreCorrelated(t *testing.T) {
	for _, keep := range []float64{0, 0.9} {
		var inside, asked, chances, over float64
		for seed := range uint64(10) {
			results := wandering(seed, 730, keep)
			periods, _ := Periods(plantIn(t, "UTC", 0), past{}, sensor.Target{}, monthly, results, newYear)
			for _, p := range periods[3:] {
				o := outlookAt(t, past{}, monthly, results, p.From.AddDate(0, 0, 10))
				if asked, chances = asked+1, chances+o.Exceedance; o.Lower <= p.Figure && p.Figure <= o.Upper {
					inside++
				}
				if monthly.Breaks(p.Figure) {
					over++
				}
			}
		}
		if !is.AtLeast(inside/asked, 0.85) || !is.AtMost(inside/asked, 0.995) || !is.Near(chances/asked, over/asked, 0.07) {
			t.Errorf("keeping %v: %.3f inside, and a mean chance of %.3f where %.3f ended over", keep, inside/asked, chances/asked, over/asked)
		}
	}
}

func TestRemainingDaysAtTheHeadroomEndAtTheLimit(t *testing.T) {
	h := past{step: 30 * time.Minute, flow: func(time.Time) float64 { return 1000 }}
	for name, limit := range map[string]sensor.Limit{
		"ceiling": monthly, "floor": {Value: 45, Over: sensor.Week, Floor: true}, "geometric": {Value: 55, Over: sensor.Month, Geometric: true},
		"load": {Value: 26, Over: sensor.Month, Load: "flow", LoadFactor: 1.0 / 1000},
	} {
		var results []sensor.Result
		for _, r := range wandering(1, 120, 0.5) {
			if day := r.SampledAt.Weekday(); day != time.Saturday && day != time.Sunday {
				results = append(results, r)
			}
		}
		now := time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)
		o := outlookAt(t, h, limit, results, now)
		for i := len(knownAt(results, now)); i < len(results); i++ {
			results[i].Value = o.Headroom
		}
		end := outlookAt(t, h, limit, results, o.To.Add(-time.Hour))
		periods, _ := Periods(plantIn(t, "UTC", 0), h, sensor.Target{}, limit, results, o.To)
		for _, p := range periods {
			if p.From.Equal(o.From) && !is.Near(p.Figure, limit.Value, 1e-6) {
				t.Errorf("%s: days at %v end at %v", name, o.Headroom, p.Figure)
			}
		}
		if !end.From.Equal(o.From) || !is.Below(end.Upper-end.Lower, o.Upper-o.Lower) {
			t.Errorf("%s: the interval does not narrow from %+v to %+v", name, o, end)
		}
	}
}

func TestEstimatesWarnOfADayBeforeItsLab(t *testing.T) {
	results, day := wandering(2, 100, 0.5), newYear.AddDate(0, 0, 90)
	upset := past{estimate: func(at time.Time) float64 {
		if at.After(day.Add(time.Hour)) {
			return 90
		}
		return 50
	}}
	ceiling, floor := sensor.Limit{Value: 70, Over: sensor.Day}, sensor.Limit{Value: 70, Over: sensor.Day, Floor: true}
	for hour, want := range map[int]float64{0: 0, 6: 1, 12: 1} {
		now := day.Add(time.Duration(hour) * time.Hour)
		above, below := outlookAt(t, upset, ceiling, results, now), outlookAt(t, upset, floor, results, now)
		if !is.Near(above.Exceedance, want, 0.1) || !is.Near(below.Exceedance, 1-want, 0.1) || !math.IsNaN(above.SoFar) {
			t.Errorf("at %d:00: %+v", hour, above)
		}
	}
}

func TestAStepIsFollowedAndASpikeIsNot(t *testing.T) {
	now := newYear.AddDate(0, 3, 10).Add(6 * time.Hour)
	remaining := func(raised int) float64 {
		results := knownAt(wandering(3, 130, 0.3), now)
		for i := range raised {
			results[len(results)-1-i].Value += 50
		}
		o := outlookAt(t, past{}, monthly, results, now)
		return (30*o.Value - 10*o.SoFar) / 20
	}
	if spike, step := remaining(1), remaining(8); !is.Below(spike, 56) || !is.Above(step, 70) {
		t.Errorf("at a level of 50, the remaining days are put at %v after one lab of 100, and %v after eight", spike, step)
	}
}

func TestOutlooksComeHourlyAndAreTheSameAfterARestart(t *testing.T) {
	s, results := plantIn(t, "UTC", 0), wandering(4, 40, 0.5)
	h := past{s.Step, func(at time.Time) float64 { return float64(900 + at.Hour()) }, func(at time.Time) float64 { return float64(45 + at.Hour()) }}
	limit := sensor.Limit{Value: 1200, Over: sensor.Week, Load: "flow", LoadFactor: 0.024}
	// A running daemon stores a frame only after its step.
	stored, storedUntil := h, newYear
	stored.flow = func(at time.Time) float64 {
		if at.After(storedUntil) {
			return math.NaN()
		}
		return h.flow(at)
	}
	w, made := NewWatcher(s, sensor.Target{Limits: []sensor.Limit{limit}}, stored), 0
	h.each(newYear.Add(-s.Step), newYear.AddDate(0, 0, 20).Add(-s.Step), func(now time.Time) {
		storedUntil = now.Add(-s.Step)
		outlooks, err := w.Step(h.frame(now), h.at(now), knownAt(results, now))
		if made += len(outlooks); err != nil || len(outlooks) > 0 && fmt.Sprint(outlooks[0]) != fmt.Sprint(outlookAt(t, h, limit, results, now)) {
			t.Fatalf("at %v: %+v, %v", now, outlooks, err)
		}
	})
	if made != 20*24 {
		t.Errorf("%d outlooks in 20 days", made)
	}
}

func BenchmarkOutlooks(b *testing.B) {
	for _, days := range []int{30, 730} {
		b.Run(fmt.Sprint(days, " days"), func(b *testing.B) {
			s, results := plantIn(b, "Europe/Madrid", 0), wandering(5, days, 0.5)
			h := past{s.Step, func(time.Time) float64 { return 900 }, func(time.Time) float64 { return 50 }}
			limits := []sensor.Limit{{Value: 70, Over: sensor.Day}, monthly, {Value: 1200, Over: sensor.Year, Load: "flow", LoadFactor: 0.024}}
			for b.Loop() {
				w := NewWatcher(s, sensor.Target{Limits: limits}, h)
				h.each(newYear, newYear.AddDate(0, 0, days), func(now time.Time) { _, _ = w.Step(h.frame(now), h.at(now), knownAt(results, now)) })
			}
		})
	}
}
