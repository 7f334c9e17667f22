package admin

import (
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/score"
	"softsensor/sensor/status"
)

// mostTrendRows is the most estimates that a trend reads one by one.
const mostTrendRows = 40_000

// Trend returns a target's estimates in (after, until], thinned to at most so many slices.
func (a *Admin) Trend(target string, after, until time.Time, slices int) (status.Trend, error) {
	first, last, err := a.Estimates.Span()
	step := a.settings.Sensor.Step
	if rows := sensor.Earlier(until, last).Sub(sensor.Later(after, first)) / step; rows <= mostTrendRows || step >= time.Hour {
		thinned := status.NewDownsampler(step, slices)
		err = errors.Join(err, a.History().Estimates(target, after, until, thinned.Add))
		return thinned.Trend(), err
	}
	thinned := status.NewDownsampler(2*time.Hour, slices) // the most that extremes of adjoining hours lie apart
	replayed := 0
	err = errors.Join(err, a.Replayed.Visit(target, after, until, func(e sensor.Estimate) { thinned.Add(e); replayed++ }))
	count, readErr := a.Estimates.Extremes(target, after, until, thinned.Add)
	trend := thinned.Trend()
	trend.Estimates = replayed + count
	return trend, errors.Join(err, readErr)
}

// Scored returns the estimate that a lab is scored against; it has no value if there is none.
func (a *Admin) Scored(l sensor.Lab) (sensor.Estimate, error) {
	join, err := score.JoinLab(a.settings.Sensor, a.History(), l)
	if err != nil || !join.Trainable {
		return sensor.NoEstimate(l.SampledAt, l.Target), err
	}
	return join.Published, nil
}
