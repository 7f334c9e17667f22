package sensor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// AlarmName names a condition, as it is published.
type AlarmName string

// ExportStalled concerns the whole sensor, and the others one target each.
const (
	LikelyExceedance    AlarmName = "likely_exceedance"
	EstimateUnavailable AlarmName = "estimate_unavailable"
	LabOverdue          AlarmName = "lab_overdue"
	ModelLosing         AlarmName = "model_losing"
	ExportStalled       AlarmName = "export_stalled"
)

// AlarmSettings says when alarms change. Each zero field picks its default.
type AlarmSettings struct {
	// Probability is the chance of exceeding the limit that raises the alarm.
	// It clears below half of that.
	Probability float64
	// Deadband is how far under the limit, as a share of it, the estimate must
	// also fall to clear the alarm.
	Deadband float64
	// Delay is how long the estimates must call for a change before it is made.
	// The default is 30 minutes or 15 steps, whichever is shorter.
	Delay time.Duration
	// LabOverdueAfter is the longest wait for a lab. The default is learnt from each target's labs.
	LabOverdueAfter time.Duration
	// ExportStalledAfter is how long the export may make no progress.
	ExportStalledAfter time.Duration
}

// DefaultAlarms holds the defaults that do not depend on the plant.
var DefaultAlarms = AlarmSettings{Probability: 0.5, Deadband: 0.05, ExportStalledAfter: 15 * time.Minute}

// Alarm is the state of one condition. It can be stored as JSON.
type Alarm struct {
	Name AlarmName `json:"name"`
	// Target is empty for an alarm of the whole sensor.
	Target string `json:"target,omitempty"`
	Active bool   `json:"active"`
	// Since is when Active last changed; zero if it never has.
	Since time.Time `json:"since,omitzero"`
	// Message says why an active alarm was raised.
	Message string `json:"message,omitempty"`
	// Pending is when a change that is waiting out its delay was first called for.
	Pending time.Time `json:"pending,omitzero"`
}

// Alarms decides when alarms are raised and cleared. It is not safe for concurrent use.
type Alarms struct {
	plant    Settings
	settings AlarmSettings
	all      []Alarm
}

// NewAlarms starts from what All returned before a restart, or from nil.
// Stored alarms that no longer apply are dropped.
func NewAlarms(plant Settings, s AlarmSettings, stored []Alarm) *Alarms {
	s.Probability = cmp.Or(s.Probability, DefaultAlarms.Probability)
	s.Deadband = cmp.Or(s.Deadband, DefaultAlarms.Deadband)
	s.Delay = cmp.Or(s.Delay, min(30*time.Minute, 15*plant.Step))
	s.ExportStalledAfter = cmp.Or(s.ExportStalledAfter, DefaultAlarms.ExportStalledAfter)
	a := &Alarms{plant: plant, settings: s}
	for _, t := range plant.Targets {
		if t.Limit != nil {
			a.all = append(a.all, Alarm{Name: LikelyExceedance, Target: t.Name})
		}
		for _, name := range []AlarmName{EstimateUnavailable, LabOverdue, ModelLosing} {
			a.all = append(a.all, Alarm{Name: name, Target: t.Name})
		}
	}
	a.all = append(a.all, Alarm{Name: ExportStalled})
	for _, old := range stored {
		if alarm := a.find(old.Name, old.Target); alarm != nil {
			*alarm = old
		}
	}
	return a
}

// All returns every alarm, raised or not.
func (a *Alarms) All() []Alarm { return slices.Clone(a.all) }

// CheckTarget takes a target's next estimate, with its Estimator's Score and
// Results, and returns the alarms that were raised or cleared.
func (a *Alarms) CheckTarget(e Estimate, score Score, results []Result) []Alarm {
	i := a.plant.TargetIndex(e.Target)
	if i < 0 {
		return nil
	}
	// An estimate speaks for its whole step, which is already part of the delay.
	delay := a.settings.Delay - a.plant.Step
	return slices.Concat(
		a.find(LikelyExceedance, e.Target).follow(a.exceedance(e, a.plant.Targets[i]), e.Time, delay),
		a.find(EstimateUnavailable, e.Target).follow(unavailability(e), e.Time, delay),
		a.find(LabOverdue, e.Target).follow(a.overdue(e, results), e.Time, 0),
		a.find(ModelLosing, e.Target).follow(losingCall(e.Target, score), e.Time, 0),
	)
}

// CheckExport returns the export's alarm if it was raised or cleared. stuckSince
// is when the export began to fail, and zero while it works.
func (a *Alarms) CheckExport(now, stuckSince time.Time) []Alarm {
	call := alarmCall{clear: stuckSince.IsZero()}
	if !call.clear && now.Sub(stuckSince) >= a.settings.ExportStalledAfter {
		call.raise = fmt.Sprintf("nothing has reached InfluxDB since %s: check the server and its token; the estimates wait on disk", a.localTime(stuckSince))
	}
	return a.find(ExportStalled, "").follow(call, now, 0)
}

func (a *Alarms) find(name AlarmName, target string) *Alarm {
	for i := range a.all {
		if a.all[i].Name == name && a.all[i].Target == target {
			return &a.all[i]
		}
	}
	return nil
}

func (a *Alarms) localTime(t time.Time) string {
	return t.In(cmp.Or(a.plant.Location, time.UTC)).Format("2006-01-02 15:04 MST")
}

// alarmCall is what the facts call for: to raise with a message, to clear, or
// neither, which is the deadband.
type alarmCall struct {
	raise string
	clear bool
}

// follow returns the alarm if the call has lasted long enough to change it.
func (alarm *Alarm) follow(call alarmCall, now time.Time, delay time.Duration) []Alarm {
	if alarm == nil {
		return nil
	}
	if alarm.Active && !call.clear || !alarm.Active && call.raise == "" {
		alarm.Pending = time.Time{}
		return nil
	}
	if alarm.Pending.IsZero() || alarm.Pending.After(now) {
		alarm.Pending = now
	}
	if now.Sub(alarm.Pending) < delay {
		return nil
	}
	*alarm = Alarm{Name: alarm.Name, Target: alarm.Target, Active: !alarm.Active, Since: now, Message: call.raise}
	return []Alarm{*alarm}
}

func (a *Alarms) exceedance(e Estimate, t Target) alarmCall {
	if t.Limit == nil || e.Quality == Bad {
		return alarmCall{} // losing the estimate is no sign that the effluent has recovered
	}
	limit, calibrated := *t.Limit, !math.IsNaN(e.Exceedance)
	if e.Exceedance >= a.settings.Probability || !calibrated && e.Value > limit {
		amount := func(v float64) string { return strings.TrimSpace(fmt.Sprintf("%.5g %s", v, t.Unit)) }
		message := fmt.Sprintf("%s is estimated at %s against a limit of %s", t.Name, amount(e.Value), amount(limit))
		if calibrated {
			message += fmt.Sprintf("; the chance of being above it is %.0f%%", 100*e.Exceedance)
		}
		return alarmCall{raise: message + ". Take a sample to confirm"}
	}
	unlikely := !calibrated || e.Exceedance < a.settings.Probability/2
	return alarmCall{clear: unlikely && e.Value <= limit-a.settings.Deadband*math.Abs(limit)}
}

func unavailability(e Estimate) alarmCall {
	if e.Quality != Bad {
		return alarmCall{clear: true}
	}
	return alarmCall{raise: fmt.Sprintf("there is no estimate of %s: %s", e.Target, e.Reason)}
}

func losingCall(target string, s Score) alarmCall {
	if s.Verdict != Losing {
		// Between clearly worse and no worse lies the deadband.
		return alarmCall{clear: !(s.Model.RMSE > s.LastLab.RMSE) || s.Verdict == TooFewLabs}
	}
	return alarmCall{raise: fmt.Sprintf("over %d labs the estimates of %s were off by %.3g and the last lab by only %.3g (RMSE): check the probes and the labs' sample times",
		s.Labs, target, s.Model.RMSE, s.LastLab.RMSE)}
}
