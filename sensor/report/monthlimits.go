package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/permit"
)

// limitRow is how the labs stood against one limit.
type limitRow struct {
	Name, Unit string
	// Figure is the worst of the Occasions, which are samples or periods. Margin is its
	// distance from the limit, negative on the wrong side, and Share that as a part of the limit.
	Figure, Margin, Share float64
	// Of the Occasions, only those that have Ended can be Broken.
	Occasions, Ended, Broken int
	Counted                  string
	// Open marks a period that has not ended, and Pending one that is past the limit so far.
	Open, Pending bool
	Held          bool
}

// exceedance is one sample or period that broke a limit.
type exceedance struct {
	permit.Occasion
	When, Limit, Unit string
	// Lead is how long before the result came a warning stood, and Ahead how long before the sample.
	Warned      bool
	Lead, Ahead time.Duration
	// Watched is false if nothing was published that could have warned of it.
	Watched bool
}

// judge sets a target's labs against each of its limits. results are those of the month's days.
func (j limitJudge) judge(t sensor.Target, results []sensor.Result, w *watch) (rows []limitRow, exceedances []exceedance, err error) {
	r := j.records
	forSamples := permit.AlarmWarnings(r.Alarms, t.Name, sensor.LikelyExceedance, sensor.ExceedanceAhead)
	add := func(limit sensor.Limit, name, counted string, occasions []permit.Occasion) {
		row := limitRow{Name: name, Unit: limit.Unit, Figure: math.NaN(), Margin: math.NaN(), Share: math.NaN(), Occasions: len(occasions), Counted: counted}
		for _, o := range occasions {
			margin := limit.Value - o.Figure
			if limit.Floor {
				margin = -margin
			}
			open := limit.Over != "" && o.To.After(j.until)
			// A result such as <100 says nothing of its margin to a limit of 90.
			if !(margin >= row.Margin) && (o.Broken || margin >= 0) {
				row.Figure, row.Margin, row.Share, row.Open, row.Held = o.Figure, margin, math.Abs(margin/limit.Value), open, o.Held
			}
			if !open {
				row.Ended++
			}
			if row.Pending = row.Pending || o.Broken && open; !o.Broken || open {
				continue
			}
			row.Broken++
			e := exceedance{Occasion: o, When: plantTime(r.Settings, o.To), Limit: name, Unit: limit.Unit}
			if limit.Over == "" {
				e.Lead, e.Warned = forSamples.Lead(o)
				e.Ahead = e.Lead - o.Known.Sub(o.To)
				watched, readErr := j.estimated(t.Name, o)
				e.Watched, err = watched, cmp.Or(err, readErr)
			} else {
				warnings, watched := w.atRisk[limitPeriod{limit.Name(), o.From.Unix()}]
				e.Lead, e.Warned = warnings.Lead(o)
				e.Watched = watched
				e.When = limit.Over.Name(local(r.Settings, o.From))
			}
			exceedances = append(exceedances, e)
		}
		rows = append(rows, row)
	}
	if t.Limit != nil {
		add(sensor.Limit{Value: *t.Limit, Unit: t.Unit}, sampleLimit("most", *t.Limit, t.Unit), "samples", permit.SampleOccasions(sensor.Target{Limit: t.Limit}, results))
	}
	if t.Floor != nil {
		add(sensor.Limit{Value: *t.Floor, Unit: t.Unit, Floor: true}, sampleLimit("least", *t.Floor, t.Unit), "samples", permit.SampleOccasions(sensor.Target{Floor: t.Floor}, results))
	}
	for _, limit := range t.Limits {
		periods, err := j.periods(t, limit)
		if err != nil {
			return nil, nil, err
		}
		add(limit, limit.String(), string(limit.Over)+"s", permit.PeriodOccasions(limit, periods))
	}
	slices.SortStableFunc(exceedances, func(a, b exceedance) int { return a.To.Compare(b.To) })
	return rows, exceedances, err
}

func sampleLimit(side string, value float64, unit string) string {
	return strings.TrimSpace(fmt.Sprintf("each sample at %s %v %s", side, value, unit))
}

// periods returns those that reach into the month, as they stood at its end. A week is
// therefore judged whole in the month in which it ends, and a year in December.
func (j limitJudge) periods(t sensor.Target, limit sensor.Limit) ([]permit.Period, error) {
	r := j.records
	first, _ := permit.Bounds(r.Settings, limit.Over, j.from)
	// A composite counts for the day of its middle, and may end after that.
	results := slices.DeleteFunc(slices.Clone(sampledIn(r.Results[t.Name], first, j.to.Add(sensor.MaxComposite))), func(result sensor.Result) bool {
		return !permit.CountsAt(result.Lab).Before(j.to)
	})
	periods, err := permit.Periods(r.Settings, r.History, t, limit, results, r.Now)
	return slices.DeleteFunc(periods, func(p permit.Period) bool { return !p.To.After(j.from) }), err
}
