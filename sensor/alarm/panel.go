// Package alarm decides when alarms are raised and cleared.
package alarm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

// Settings says when alarms change. Each zero field picks its default.
type Settings struct {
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

// Defaults holds the defaults that do not depend on the plant.
var Defaults = Settings{Probability: 0.5, Deadband: 0.05, ExportStalledAfter: 15 * time.Minute}

// Panel decides when alarms are raised and cleared. It is not safe for concurrent use.
type Panel struct {
	plant    sensor.Settings
	settings Settings
	all      []sensor.Alarm
}

// NewPanel starts from what All returned before a restart, or from nil.
// Stored alarms that no longer apply are dropped.
func NewPanel(plant sensor.Settings, s Settings, stored []sensor.Alarm) *Panel {
	s.Probability = cmp.Or(s.Probability, Defaults.Probability)
	s.Deadband = cmp.Or(s.Deadband, Defaults.Deadband)
	s.Delay = cmp.Or(s.Delay, min(30*time.Minute, 15*plant.Step))
	s.ExportStalledAfter = cmp.Or(s.ExportStalledAfter, Defaults.ExportStalledAfter)
	a := &Panel{plant: plant, settings: s}
	for _, t := range plant.Targets {
		if t.Limit != nil {
			a.all = append(a.all, sensor.Alarm{Name: sensor.LikelyExceedance, Target: t.Name})
		}
		for _, name := range []sensor.AlarmName{sensor.EstimateUnavailable, sensor.LabOverdue, sensor.ModelLosing} {
			a.all = append(a.all, sensor.Alarm{Name: name, Target: t.Name})
		}
	}
	a.all = append(a.all, sensor.Alarm{Name: sensor.ExportStalled})
	for _, old := range stored {
		if alarm := a.find(old.Name, old.Target); alarm != nil {
			*alarm = old
		}
	}
	return a
}

// All returns every alarm, raised or not.
func (a *Panel) All() []sensor.Alarm { return slices.Clone(a.all) }

// CheckTarget takes a target's next estimate, with its Estimator's Score and
// Results, and returns the alarms that were raised or cleared.
func (a *Panel) CheckTarget(e sensor.Estimate, score sensor.Score, results []sensor.Result) []sensor.Alarm {
	i := a.plant.TargetIndex(e.Target)
	if i < 0 {
		return nil
	}
	// An estimate speaks for its whole step, which is already part of the delay.
	delay := a.settings.Delay - a.plant.Step
	return slices.Concat(
		follow(a.find(sensor.LikelyExceedance, e.Target), a.exceedance(e, a.plant.Targets[i]), e.Time, delay),
		follow(a.find(sensor.EstimateUnavailable, e.Target), unavailability(e), e.Time, delay),
		follow(a.find(sensor.LabOverdue, e.Target), a.overdue(e, results), e.Time, 0),
		follow(a.find(sensor.ModelLosing, e.Target), losingCall(e.Target, score), e.Time, 0),
	)
}

// CheckExport returns the export's alarm if it was raised or cleared. stuckSince
// is when the export began to fail, and zero while it works.
func (a *Panel) CheckExport(now, stuckSince time.Time) []sensor.Alarm {
	call := alarmCall{clear: stuckSince.IsZero()}
	if !call.clear && now.Sub(stuckSince) >= a.settings.ExportStalledAfter {
		call.raise = fmt.Sprintf("nothing has reached InfluxDB since %s: check the server and its token; the estimates wait on disk", a.localTime(stuckSince))
	}
	return follow(a.find(sensor.ExportStalled, ""), call, now, 0)
}

func (a *Panel) find(name sensor.AlarmName, target string) *sensor.Alarm {
	for i := range a.all {
		if a.all[i].Name == name && a.all[i].Target == target {
			return &a.all[i]
		}
	}
	return nil
}

func (a *Panel) localTime(t time.Time) string {
	return t.In(cmp.Or(a.plant.Location, time.UTC)).Format("2006-01-02 15:04 MST")
}

// alarmCall is what the facts call for: to raise with a message, to clear, or
// neither, which is the deadband.
type alarmCall struct {
	raise string
	clear bool
}

// follow returns the alarm if the call has lasted long enough to change it.
func follow(alarm *sensor.Alarm, call alarmCall, now time.Time, delay time.Duration) []sensor.Alarm {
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
	*alarm = sensor.Alarm{Name: alarm.Name, Target: alarm.Target, Active: !alarm.Active, Since: now, Message: call.raise}
	return []sensor.Alarm{*alarm}
}

func (a *Panel) exceedance(e sensor.Estimate, t sensor.Target) alarmCall {
	if t.Limit == nil || e.Quality == sensor.Bad {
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

func unavailability(e sensor.Estimate) alarmCall {
	if e.Quality != sensor.Bad {
		return alarmCall{clear: true}
	}
	return alarmCall{raise: fmt.Sprintf("there is no estimate of %s: %s", e.Target, e.Reasons.String())}
}

func losingCall(target string, s sensor.Score) alarmCall {
	if s.Verdict != sensor.Losing {
		// Between clearly worse and no worse lies the deadband.
		return alarmCall{clear: !(s.Model.RMSE > s.LastLab.RMSE) || s.Verdict == sensor.TooFewLabs}
	}
	return alarmCall{raise: fmt.Sprintf("over %d labs the estimates of %s were off by %.3g and the last lab by only %.3g (RMSE): check the probes and the labs' sample times",
		s.Labs, target, s.Model.RMSE, s.LastLab.RMSE)}
}
