package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/report"
	"softsensor/sensor/score"
	"softsensor/sensor/status"
)

// Past reads what was estimated and measured.
type Past struct{ admin *Admin }

// mostTrendRows is the most estimates that a trend reads one by one.
const mostTrendRows = 40_000

// Trend returns a target's estimates in (after, until], thinned to at most so many slices.
func (p Past) Trend(target string, after, until time.Time, slices int) (status.Trend, error) {
	first, last, err := p.admin.Estimates.Span()
	step := p.admin.settings.Sensor.Step
	if rows := sensor.Earlier(until, last).Sub(sensor.Later(after, first)) / step; rows <= mostTrendRows || step >= time.Hour {
		thinned := status.NewDownsampler(step, slices)
		err = errors.Join(err, p.admin.History().Estimates(target, after, until, thinned.Add))
		return thinned.Trend(), err
	}
	thinned := status.NewDownsampler(2*time.Hour, slices) // the most that extremes of adjoining hours lie apart
	replayed := 0
	err = errors.Join(err, p.admin.Replayed.Visit(target, after, until, func(e sensor.Estimate) { thinned.Add(e); replayed++ }))
	count, readErr := p.admin.Estimates.Extremes(target, after, until, thinned.Add)
	trend := thinned.Trend()
	trend.Estimates = replayed + count
	return trend, errors.Join(err, readErr)
}

// Scored returns the estimate that a lab is scored against; it has no value if there is none.
func (p Past) Scored(l sensor.Lab) (sensor.Estimate, error) {
	join, err := score.JoinLab(p.admin.settings.Sensor, p.admin.History(), l)
	if err != nil || !join.Trainable {
		return sensor.NoEstimate(l.SampledAt, l.Target), err
	}
	return join.Published, nil
}

// Month works out the report of a month, written like 2027-01. An empty name means the month before this one.
func (p Past) Month(ctx context.Context, name string) (*report.Month, error) {
	s := p.admin.settings
	now, err := p.admin.now()
	if err != nil {
		return nil, err
	}
	today := now.In(cmp.Or(s.Sensor.Location, time.UTC))
	date, err := time.Parse("2006-01", cmp.Or(name, today.AddDate(0, 0, -today.Day()).Format("2006-01")))
	if err != nil || date.Year() < 1971 {
		return nil, Refusef("%.40q is no month: write it like %s", name, today.Format("2006-01"))
	}
	if date.Format("2006-01") > today.Format("2006-01") {
		return nil, Refusef("%s has not begun: it is now %s", sensor.Month.Name(date), sensor.Month.Name(today))
	}
	records := report.Records{Plant: s.Plant, Settings: s.Sensor, Now: now, History: p.admin.Published(), Results: map[string][]sensor.Result{}}
	records.AlarmChance = cmp.Or(s.Alarms.Probability, alarm.Defaults.Probability)
	records.Outlooks = func(after, until time.Time, visit func(sensor.Outlook)) error {
		return p.admin.Outlooks.Scan(ctx, after, until, visit)
	}
	for _, t := range s.Sensor.Targets {
		if records.Results[t.Name], err = p.admin.Results(t.Name); err != nil {
			return nil, err
		}
	}
	if records.Alarms, err = p.admin.Estimates.AlarmChanges(time.Time{}, now); err != nil {
		return nil, err
	}
	if records.Changes, err = p.admin.Changes.Latest(-1); err != nil {
		return nil, err
	}
	return report.MonthOf(records, date)
}
