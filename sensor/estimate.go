package sensor

import (
	"math"
	"time"
)

// Quality says how far an estimate can be trusted.
type Quality string

// A Bad estimate has a reason and no number.
const (
	Good      Quality = "good"
	Uncertain Quality = "uncertain"
	Bad       Quality = "bad"
)

// Estimate is the sensor's word on one target at one frame. An absent number is NaN.
type Estimate struct {
	Time   time.Time
	Target string
	Value  float64
	// Lower and Upper bound the interval, once there is evidence for one.
	Lower, Upper float64
	// Exceedance is the probability that a lab would read above the limit.
	Exceedance float64
	// Spread is the model's own doubt before calibration. It is stored so that
	// the error can be weighed when the lab arrives.
	Spread  float64
	Quality Quality
	// Reasons is empty for a Good estimate.
	Reasons Reasons
	// Verdict is the scoreboard's as it stood. It is not stored.
	Verdict Verdict
	// Model is the ID of the model that made it, or empty.
	Model string
	// Replayed marks one that was made afterwards from imported history, and never published.
	Replayed bool
}

// NoEstimate returns a Bad estimate.
func NoEstimate(t time.Time, target string, why ...Reason) Estimate {
	nan := math.NaN()
	return Estimate{Time: t, Target: target, Value: nan, Lower: nan, Upper: nan, Exceedance: nan, Spread: nan, Quality: Bad, Reasons: why}
}

// Driver is one input's share in an estimate.
type Driver struct {
	Input string
	// Effect is how far the estimate would fall, in the target's unit, had
	// the input been at its usual level.
	Effect float64
}

// Influence is how much an input matters to a model over its training labs.
type Influence struct {
	Input string
	// Share sums to one over the inputs.
	Share float64
	// Delay is the typical age of the input's values that matter.
	Delay time.Duration
}

// Member is one part of the ensemble.
type Member struct {
	Name   string
	Weight float64
	// RMSE is the error of its forecasts made ahead of time; NaN without any.
	RMSE float64
}

// Accuracy compares numbers with the labs that came later. Without labs each is NaN.
type Accuracy struct {
	RMSE, MAE, R float64
}

// Score compares published estimates with holding the last lab, on the same labs.
type Score struct {
	// Replayed counts those of the Labs whose estimate was replayed.
	Replayed       int
	Labs           int
	Model, LastLab Accuracy
	// MeanRMSE is the error of the mean of the labs known at the time.
	MeanRMSE float64
	// Coverage is the share of labs inside their interval; NaN without intervals.
	Coverage float64
	Verdict  Verdict
}

// Verdict sums a Score up.
type Verdict string

// A model has skill when it clearly beats both the last lab and the labs' mean.
const (
	TooFewLabs Verdict = "too few labs"
	Skilled    Verdict = "skilled"
	NoSkill    Verdict = "no skill"
	Losing     Verdict = "losing" // clearly worse than the last lab
)

// Comparison sets one lab beside what was published for its sample time.
type Comparison struct {
	Result Result
	// Estimate is, for a composite, the flow-weighted mean over its window.
	Estimate Estimate
	// LastLab and MeanLab are the newest and the mean of the results known at the sample time.
	LastLab, MeanLab float64
}
