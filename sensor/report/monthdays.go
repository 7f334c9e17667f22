package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/permit"
	"softsensor/sensor/status"
)

// listedResults is the most that a day spells out; an online analyser gives far more.
const listedResults = 12

// dayRow is one permit day of one target. An absent number is NaN.
type dayRow struct {
	From time.Time
	// Results spells the day's labs out.
	Results      string
	Labs         labFigures
	Estimates    tally
	Availability availability
}

// labFigures are from labs alone, over a day or a month.
type labFigures struct {
	Count int
	// Lowest and Highest are results as written, such as <5.
	Lowest, Highest string
	// Figure is the mean as a permit takes it, and Load that of the mass in a day.
	Figure, Load float64
}

// tally sums numbers up. Without any, each of its figures is NaN.
type tally struct {
	Count          int
	sum, low, high float64
}

func (t *tally) add(v float64) {
	if t.Count++; t.Count == 1 {
		t.low, t.high = v, v
	}
	t.sum, t.low, t.high = t.sum+v, min(t.low, v), max(t.high, v)
}

func (t tally) Mean() float64 { return t.sum / float64(t.Count) }
func (t tally) Min() float64  { return t.unlessEmpty(t.low) }
func (t tally) Max() float64  { return t.unlessEmpty(t.high) }

func (t tally) unlessEmpty(v float64) float64 {
	if t.Count == 0 {
		return math.NaN()
	}
	return v
}

// availability is the time for which estimates of each quality stood, within a length of time.
type availability struct{ good, uncertain, length time.Duration }

func (a *availability) add(e sensor.Estimate, stood time.Duration) {
	switch e.Quality {
	case sensor.Good:
		a.good += stood
	case sensor.Uncertain:
		a.uncertain += stood
	case sensor.Bad:
	}
}

func (a availability) share(d time.Duration) float64 { return float64(d) / float64(max(a.length, 1)) }
func (a availability) Good() float64                 { return a.share(a.good) }
func (a availability) Uncertain() float64            { return a.share(a.uncertain) }
func (a availability) Missing() float64              { return a.share(a.length - a.good - a.uncertain) }

// loadOf returns how a target's load is worked out: as for its limit on one, or else with the plant's flow if the units allow.
func loadOf(plant sensor.Settings, t sensor.Target) *sensor.Limit {
	if i := slices.IndexFunc(t.Limits, func(l sensor.Limit) bool { return l.Load != "" }); i >= 0 {
		return &sensor.Limit{Over: sensor.Month, Load: t.Limits[i].Load, LoadFactor: t.Limits[i].LoadFactor, Unit: t.Limits[i].Unit}
	}
	i := slices.IndexFunc(plant.Inputs, func(in sensor.Input) bool { return in.Flow })
	if i < 0 || !notation.StatesUnit(t.Unit) || !notation.StatesUnit(plant.Inputs[i].Unit) {
		return nil
	}
	concentration, err := notation.Convert(t.Unit, "g/L")
	flow, flowErr := notation.Convert(plant.Inputs[i].Unit, "m3/day")
	if err != nil || flowErr != nil {
		return nil
	}
	return &sensor.Limit{Over: sensor.Month, Load: plant.Inputs[i].Name, LoadFactor: concentration.Apply(1) * flow.Apply(1), Unit: "kg/day"}
}

// fillDays makes a target's daily table and its sums, shows each estimate to visit, and returns the month's results.
func (m *Month) fillDays(t *monthTarget, visit func(sensor.Estimate)) (results []sensor.Result, err error) {
	plant, none := m.records.Settings, labFigures{Figure: math.NaN(), Load: math.NaN()}
	for from := m.From; from.Before(m.Until); {
		_, to := permit.Bounds(plant, sensor.Day, from)
		t.Days = append(t.Days, dayRow{From: from, Labs: none, Availability: availability{length: sensor.Earlier(to, m.Until).Sub(from)}})
		from = to
	}
	t.Labs, t.Availability.length = none, m.Until.Sub(m.From)
	dayOf := func(at time.Time) *dayRow {
		i, _ := slices.BinarySearchFunc(t.Days, at.Add(1), func(d dayRow, at time.Time) int { return d.From.Compare(at) })
		return &t.Days[max(i-1, 0)]
	}

	means, err := m.limits.periods(t.Target, sensor.Limit{Over: sensor.Month})
	for _, month := range means {
		t.Labs.Figure = month.Figure
		for _, day := range month.Days {
			row, texts := dayOf(day.From), []string{}
			for _, r := range day.Results {
				if texts = append(texts, lab.Value(r.Lab)); r.Status == sensor.LabHeld {
					texts[len(texts)-1] += " (held)"
				}
			}
			if len(texts) > listedResults {
				texts = []string{fmt.Sprint(len(texts), " results")}
			}
			row.Labs.Count = len(day.Results)
			row.Labs.Figure, row.Results, results = day.Value, strings.Join(texts, "; "), append(results, day.Results...)
		}
	}
	slices.SortStableFunc(results, func(a, b sensor.Result) int { return a.SampledAt.Compare(b.SampledAt) })
	if t.Labs.Count = len(results); t.Labs.Count > 0 {
		byValue := func(a, b sensor.Result) int { return cmp.Compare(a.Value, b.Value) }
		t.Labs.Lowest, t.Labs.Highest = lab.Value(slices.MinFunc(results, byValue).Lab), lab.Value(slices.MaxFunc(results, byValue).Lab)
	}
	if t.Load != nil && err == nil {
		means, err = m.limits.periods(t.Target, *t.Load)
		for _, month := range means {
			t.Labs.Load = month.Figure
			for _, day := range month.Days {
				dayOf(day.From).Labs.Load = day.Value
			}
		}
	}
	if err != nil {
		return nil, err
	}

	// An estimate stands for the step that it ends.
	last := m.From
	return results, m.records.History.Estimates(t.Name, m.From, m.Until, func(e sensor.Estimate) {
		visit(e)
		start := sensor.Later(last, e.Time.Add(-plant.Step))
		last = e.Time
		t.Availability.add(e, e.Time.Sub(start))
		for start.Before(e.Time) {
			row := dayOf(start)
			end := sensor.Earlier(e.Time, row.From.Add(row.Availability.length))
			if row.Availability.add(e, end.Sub(start)); !math.IsNaN(e.Value) {
				row.Estimates.add(e.Value)
			}
			start = end
		}
	})
}

// WriteDays writes the daily table as CSV.
func (m *Month) WriteDays(w io.Writer) error {
	cell := func(v float64) string {
		if status.Number(v) == nil {
			return ""
		}
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64) // it was a number a moment ago
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	rows := [][]string{{
		"date", "target", "unit", "labs", "lab_results", "lab_mean", "lab_load", "load_unit",
		"estimate_mean", "estimate_min", "estimate_max", "share_good", "share_uncertain",
	}}
	for day := range m.Targets[0].Days {
		for _, t := range m.Targets {
			d, loadUnit := t.Days[day], ""
			if t.Load != nil {
				loadUnit = t.Load.Unit
			}
			rows = append(rows, []string{
				local(m.records.Settings, d.From).Format(time.DateOnly), notation.GuardCell(t.Name), notation.GuardCell(t.Unit),
				strconv.Itoa(d.Labs.Count), notation.GuardCell(d.Results), cell(d.Labs.Figure), cell(d.Labs.Load), notation.GuardCell(loadUnit),
				cell(d.Estimates.Mean()), cell(d.Estimates.Min()), cell(d.Estimates.Max()), cell(d.Availability.Good()), cell(d.Availability.Uncertain()),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
