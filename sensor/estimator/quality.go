package estimator

import (
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

const (
	// At least one in inputsPerMeasured of the inputs that a model uses must be measured.
	inputsPerMeasured = 3
	// learningLabs is the count of labs below which every estimate is uncertain.
	learningLabs = 30
	// namedLevels is how many inputs at unsupported levels are named.
	namedLevels = 3
	// doubtFactor widens the interval of an estimate made from missing or unfamiliar inputs.
	doubtFactor = 1.3
	// overdueLabs is how many usual lab intervals, and minLabPatience how long at least, may pass
	// without a lab before estimates are uncertain. Their interval then widens, by at most maxDriftFactor.
	overdueLabs, minLabPatience, maxDriftFactor = 10, 24 * time.Hour, 5
)

// evidence is all that bears on the quality of one frame's estimate.
type evidence struct {
	frame   sensor.Frame
	serving *servingModel
	labs    *labSet
}

// refusal says why the frame deserves no estimate, or is nil.
func (e evidence) refusal() sensor.Reasons {
	measured, used := e.serving.filters.Measured(e.frame)
	if inputsPerMeasured*measured >= used && slices.ContainsFunc(e.frame.States, sensor.InputState.Sound) {
		return nil
	}
	return append(sensor.Reasons{{Cause: sensor.TooFewInputs}}, e.failedInputs()...)
}

// judge sets the estimate's quality and reasons, and widens its spread for them.
func (e evidence) judge(estimate *sensor.Estimate, target sensor.Target) {
	held := doubting(e.labs.newestHeld(), estimate, target)
	reasons := e.inputDoubts()
	if len(reasons) > 0 {
		estimate.Spread *= doubtFactor
	}
	samples := e.labs.samples
	newestLab := time.Unix(0, samples[len(samples)-1].known)
	patience := max(overdueLabs*e.serving.model.Recipe.LabInterval, minLabPatience)
	if silence := e.frame.Time.Sub(newestLab); silence > patience {
		// Drift that no lab corrects grows like a random walk.
		estimate.Spread *= min(math.Sqrt(float64(silence)/float64(patience)), maxDriftFactor)
		reasons = append(reasons, sensor.Reason{Cause: sensor.LabsOverdue, Time: newestLab.UTC()})
	}
	if len(samples) < learningLabs {
		reasons = append(reasons, sensor.Reason{Cause: sensor.Learning, Count: len(samples)})
	}
	if held != nil {
		reasons = slices.Insert(reasons, 0, sensor.Reason{Cause: sensor.LabInReview, Value: held.Value})
	} else if missed := e.serving.calibration.missed; missed != nil {
		reasons = append(reasons, sensor.Reason{Cause: sensor.LabMissed, Value: missed.Value})
	}
	score := e.labs.scoreboard()
	if estimate.Verdict = score.Verdict; score.Verdict == sensor.Losing {
		reasons = append(reasons, sensor.Reason{Cause: sensor.ScoreLosing, Count: score.Labs})
	}
	if estimate.Quality, estimate.Reasons = sensor.Good, reasons; len(reasons) > 0 {
		estimate.Quality = sensor.Uncertain
	}
}

func (e evidence) inputDoubts() (reasons sensor.Reasons) {
	s := e.serving
	if operating, why := s.settings.Operating(e.frame); !operating {
		reasons = append(reasons, why)
	}
	reasons = append(reasons, e.failedInputs()...)
	if s.filters.Unsettled > 0 {
		reasons = append(reasons, sensor.Reason{Cause: sensor.HistoryGap})
	}
	known := len(reasons)
	reasons = s.model.Support.Unsupported(s.filters, reasons)
	reasons = reasons[:min(len(reasons), known+namedLevels)]
	values := s.filters.Current(e.frame, s.scratch)
	if i, how := s.model.Experience.Novelty(values, s.scratch[len(values):]); i >= 0 {
		novel := sensor.Reason{Cause: how, Input: s.model.Recipe.Inputs[i].Name}
		// Of two doubts about one input, this says more.
		reasons = slices.DeleteFunc(reasons, func(r sensor.Reason) bool {
			return r.Input == novel.Input && (r.Cause == sensor.LevelUnsupported || r.Cause == sensor.PastUnsupported)
		})
		reasons = append(reasons, novel)
	}
	return reasons
}

func (e evidence) failedInputs() (failed sensor.Reasons) {
	for i, state := range e.frame.States {
		if state.Sound() {
			continue
		}
		cause := sensor.InputImputed
		if math.IsNaN(e.frame.Values[i]) {
			cause = sensor.InputFailed
		}
		failed = append(failed, sensor.Reason{Cause: cause, Input: e.serving.settings.Inputs[i].Name, State: state})
	}
	return failed
}
