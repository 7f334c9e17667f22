package plant

import (
	"errors"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/forecast"
)

// lookAhead adds the forecasts to the latest output. If they fail they are bad, and the estimate stands.
func (t *Target) lookAhead(p *Plant, f sensor.Frame) {
	out := &t.Latest
	t.withForecaster(p, func(labs forecast.Labs) (err error) {
		if out.Forecasts, err = t.forecaster.Step(f, out.Estimate, labs); err == nil {
			if k := p.Alarms.Concern(out.Forecasts); k >= 0 {
				out.drivers = t.forecaster.Drivers(k)
			}
		}
		return err
	})
	if t.ForecastError != nil && p.Settings.ForecastsAt(f.Time) {
		out.Forecasts = p.Settings.NoForecasts(f.Time, t.Name)
	}
}

// ForecastScores says, for each target, how its horizons have lately done.
// Before the first step that means reading the history, so the targets work side by side.
func (p *Plant) ForecastScores() [][]sensor.ForecastScore {
	scores := make([][]sensor.ForecastScore, len(p.Targets))
	if p.Last.Time.IsZero() {
		return scores
	}
	_ = p.sideBySide(len(p.Targets), func(i int) error { // a target's failure is in its ForecastError
		if t := p.Targets[i]; t.ForecastError == nil { // one stands until the next step
			t.withForecaster(p, func(labs forecast.Labs) (err error) {
				scores[i], err = t.forecaster.Scores(p.Last.Time, labs)
				return err
			})
		}
		return nil
	})
	return scores
}

// withForecaster does nothing without horizons.
func (t *Target) withForecaster(p *Plant, use func(forecast.Labs) error) {
	if len(p.Settings.Horizons) == 0 {
		return
	}
	if t.forecaster == nil {
		t.forecaster = forecast.New(p.Settings, t.Target, p.history)
	}
	book, revision := t.Estimator.Labs()
	labs := forecast.Labs{Entries: book.Entries(), Revision: revision}
	if t.ForecastError = Guarded(func() error { return use(labs) }); t.ForecastError != nil {
		t.forecaster = nil
	}
}

// resumeAhead takes up the stored forecasts and outlooks that the settings still call for.
func (t *Target) resumeAhead(s sensor.Settings, saved Saved) {
	for _, f := range saved.Forecasts {
		if slices.Contains(s.Horizons, f.Horizon()) {
			t.Forecasts = append(t.Forecasts, f)
		}
	}
	for _, o := range saved.Outlooks {
		if slices.Contains(t.Limits, o.Limit) {
			t.Outlooks = append(t.Outlooks, o)
		}
	}
}

// CatchUpOutlooks makes the outlooks anew of the targets that have had a lab or been restored, since the next step may be a
// day away. It returns them, and the alarms that were raised or cleared. Every frame that has ended by now must have had its step.
func (p *Plant) CatchUpOutlooks(now time.Time) (made [][]sensor.Outlook, changes []sensor.Alarm, err error) {
	for _, t := range p.Targets {
		if t.caughtUp || len(t.Limits) == 0 || p.Last.Values == nil {
			continue
		}
		t.caughtUp = true
		latest := t.Latest.Estimate
		if now.Sub(latest.Time) > time.Hour {
			latest = sensor.NoEstimate(now, t.Name)
		}
		latest.Time = now
		err = errors.Join(err, Guarded(func() error {
			outlooks, err := t.periods.Step(p.Last, latest, t.results(p, now))
			if outlooks != nil {
				t.Outlooks, made = outlooks, append(made, outlooks)
				changes = append(changes, p.Alarms.CheckPeriods(outlooks, t.periods.Closed())...)
			}
			return err
		}))
	}
	return made, changes, err
}

// results returns those that an outlook counts at now.
func (t *Target) results(p *Plant, now time.Time) []sensor.Result {
	if p.Book == nil {
		book, _ := t.Estimator.Labs()
		return book.ResultsAfter(t.periods.Since(now))
	}
	results := p.Book(t.Name).ResultsAfter(t.periods.Since(now))
	if toCome := func(r sensor.Result) bool { return r.SampledAt.After(now) || r.FirstReported.After(now) }; slices.ContainsFunc(results, toCome) {
		return slices.DeleteFunc(slices.Clone(results), toCome)
	}
	return results
}

func (out *TargetOutput) ahead() alarm.Ahead {
	return alarm.Ahead{Estimate: out.Estimate, Forecasts: out.Forecasts, Drivers: out.drivers}
}
