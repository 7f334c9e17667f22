package permit

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
)

// past is a history whose flow and estimates are functions of time. NaN means none.
type past struct {
	step           time.Duration
	flow, estimate func(time.Time) float64
}

func (p past) each(after, until time.Time, visit func(time.Time)) {
	for t := after.Truncate(p.step).Add(p.step); !t.After(until); t = t.Add(p.step) {
		visit(t)
	}
}

func (p past) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	p.each(after, until, func(t time.Time) { visit(p.frame(t)) })
	return nil
}

func (p past) frame(t time.Time) sensor.Frame {
	if p.flow == nil {
		return sensor.Frame{Time: t}
	}
	return sensor.Frame{Time: t, Values: []float64{p.flow(t)}}
}

func (p past) Estimates(_ string, after, until time.Time, visit func(sensor.Estimate)) error {
	p.each(after, until, func(t time.Time) { visit(p.at(t)) })
	return nil
}

func (p past) at(t time.Time) sensor.Estimate {
	if p.estimate == nil {
		return sensor.NoEstimate(t, "cod")
	}
	v := p.estimate(t)
	return sensor.Estimate{Time: t, Target: "cod", Value: v, Lower: v - 3, Upper: v + 3}
}

func plantIn(t testing.TB, zone string, starts time.Duration) sensor.Settings {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	return sensor.Settings{Step: 30 * time.Minute, Location: location, DayStarts: starts, Inputs: []sensor.Input{{Name: "flow"}}, Model: sensor.DefaultModel}
}

func result(at time.Time, value float64) sensor.Result {
	reported := at.Add(20 * time.Hour)
	return sensor.Result{Lab: sensor.Lab{Target: "cod", SampledAt: at, ReportedAt: reported, Value: value}, FirstReported: reported, Status: sensor.LabOK}
}

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// The reference names each day and period by what the wall clock shows, and shares no code with the calendar.
func TestFiguresMatchAnIndependentCalculation(t *testing.T) {
	average := func(values []float64, geometric bool) float64 {
		sum, product := 0.0, 1.0
		for _, v := range values {
			sum, product = sum+v/float64(len(values)), product*math.Pow(v, 1/float64(len(values)))
		}
		if geometric {
			return product
		}
		return sum
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"UTC", "Europe/Madrid", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata"} {
		for _, hour := range []int{0, 8} {
			s := plantIn(t, zone, time.Duration(hour)*time.Hour)
			dayOf := func(at time.Time) time.Time {
				local := at.In(s.Location)
				day := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)
				if local.Hour() < hour {
					return day.AddDate(0, 0, -1)
				}
				return day
			}
			h := past{step: s.Step, flow: func(at time.Time) float64 { return 900 + 300*math.Sin(float64(at.Unix())/40_000) }}
			end, flows := newYear.AddDate(0, 14, 0), map[time.Time][]float64{}
			h.each(newYear.AddDate(0, 0, -3), end.AddDate(0, 0, 3), func(at time.Time) {
				flows[dayOf(at.Add(-time.Minute))] = append(flows[dayOf(at.Add(-time.Minute))], h.flow(at))
			})
			var results []sensor.Result
			byDay := map[time.Time][]float64{}
			for at := newYear; at.Before(end); at = at.Add(time.Duration(1+random.IntN(100)) * 30 * time.Minute) {
				results = append(results, result(at, 20+80*random.Float64()))
				byDay[dayOf(at)] = append(byDay[dayOf(at)], results[len(results)-1].Value)
			}
			for _, limit := range []sensor.Limit{
				{Over: sensor.Day}, {Over: sensor.Week}, {Over: sensor.Month}, {Over: sensor.Year}, {Over: sensor.Month, Geometric: true},
				{Over: sensor.Day, Load: "flow", LoadFactor: 0.024}, {Over: sensor.Month, Load: "flow", LoadFactor: 0.024},
			} {
				want := map[int][]float64{}
				for day, values := range byDay {
					value := average(values, limit.Geometric)
					if limit.Load != "" {
						value *= average(flows[day], false) * 24 / 1000
					}
					year, week := day.ISOWeek()
					key := map[sensor.Span]int{sensor.Day: int(day.Unix()), sensor.Week: 100*year + week, sensor.Month: 100*day.Year() + int(day.Month()), sensor.Year: day.Year()}[limit.Over]
					want[key] = append(want[key], value)
				}
				periods, err := Periods(s, h, sensor.Target{}, limit, results, end.AddDate(0, 0, 3))
				if err != nil || len(periods) != len(want) {
					t.Fatalf("%s, %v: %d periods, not %d: %v", zone, limit, len(periods), len(want), err)
				}
				for i, key := range slices.Sorted(maps.Keys(want)) {
					p, figure := periods[i], average(want[key], limit.Geometric)
					if !is.Near(p.Figure, figure, 1e-9*figure) || dayOf(p.From).Equal(dayOf(p.From.Add(-1))) || dayOf(p.To).Equal(dayOf(p.To.Add(-1))) {
						t.Fatalf("%s from %d:00, %v: %v to %v has %v, not %v", zone, hour, limit, p.From, p.To, p.Figure, figure)
					}
				}
			}
		}
	}
}

func TestDaysFollowOneAnotherThroughAClockChangeAtTheirStart(t *testing.T) {
	for _, zone := range []string{"Europe/Madrid", "America/New_York"} {
		for _, starts := range []time.Duration{90 * time.Minute, 150 * time.Minute} {
			s := plantIn(t, zone, starts)
			for at := newYear; at.Year() == 2026; at = at.Add(20 * time.Minute) {
				if from, to := Bounds(s, sensor.Day, at); at.Before(from) || !at.Before(to) || (to.Sub(from)-oneDay).Abs() > time.Hour {
					t.Fatalf("%s: %v is in the day from %v to %v", zone, at, from, to)
				}
			}
		}
	}
}

func TestHowEachKindOfResultCounts(t *testing.T) {
	s, noon := plantIn(t, "UTC", 0), newYear.Add(12*time.Hour)
	second := func(change func(*sensor.Result)) []sensor.Result {
		results := []sensor.Result{result(noon, 16), result(noon.AddDate(0, 0, 1), 4)}
		change(&results[1])
		return results
	}
	below, month := second(func(r *sensor.Result) { r.Bound = sensor.Below }), sensor.Limit{Over: sensor.Month, Value: 126}
	geometric, load := month, month
	geometric.Geometric, load.Load, load.LoadFactor = true, "flow", 1
	onSecondDay := func(flow float64) func(time.Time) float64 {
		return func(at time.Time) float64 {
			if at.Add(-1).Day() == 2 {
				return flow
			}
			return 10
		}
	}
	for name, c := range map[string]struct {
		results []sensor.Result
		limit   sensor.Limit
		rule    sensor.NonDetect
		flow    float64
		want    float64
	}{
		"<4 as half":                 {results: below, limit: month, want: 9},
		"<4 as its limit":            {results: below, limit: month, rule: sensor.WholeLimit, want: 10},
		"<4 as zero":                 {results: below, limit: month, rule: sensor.ZeroValue, want: 8},
		"zero in a geometric mean":   {results: below, limit: geometric, rule: sensor.ZeroValue, want: 4},
		">4 as 4":                    {results: second(func(r *sensor.Result) { r.Bound = sensor.Above }), limit: month, want: 10},
		"held":                       {results: second(func(r *sensor.Result) { r.Status = sensor.LabHeld }), limit: month, want: 10},
		"void":                       {results: second(func(r *sensor.Result) { r.Status = sensor.LabVoid }), limit: month, want: 16},
		"a day without discharge":    {results: below, limit: load, want: 160},
		"a day without flow reading": {results: below, limit: load, flow: math.NaN(), want: 90},
		"a composite ending at midnight on the 1st": {results: second(func(r *sensor.Result) {
			r.SampledFrom, r.SampledAt = newYear.AddDate(0, 0, 30), newYear.AddDate(0, 1, 0)
		}), limit: month, want: 10},
	} {
		periods, err := Periods(s, past{step: s.Step, flow: onSecondDay(c.flow)}, sensor.Target{NonDetect: c.rule}, c.limit, c.results, newYear.AddDate(0, 2, 0))
		if err != nil || len(periods) != 1 || periods[0].Figure != c.want {
			t.Errorf("%s: got %+v, %v; want %v", name, periods, err, c.want)
		}
	}
}
