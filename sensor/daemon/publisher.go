package daemon

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
)

// publisher gives the broker what is true now: the current estimates, and the alarms.
type publisher struct {
	*shared
	broker *mqtt.Client
	// outdated is set while the broker has older estimates than the targets.
	outdated bool
}

// current is what the target's estimate is now, which is none while the clock is in doubt.
func (p *publisher) current(t *plant.Target) sensor.Estimate {
	if doubt := p.time.doubt(); doubt.why != "" {
		return sensor.NoEstimate(doubt.frame, t.Name, sensor.Reason{Cause: sensor.ClockInDoubt, Detail: doubt.why})
	}
	return t.Latest.Estimate
}

// publish sends the estimates that are still valid.
func (p *publisher) publish() {
	p.outdated = false
	s := p.settings.Sensor
	for _, t := range p.plant.Targets {
		estimate := p.current(t)
		// The next is due a step and the lateness later; one more step allows for a delay.
		validUntil := estimate.Time.Add(2*s.Step + s.Lateness)
		if estimate.Target != "" && (p.time.doubt().why != "" || validUntil.After(p.time.now())) {
			p.broker.PublishEstimate(estimate, validUntil)
		}
	}
}

// raise makes changes of alarms known.
func (p *publisher) raise(changes []sensor.Alarm) {
	for _, a := range changes {
		p.journal.AddAlarm(a)
		p.broker.PublishAlarm(a)
		if a.Active {
			p.Log.Warn("alarm raised", "alarm", a.Name, "target", a.Target, "message", a.Message)
		}
	}
}

// checkLabs raises what a lab calls for without waiting for a frame, and keeps the alarms' words current.
func (p *publisher) checkLabs() {
	p.raise(p.plant.Alarms.CheckLabs(p.time.now()))
	for _, a := range p.plant.Alarms.Reworded() {
		if p.broker.PublishAlarm(a); a.Name == sensor.LabExceeded {
			p.Log.Warn("alarm still raised", "alarm", a.Name, "target", a.Target, "message", a.Message)
		}
	}
}

// resume publishes every alarm, and withdraws the stored ones, and their targets, that the config no longer has.
func (p *publisher) resume(stored []sensor.Alarm) {
	current := p.plant.Alarms.All()
	for _, a := range current {
		p.broker.PublishAlarm(a)
	}
	for _, old := range stored {
		if slices.ContainsFunc(current, func(a sensor.Alarm) bool { return a.Name == old.Name && a.Target == old.Target }) {
			continue
		}
		if old.Active {
			p.journal.AddAlarm(sensor.Alarm{Name: old.Name, Target: old.Target, Since: sensor.Later(p.time.now(), old.Since.Add(1))})
		}
		p.broker.WithdrawAlarm(old)
		if old.Target != "" && p.settings.Sensor.TargetIndex(old.Target) < 0 {
			p.broker.WithdrawEstimate(old.Target)
		}
	}
}

func (p *publisher) show(s *status.Snapshot) {
	for i, t := range p.plant.Targets {
		s.Targets[i].Estimate = status.EstimateOf(p.current(t), s.Time)
	}
	if why := p.time.doubt().why; why != "" {
		addProblem(s, "%s", why)
	}
	link := p.broker.State()
	s.Broker.Connected, s.Broker.Error, s.Counters.Reconnects = link.Connected, link.Error, int64(max(0, link.Connections-1))
	if !link.Connected {
		addProblem(s, "there is no connection to the broker: %s", link.Error)
	}
	s.Problems = append(s.Problems, link.Warnings(time.Now())...)
}
