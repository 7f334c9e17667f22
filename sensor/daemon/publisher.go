package daemon

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/notify"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

// publisher gives the broker what is true now: the current estimates, forecasts and outlooks, and the alarms.
type publisher struct {
	*shared
	broker   *mqtt.Client
	notifier *notify.Notifier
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

// forecasts is the same for the target's forecasts.
func (p *publisher) forecasts(t *plant.Target) []sensor.Forecast {
	if doubt := p.time.doubt(); doubt.why != "" && len(t.Forecasts) > 0 {
		return p.settings.Sensor.NoForecasts(doubt.frame, t.Name)
	}
	return t.Forecasts
}

// validUntil is when something made at a frame, and then every so often, is out of date. One more turn allows for a delay.
func (p *publisher) validUntil(made time.Time, every time.Duration) (until time.Time, valid bool) {
	s := p.settings.Sensor
	until = made.Add(2*max(s.Step, every) + s.Lateness)
	return until, p.time.doubt().why != "" || until.After(p.time.now())
}

// catchUp makes the outlooks that new labs call for, unless a frame has yet to close or the history is being replayed.
func (p *publisher) catchUp(closed time.Time) error {
	now := p.time.now()
	if now.Sub(closed) >= p.settings.Sensor.Step || p.settings.DataClock || p.time.doubt().why != "" {
		return nil
	}
	made, changes, err := p.plant.CatchUpOutlooks(now)
	for _, outlooks := range made {
		p.journal.AddAhead(nil, outlooks)
		p.outdated = true
	}
	p.raise(changes)
	return err
}

// publish sends what is still valid.
func (p *publisher) publish() {
	p.outdated = false
	for _, t := range p.plant.Targets {
		estimate := p.current(t)
		if until, valid := p.validUntil(estimate.Time, 0); valid && estimate.Target != "" {
			p.broker.PublishEstimate(estimate, until)
		}
		if forecasts := p.forecasts(t); len(forecasts) > 0 {
			if until, valid := p.validUntil(forecasts[0].MadeAt, time.Minute); valid {
				p.broker.PublishForecasts(forecasts, until)
			}
		}
		if len(t.Outlooks) > 0 {
			if until, valid := p.validUntil(t.Outlooks[0].Time, time.Hour); valid {
				p.broker.PublishOutlooks(t.Outlooks, until)
			}
		}
	}
}

// raise makes changes of alarms known.
func (p *publisher) raise(changes []sensor.Alarm) {
	p.notifier.Observe(changes, p.time.shown())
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
	changes, crash := p.plant.CheckLabs(p.time.now())
	if p.raise(changes); crash != nil {
		p.complaints.warn("the labs' alarms cannot be judged", "error", crash)
	}
	reworded := p.plant.Alarms.Reworded()
	p.notifier.Observe(reworded, p.time.shown())
	for _, a := range reworded {
		if p.broker.PublishAlarm(a); a.Name == sensor.LabExceeded {
			p.Log.Warn("alarm still raised", "alarm", a.Name, "target", a.Target, "message", a.Message)
		}
	}
}

// resume publishes every alarm, and withdraws the stored ones, and their targets, that the config no longer has.
func (p *publisher) resume(stored []sensor.Alarm) {
	current := p.plant.Alarms.All()
	p.notifier.Observe(current, p.time.shown()) // news only to a new destination
	for _, a := range current {
		p.broker.PublishAlarm(a)
	}
	for _, old := range stored {
		if slices.ContainsFunc(current, func(a sensor.Alarm) bool { return a.Name == old.Name && a.Target == old.Target }) {
			continue
		}
		if old.Active {
			ended := sensor.Alarm{Name: old.Name, Target: old.Target, Since: sensor.Later(p.time.now(), old.Since.Add(1))}
			p.journal.AddAlarm(ended)
			p.notifier.Observe([]sensor.Alarm{ended}, p.time.shown())
		}
		p.broker.WithdrawAlarm(old)
		if old.Target != "" && p.settings.Sensor.TargetIndex(old.Target) < 0 {
			p.broker.Withdraw(old.Target, mqtt.Estimates, mqtt.Forecasts, mqtt.Outlooks)
		} else if old.Name == sensor.PeriodAtRisk { // its target has no limit over a period any more
			p.broker.Withdraw(old.Target, mqtt.Outlooks)
		}
	}
	for _, t := range p.plant.Targets {
		if old, _ := p.db.Forecasts.Latest(t.Name, store.Forever); old != nil && len(p.settings.Sensor.Horizons) == 0 {
			p.broker.Withdraw(t.Name, mqtt.Forecasts)
		}
	}
}

func (p *publisher) show(s *status.Snapshot) {
	for i, t := range p.plant.Targets {
		s.Targets[i].Estimate = status.EstimateOf(p.current(t), s.Time)
		s.Targets[i].Forecasts = status.ForecastsOf(p.forecasts(t))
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
	s.Notifications = p.notifier.Status()
	for _, d := range s.Notifications {
		if d.Error != "" {
			addProblem(s, "alarms do not reach %s, and wait (%d): %s", d.Name, d.Waiting, d.Error)
		}
	}
}
