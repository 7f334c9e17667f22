package plant

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/estimator"
)

// emptyHistory holds nothing, and cannot be read while it has a fault.
type emptyHistory struct{ fault error }

func (h *emptyHistory) Frames(_, _ time.Time, _ func(sensor.Frame)) error { return h.fault }
func (h *emptyHistory) Model(string) (*estimator.Model, error)            { return nil, h.fault }

func (h *emptyHistory) Estimates(_ string, _, _ time.Time, _ func(sensor.Estimate)) error {
	return h.fault
}

func dailyPlant(h estimator.History) (*Plant, sensor.Frame) {
	s := sensor.Settings{Step: 24 * time.Hour, Horizons: []time.Duration{24 * time.Hour}, Model: sensor.DefaultModel,
		Inputs: []sensor.Input{{Name: "flow"}}, Targets: []sensor.Target{{Name: "cod", Limits: []sensor.Limit{{Value: 60, Over: sensor.Month}}}}}
	return New(s, alarm.NewPanel(s, alarm.Settings{}, nil), h),
		sensor.Frame{Time: time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC), Values: []float64{1}, States: []sensor.InputState{sensor.Fresh}}
}

func TestACrashRaisesTheAlarmForALostEstimate(t *testing.T) {
	p, frame := dailyPlant(&emptyHistory{})
	p.Annotate = func(*sensor.Estimate, sensor.Frame) { panic("a slip") }
	out := p.Step(frame)
	if !slices.ContainsFunc(out.Alarms, func(a sensor.Alarm) bool { return a.Name == sensor.EstimateUnavailable && a.Cause == sensor.Crashed }) {
		t.Errorf("the alarms are %+v, after %v", out.Alarms, out.Targets[0].Crash)
	}
}

func TestACrashInAnAlarmsRuleDoesNotStopThePlant(t *testing.T) {
	p, frame := dailyPlant(&emptyHistory{})
	p.Alarms, p.Last = nil, frame
	if _, _, err := p.CatchUpOutlooks(frame.Time); !errors.Is(err, errPanic) {
		t.Errorf("catching up gave %v", err)
	}
	if crash := p.Step(frame).Targets[0].Crash; !errors.Is(crash, errPanic) {
		t.Errorf("the step gave %v", crash)
	}
}

func TestACrashInAFormulaIsReported(t *testing.T) {
	p, frame := dailyPlant(&emptyHistory{})
	slip := &sensor.Formula{Operands: []int{0}, Of: func([]float64) float64 { panic("a slip") }}
	p.Settings.Inputs = append(p.Settings.Inputs, sensor.Input{Name: "load", Formula: slip})
	frame.Values, frame.States = append(frame.Values, 0), append(frame.States, sensor.Fresh)
	if crash := New(p.Settings, p.Alarms, &emptyHistory{}).Step(frame).Targets[0].Crash; crash == nil || !strings.Contains(crash.Error(), "a slip") {
		t.Errorf("the step gave %v", crash)
	}
}

func TestAskingForScoresDoesNotHideWhyTheForecastsFailed(t *testing.T) {
	unreadable := errors.New("unreadable")
	h := &emptyHistory{unreadable}
	p, frame := dailyPlant(h)
	p.Step(frame)
	h.fault = nil
	if p.ForecastScores(); !errors.Is(p.Targets[0].ForecastError, unreadable) {
		t.Errorf("the error is %v", p.Targets[0].ForecastError)
	}
	frame.Time = frame.Time.Add(p.Settings.Step)
	if p.Step(frame); p.Targets[0].ForecastError != nil {
		t.Errorf("after a good step the error is %v", p.Targets[0].ForecastError)
	}
}
