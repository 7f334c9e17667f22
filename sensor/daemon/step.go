package daemon

import (
	"slices"

	"softsensor/sensor"
)

// step estimates every target at a closed frame.
func (e *engine) step(f sensor.Frame) {
	measured := slices.Contains(f.States, sensor.Fresh)
	if imported := !f.Time.After(e.last.Time); imported || !measured && f.Time.Before(e.time.since) {
		// Nobody waited for an estimate of this time, and InfluxDB may hold a better one.
		if measured {
			e.journal.AddFrame(f)
		}
		return
	}
	e.counters.Frames++
	crashed := false
	e.raise(e.alarms.CheckLabs(f.Time))
	for _, t := range e.targets {
		err := guarded(func() error {
			t.latest = t.estimator.Step(f)
			e.blameClocks(&t.latest, f)
			e.raise(e.alarms.CheckTarget(t.latest, t.estimator.Score()))
			return nil
		})
		if err != nil {
			e.intake.complain(e.Log, "an estimate failed", "target", t.Name, "error", err)
			t.latest, crashed = sensor.NoEstimate(f.Time, t.Name, sensor.Reason{Cause: sensor.Crashed, Detail: err.Error()}), true
			if m := t.estimator.Model(); m != nil {
				t.broken = m.Record.ID
			}
		}
		e.journal.AddEstimate(t.latest)
		if e.Estimated != nil {
			e.Estimated(t.latest)
		}
	}
	e.journal.AddFrame(f)
	if !e.settings.DataClock {
		e.journal.SetWallClock(e.now())
		e.commits.published = true
	}
	e.last, e.unpublished = f, true
	e.askForFits()
	if crashed {
		e.fault(e.loadTargets())
	}
}

// blameClocks adds the cause when an input is missing because its gateway's clock is wrong.
func (e *engine) blameClocks(estimate *sensor.Estimate, f sensor.Frame) {
	for i, input := range e.intake.inputs {
		if input.skew != 0 && !f.States[i].Sound() && estimate.Quality != sensor.Good {
			estimate.Reasons = append(estimate.Reasons, sensor.Reason{Cause: sensor.InputSkewed, Input: e.plant.Inputs[i].Name, Detail: input.note()})
			return
		}
	}
}

// current is what the target's estimate is now, which is none while the clock is in doubt.
func (e *engine) current(t *target) sensor.Estimate {
	if e.time.doubt != "" {
		return sensor.NoEstimate(e.time.doubtShown, t.Name, sensor.Reason{Cause: sensor.ClockInDoubt, Detail: e.time.doubt})
	}
	return t.latest
}

// publish gives the broker the current estimates, and never those of a backlog.
func (e *engine) publish() {
	if !e.unpublished || len(e.ready) > 0 || e.settings.DataClock && (len(e.inbox) > 0 || e.broker.Draining()) {
		return
	}
	e.unpublished = false
	for _, t := range e.targets {
		estimate := e.current(t)
		// The next is due a step and the lateness later; one more step allows for a delay.
		validUntil := estimate.Time.Add(2*e.plant.Step + e.plant.Lateness)
		if estimate.Target != "" && (e.time.doubt != "" || validUntil.After(e.now())) {
			e.broker.PublishEstimate(estimate, validUntil)
		}
	}
}

// raise makes changes of alarms known.
func (e *engine) raise(changes []sensor.Alarm) {
	for _, alarm := range changes {
		e.journal.AddAlarm(alarm)
		e.broker.PublishAlarm(alarm)
		if alarm.Active {
			e.Log.Warn("alarm raised", "alarm", alarm.Name, "target", alarm.Target, "message", alarm.Message)
		}
	}
}

// retire withdraws the stored alarms, and their targets, that the config no longer has.
func (e *engine) retire(stored []sensor.Alarm) {
	current := e.alarms.All()
	for _, old := range stored {
		if slices.ContainsFunc(current, func(a sensor.Alarm) bool { return a.Name == old.Name && a.Target == old.Target }) {
			continue
		}
		if old.Active {
			e.journal.AddAlarm(sensor.Alarm{Name: old.Name, Target: old.Target, Since: later(e.now(), old.Since.Add(1))})
		}
		e.broker.WithdrawAlarm(old)
		if old.Target != "" && e.plant.TargetIndex(old.Target) < 0 {
			e.broker.WithdrawEstimate(old.Target)
		}
	}
}
