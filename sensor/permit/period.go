// Package permit works out a permit's figures from the labs, says where the
// present period is heading, and judges how well exceedances were warned of.
package permit

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
)

// Period is one period's figure, from labs alone.
type Period struct {
	// From starts the period, and To starts the next.
	From, To time.Time
	Figure   float64
	// Days lists the days that count, of which there is at least one.
	Days []Day
}

// Day is one day's part in a figure.
type Day struct {
	From time.Time
	// Value is the mean of the day's Results or, under a limit on load, that times the day's flow.
	Value   float64
	Results []sensor.Result

	date date
}

// Periods returns, in order, the periods that have labs among a target's results,
// which are in order of sample time. The history is read only for a load, up to now.
func Periods(s sensor.Settings, h History, t sensor.Target, limit sensor.Limit, results []sensor.Result, now time.Time) ([]Period, error) {
	c := calendarOf(s)
	m := meter{limit, t.NonDetect, newFlows(s, h, limit.Load)}
	days, err := m.measure(labDays(c, results), now)
	var periods []Period
	for len(days) > 0 {
		from, to := days[0].date.period(limit.Over)
		n := daysBefore(days, to)
		periods = append(periods, Period{c.start(from), c.start(to), m.mean(days[:n]), days[:n]})
		days = days[n:]
	}
	return periods, err
}

// labDays groups the results by day. One that is held for review counts until it is corrected or voided.
func labDays(c calendar, results []sensor.Result) []Day {
	var days []Day
	for _, r := range results {
		if r.Status == sensor.LabVoid {
			continue
		}
		d := c.sampleDay(r.Lab)
		i, found := slices.BinarySearchFunc(days, d, func(day Day, d date) int { return cmp.Compare(day.date, d) })
		if !found {
			days = slices.Insert(days, i, Day{From: c.start(d), date: d})
		}
		days[i].Results = append(days[i].Results, r)
	}
	return days
}

func daysBefore(days []Day, d date) int {
	return sort.Search(len(days), func(i int) bool { return days[i].date >= d })
}

// meter turns labs into the values that one limit bounds.
type meter struct {
	sensor.Limit
	nonDetect sensor.NonDetect
	flows     *flows
}

// measure returns the days with their values, less those without discharge.
func (m meter) measure(days []Day, now time.Time) ([]Day, error) {
	measured := make([]Day, 0, len(days))
	for _, day := range days {
		sum := 0.0
		for _, r := range day.Results {
			sum += m.scale(m.counted(r.Lab))
		}
		factor, err := m.factor(day.date, day.Results[0].SampledAt, now)
		if err != nil {
			return nil, err
		}
		if day.Value = m.unscale(sum/float64(len(day.Results))) * factor; factor > 0 {
			measured = append(measured, day)
		}
	}
	return measured, nil
}

// factor turns a concentration of that day into the limit's unit.
func (m meter) factor(d date, sampled, now time.Time) (float64, error) {
	if m.Load == "" {
		return 1, nil
	}
	flow, err := m.flows.on(d, sampled, now)
	return flow * m.LoadFactor, err
}

// counted is the number that a result counts as.
func (m meter) counted(l sensor.Lab) float64 {
	value := l.Value
	switch {
	case l.Bound != sensor.Below || m.nonDetect == sensor.WholeLimit:
	case m.nonDetect == sensor.ZeroValue:
		value = 0
	default:
		value /= 2
	}
	if m.Geometric && value <= 0 {
		// One zero would make the whole mean zero. Permits count it as 1, which must stay small beside the limit.
		return min(1, m.Value/10)
	}
	return value
}

// scale is the form in which values are averaged, and unscale its inverse.
func (m meter) scale(value float64) float64 {
	if m.Geometric {
		return math.Log(value)
	}
	return value
}

func (m meter) unscale(value float64) float64 {
	if m.Geometric {
		return math.Exp(value)
	}
	return value
}

// mean is the figure of the days, or NaN without any.
func (m meter) mean(days []Day) float64 {
	sum := 0.0
	for _, day := range days {
		sum += m.scale(day.Value)
	}
	// Without rounding, labs that average exactly the limit could break it.
	return round(m.unscale(sum / float64(len(days))))
}

func round(value float64) float64 {
	shift := math.Pow10(12 - int(math.Ceil(math.Log10(math.Abs(value)+1e-30))))
	return math.Round(value*shift) / shift
}
