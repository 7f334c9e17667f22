package plant

import (
	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/forecast"
)

// lookAhead adds the forecasts to the latest output. If they fail they are bad, and the estimate stands.
func (t *Target) lookAhead(p *Plant, f sensor.Frame) {
	if len(p.Settings.Horizons) == 0 {
		return
	}
	out := &t.Latest
	t.ForecastError = Guarded(func() (err error) {
		if t.forecaster == nil {
			t.forecaster = forecast.New(p.Settings, t.Target, p.history)
		}
		labs, revision := t.Estimator.Labs()
		if out.Forecasts, err = t.forecaster.Step(f, out.Estimate, labs, revision); err == nil {
			if k := p.Alarms.Concern(out.Forecasts); k >= 0 {
				out.drivers = t.forecaster.Drivers(k)
			}
		}
		return err
	})
	if t.ForecastError != nil {
		t.forecaster, out.Forecasts = nil, p.Settings.NoForecasts(f.Time, t.Name)
	}
}

// ForecastScores says how each horizon has lately done. There are none before the first step.
func (t *Target) ForecastScores() []sensor.ForecastScore {
	if t.forecaster == nil {
		return nil
	}
	return t.forecaster.Scores()
}

func (out *TargetOutput) ahead() alarm.Ahead {
	return alarm.Ahead{Estimate: out.Estimate, Forecasts: out.Forecasts, Drivers: out.drivers}
}
