package estimator

import (
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

const (
	// learningLabs is the count of labs below which every estimate is uncertain.
	learningLabs = 30
	// doubtFactor widens the interval of an estimate made from missing or unfamiliar inputs.
	doubtFactor = 1.3
	// overdueLabs is how many usual lab intervals may pass without a lab before
	// estimates are uncertain. Their interval then widens, by at most maxDriftFactor.
	overdueLabs, maxDriftFactor = 10, 5
)

// Step estimates the target at the frame. History must already show every
// earlier frame and estimate. It allocates only when a lab arrives or there is a reason to give.
func (e *Estimator) Step(f sensor.Frame) sensor.Estimate {
	estimate, err := e.step(f)
	if e.estimated = err == nil && estimate.Quality != sensor.Bad; err != nil {
		return sensor.NoEstimate(f.Time, e.target.Name, sensor.Reason{Cause: sensor.Crashed, Detail: err.Error()})
	}
	return estimate
}

func (e *Estimator) step(f sensor.Frame) (estimate sensor.Estimate, err error) {
	defer recoverAs(&err)
	t := f.Time.UnixNano()
	e.last = t
	if err := e.admit(f.Time); err != nil {
		return estimate, err
	}
	if e.live != nil {
		if err := e.catchUp(t - int64(e.settings.Step)); err != nil {
			return estimate, err
		}
		e.live.push(f)
	}
	estimate = sensor.NoEstimate(f.Time, e.target.Name)
	if e.working == nil {
		estimate.Reasons = sensor.Reasons{e.whyNoModel()}
		return estimate, nil
	}
	estimate.Model = e.model.Record.ID
	if !e.enoughInputs(f) {
		estimate.Reasons = append(sensor.Reasons{{Cause: sensor.TooFewInputs}}, e.failedInputs(f)...)
		return estimate, nil
	}

	e.model.Recipe.standardise(e.live.features(e.x))
	value, spread := e.working.predict(e.x, t)
	if math.IsNaN(value+spread) || math.IsInf(value+spread, 0) {
		estimate.Reasons = sensor.Reasons{{Cause: sensor.NoNumber}}
		return estimate, nil
	}
	reasons := e.inputDoubts(f)
	if len(reasons) > 0 {
		spread *= doubtFactor
	}
	if silence := time.Duration(t - e.samples[len(e.samples)-1].known); silence > e.labPatience() {
		// Drift that no lab corrects grows like a random walk.
		spread *= min(math.Sqrt(float64(silence)/float64(e.labPatience())), maxDriftFactor)
		reasons = append(reasons, sensor.Reason{Cause: sensor.LabsOverdue, Time: f.Time.Add(-silence)})
	}
	if len(e.samples) < learningLabs {
		reasons = append(reasons, sensor.Reason{Cause: sensor.Learning, Count: len(e.samples)})
	}
	estimate.Value, estimate.Spread, estimate.Quality = value, spread, sensor.Good
	if len(reasons) > 0 {
		estimate.Quality, estimate.Reasons = sensor.Uncertain, reasons
	}
	e.calibration.apply(&estimate, e.target.Limit, e.working.now().low >= 0)
	return estimate, nil
}

func (e *Estimator) labPatience() time.Duration {
	return max(overdueLabs*e.model.Recipe.LabInterval, 24*time.Hour)
}

// enoughInputs reports whether a third of the inputs that the model makes use of are measured.
func (e *Estimator) enoughInputs(f sensor.Frame) bool {
	r, used, sound := e.model.Recipe, 0, 0
	for i, source := range e.live.source {
		if r.Gain[i*r.levels()] > 0 {
			if used++; f.States[source].Sound() {
				sound++
			}
		}
	}
	return 3*sound >= used && slices.ContainsFunc(f.States, sensor.InputState.Sound)
}

// catchUp brings the filters of a model that has just taken over up to the frame before this one.
func (e *Estimator) catchUp(until int64) error {
	after, r := e.live.Time, e.model.Recipe
	if after == until {
		return nil
	}
	if after > until || (until-after)/int64(r.Step) > catchUpFrames {
		e.live.Time, after = 0, until-r.warmUp()
	}
	return window{after, until}.frames(e.history, e.live.push)
}

func (e *Estimator) whyNoModel() sensor.Reason {
	switch {
	case len(e.samples) < MinLabs:
		return e.tooFewLabs()
	case e.trouble != "":
		return sensor.Reason{Cause: sensor.ModelUnusable, Detail: e.trouble}
	case e.lastFit != nil && e.lastFit.Outcome != sensor.Promoted:
		return sensor.Reason{Cause: sensor.FitNotUsed, Detail: e.lastFit.Reason}
	}
	return sensor.Reason{Cause: sensor.FirstFit}
}

func (e *Estimator) inputDoubts(f sensor.Frame) (reasons sensor.Reasons) {
	if operating, why := e.settings.Operating(f); !operating {
		reasons = append(reasons, why)
	}
	reasons = append(reasons, e.failedInputs(f)...)
	if e.live.Unsettled > 0 {
		reasons = append(reasons, sensor.Reason{Cause: sensor.HistoryGap})
	}
	inputs := e.model.Recipe.Inputs
	values := e.scratch[:len(inputs)]
	for i := range inputs {
		values[i] = e.live.current(f, i)
	}
	if i, how := e.model.Experience.novelty(values, e.scratch[len(inputs):]); i >= 0 {
		reasons = append(reasons, sensor.Reason{Cause: how, Input: inputs[i].Name})
	}
	return reasons
}

func (e *Estimator) failedInputs(f sensor.Frame) (failed sensor.Reasons) {
	for i, state := range f.States {
		if state.Sound() {
			continue
		}
		cause := sensor.InputImputed
		if math.IsNaN(f.Values[i]) {
			cause = sensor.InputFailed
		}
		failed = append(failed, sensor.Reason{Cause: cause, Input: e.settings.Inputs[i].Name, State: state})
	}
	return failed
}
