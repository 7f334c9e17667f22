package plant

import (
	"errors"
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/forecast"
	"softsensor/sensor/permit"
)

// Target is one estimated quantity.
type Target struct {
	sensor.Target
	Estimator *estimator.Estimator
	// Latest is its newest output; the estimate is zero before the first frame.
	Latest TargetOutput
	// Forecasts and Outlooks are the newest that it has had, since not every frame gives them.
	Forecasts []sensor.Forecast
	Outlooks  []sensor.Outlook
	Pinned    bool
	// Problem says why its stored model does not serve.
	Problem string
	// ForecastError says why the latest forecasts failed.
	ForecastError error

	periods *permit.Watcher
	// caughtUp is set while CatchUpOutlooks has seen all its labs.
	caughtUp bool
	// forecaster is nil until it is first needed, since it has to read the history.
	forecaster *forecast.Forecaster
	// fitted is the time of its newest fit.
	fitted time.Time
	// broken names a model that has made the estimator panic.
	broken string
	// budget is its share of the plant's, or zero.
	budget int
}

// TargetOutput is what one frame gives for one target.
type TargetOutput struct {
	Estimate sensor.Estimate
	// Forecasts has one for each horizon, at most once a minute, and otherwise none.
	Forecasts []sensor.Forecast
	// Outlooks has one for each limit over a period when they are due, and otherwise none.
	Outlooks []sensor.Outlook
	// Crash is set if the step panicked. The target must then be restored, which leaves that model out.
	Crash error

	// The alarms judge by these, as they stood at the frame.
	score   sensor.Score
	closed  []sensor.Outlook
	drivers []sensor.Driver
}

func (t *Target) step(p *Plant, f sensor.Frame) TargetOutput {
	err := Guarded(func() error {
		t.Latest = TargetOutput{Estimate: t.Estimator.Step(f), score: t.Estimator.Score()}
		if len(t.Limits) > 0 {
			// If the history cannot be read, the estimate says so and the outlooks stay due.
			t.Latest.Outlooks, _ = t.periods.Step(f, t.Latest.Estimate, t.results(p, f.Time))
			t.Latest.closed = t.periods.Closed()
		}
		t.economise()
		if p.Annotate != nil {
			p.Annotate(&t.Latest.Estimate, f)
		}
		return nil
	})
	if err != nil {
		t.Latest = TargetOutput{Estimate: sensor.NoEstimate(f.Time, t.Name, sensor.Reason{Cause: sensor.Crashed, Detail: err.Error()}), Crash: err, score: t.Latest.score}
		if m := t.Estimator.Model(); m != nil {
			t.broken = m.Record.ID
		}
	}
	t.lookAhead(p, f)
	if t.Latest.Forecasts != nil {
		t.Forecasts = t.Latest.Forecasts
	}
	if t.Latest.Outlooks != nil {
		t.Outlooks = t.Latest.Outlooks
	}
	return t.Latest
}

// DueFit returns the fit that is due at now, or nil. There is at most one for each moment.
func (t *Target) DueFit(now time.Time) (request *estimator.FitRequest, err error) {
	if now.IsZero() || now.Equal(t.fitted) {
		return nil, nil
	}
	err = Guarded(func() error { request = t.Estimator.DueFit(now); t.economise(); return nil })
	return request, err
}

// Install notes a fit's outcome, and lets its model serve if it was promoted and nothing is pinned.
func (t *Target) Install(fit estimator.Fit) {
	t.Estimator.Install(fit)
	t.economise()
	if t.fitted = fit.Record.Time; fit.Record.Outcome == sensor.Promoted {
		t.Problem, t.broken = "", ""
	}
}

func (t *Target) economise() {
	if t.budget > 0 {
		t.Estimator.Shed(t.budget)
	}
}

var errPanic = errors.New("the program has crashed on it")

// Guarded turns a panic into an error, so that one bad model or message does not stop the plant.
func Guarded(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanic, cause)
		}
	}()
	return run()
}
