// Package sensor turns readings into frames, and frames and labs into estimates.
// It has no I/O, clock or goroutine of its own: time and history are inputs, so
// the daemon and the backtest run the same code and get the same numbers.
package sensor

import (
	"slices"
	"time"
)

// Settings describes one plant.
type Settings struct {
	// Step is the length of a frame.
	Step time.Duration
	// Lateness is how long after its end a frame still takes readings.
	Lateness time.Duration
	// Location is the plant's time zone; nil means UTC.
	Location *time.Location
	// DayStarts is the time on the plant's clock at which a permit's day begins.
	DayStarts time.Duration
	Inputs    []Input
	Targets   []Target
	Model     ModelSettings
	// Horizons says how far ahead to forecast, in whole steps and shortest first.
	Horizons []time.Duration
	// Running tells when the plant is in operation; nil means always.
	Running *Condition
	// Maintenance lists periods whose data must not teach the model.
	Maintenance []Period
}

// Input is one of the plant's sensors.
type Input struct {
	Name, Unit string
	// Was is its former name, if any.
	Was string
	// Flow marks the plant's throughput, which paces the features.
	Flow bool
	// Delay is the known dead time between this input and the effluent.
	Delay time.Duration
	// Min and Max bound valid readings; nil means no bound.
	Min, Max *float64
	// StaleAfter is how long the last value is held; zero picks a default.
	StaleAfter time.Duration
	// FrozenAfter is how long a value may stay exactly the same; zero picks a
	// default and a negative value turns the check off.
	FrozenAfter time.Duration
	// KeepSpikes turns the removal of isolated spikes off.
	KeepSpikes bool
	// ByException marks an input that is sent only when it changes.
	ByException bool
	// Formula, unless nil, computes the input from others.
	Formula *Formula
	// LabDelay, unless zero, marks an input that the lab measures. It is the reporting delay assumed where none is stated.
	LabDelay time.Duration
}

// Target is one quantity that the lab measures and the sensor estimates.
type Target struct {
	Name, Unit string
	// Limit and Floor are the most and the least that one sample may hold; nil means none.
	Limit, Floor *float64
	// Limits bound the means of periods, in which a result below the detection limit counts by NonDetect.
	Limits    []Limit
	NonDetect NonDetect
	// LabDelay is the reporting delay assumed for a filed lab that states none.
	LabDelay time.Duration
	// Composite is the length of a sample that states no start; zero makes it a grab sample.
	Composite time.Duration
	// Was is its former name, if any.
	Was string
}

// Breaks reports whether a sample of that value would be over the limit or under the floor.
func (t Target) Breaks(value float64) bool {
	return t.Limit != nil && value > *t.Limit || t.Floor != nil && value < *t.Floor
}

// Method names a way of estimating.
type Method string

// The methods. SEL and PCALSSVM are the published ones.
const (
	Stack    Method = "stack"
	SEL      Method = "sel"
	PCALSSVM Method = "pca-lssvm"
	PLS      Method = "pls"
)

// Methods lists every method, the default first.
var Methods = []Method{Stack, SEL, PCALSSVM, PLS}

// ModelSettings says how models are fitted. Start from DefaultModel.
type ModelSettings struct {
	Method Method
	// Coverage is the share of labs that should fall inside the interval.
	Coverage float64
	// MaxRows is how many of the newest labs a fit uses.
	MaxRows int
	// RefitEvery is the longest time that a new lab waits for a refit.
	RefitEvery time.Duration
	// RefitLabs is how many new labs bring a refit forward; zero means a
	// number that grows with the labs already fitted.
	RefitLabs int
}

// DefaultModel holds the settings that the accuracy figures are measured with.
var DefaultModel = ModelSettings{Method: Stack, Coverage: 0.9, MaxRows: 1000, RefitEvery: 90 * 24 * time.Hour}

// Condition holds while an input lies within bounds; nil means no bound.
type Condition struct {
	Input        string
	Above, Below *float64
}

// Period is the time from From up to and including To.
type Period struct {
	From, To time.Time
}

// InputIndex returns the position of the named input, or -1.
func (s Settings) InputIndex(name string) int {
	return slices.IndexFunc(s.Inputs, func(in Input) bool { return in.Name == name })
}

// TargetIndex returns the position of the named target, or -1.
func (s Settings) TargetIndex(name string) int {
	return slices.IndexFunc(s.Targets, func(t Target) bool { return t.Name == name })
}

// Validity is how long a frame and its estimates speak for the present. The next
// is due a step and the lateness later; one more step allows for a delay.
func (s Settings) Validity() time.Duration { return 2*s.Step + s.Lateness }

// FrameEnd returns the stamp of the frame (end - Step, end] that holds t.
// The grid counts from the Unix epoch.
func (s Settings) FrameEnd(t time.Time) time.Time {
	ns, step := t.UnixNano(), int64(s.Step)
	end := ns / step * step
	if end < ns {
		end += step
	}
	return time.Unix(0, end).UTC()
}
