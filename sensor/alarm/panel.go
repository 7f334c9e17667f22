// Package alarm decides when alarms are raised and cleared. Each alarm has a
// rule, which turns the facts into a call, and the Panel follows the calls.
package alarm

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// Panel holds the state of every alarm. It is not safe for concurrent use.
type Panel struct {
	rules
	all []sensor.Alarm
	// labs is in the order of the targets.
	labs []labWatch
	// reworded marks, by position in all, the messages that Reworded has yet to return.
	reworded []bool
}

// rules holds what every rule may consult.
type rules struct {
	plant    sensor.Settings
	settings Settings
}

// call is what the facts call for: to raise, to clear, or neither, which is the deadband.
type call struct {
	raise, clear bool
	// message tells how things stand now. A rule may leave it out of an alarm that is and stays quiet.
	message string
	cause   sensor.Cause
	periods string
}

// alarmsOf lists the alarms that a target has, those of the permit first.
func alarmsOf(plant sensor.Settings, t sensor.Target) (names []sensor.AlarmName) {
	if t.Limit != nil || t.Floor != nil || slices.ContainsFunc(t.Limits, daily) {
		names = append(names, sensor.LabExceeded)
	}
	if t.Limit != nil || t.Floor != nil {
		names = append(names, sensor.LikelyExceedance)
		if len(plant.Horizons) > 0 {
			names = append(names, sensor.ExceedanceAhead)
		}
	}
	if len(t.Limits) > 0 {
		names = append(names, sensor.PeriodAtRisk)
	}
	if len(names) > 0 {
		names = append(names, sensor.SampleAdvised)
	}
	return append(names, sensor.EstimateUnavailable, sensor.LabOverdue, sensor.ModelLosing)
}

// NewPanel starts from what All returned before a restart, or from nil.
// Stored alarms that no longer apply are dropped.
func NewPanel(plant sensor.Settings, s Settings, stored []sensor.Alarm) *Panel {
	p := &Panel{rules: rules{plant, s.withDefaults(plant.Step)}, labs: make([]labWatch, len(plant.Targets))}
	for _, t := range plant.Targets {
		for _, name := range alarmsOf(plant, t) {
			p.all = append(p.all, sensor.Alarm{Name: name, Target: t.Name})
		}
	}
	p.all = append(p.all, sensor.Alarm{Name: sensor.ExportStalled})
	p.reworded = make([]bool, len(p.all))
	for _, old := range stored {
		if i := p.index(old.Name, old.Target); i >= 0 {
			p.all[i] = old
		}
	}
	return p
}

// All returns every alarm, raised or not.
func (p *Panel) All() []sensor.Alarm { return slices.Clone(p.all) }

// Reworded returns the alarms that stay active with another message than when they were last returned.
func (p *Panel) Reworded() (alarms []sensor.Alarm) {
	for i, a := range p.all {
		if p.reworded[i] {
			alarms = append(alarms, a)
		}
	}
	clear(p.reworded)
	return alarms
}

// AddLab takes a revision for any target. It counts from its ReportedAt.
func (p *Panel) AddLab(l *sensor.Lab) {
	if i := p.plant.TargetIndex(l.Target); i >= 0 {
		p.labs[i].waiting.Add(l)
	}
}

// RestoreLabs replaces every revision.
func (p *Panel) RestoreLabs(labs []*sensor.Lab) {
	for i, t := range p.plant.Targets {
		p.labs[i] = labWatch{waiting: lab.QueueOf(labs, t.Name)}
	}
}

// CheckLabs judges the labs reported by now, and returns the alarms that were
// raised or cleared. It needs no frame, so it can be called as a lab arrives.
func (p *Panel) CheckLabs(now time.Time) (changes []sensor.Alarm) {
	// After a restart, frames from before the report must not clear what it raised.
	for _, a := range p.all {
		if a.Name == sensor.LabExceeded && a.Since.After(now) {
			now = a.Since
		}
	}
	for i, t := range p.plant.Targets {
		w, at := &p.labs[i], p.index(sensor.LabExceeded, t.Name)
		if !w.admit(now) {
			continue
		}
		changes = append(changes, p.follow(sensor.SampleAdvised, t.Name, w.reported, 0, func(was sensor.Alarm) call {
			return call{clear: w.reported.After(was.Since)}
		})...)
		if at < 0 {
			continue
		}
		// The change is dated by the report, whenever it is noticed.
		since := slices.MaxFunc([]time.Time{w.reported, p.all[at].Since.Add(1)}, time.Time.Compare)
		changes = append(changes, p.follow(sensor.LabExceeded, t.Name, since, 0, func(sensor.Alarm) call { return labExceeded(p.rules, t, w, now) })...)
	}
	slices.SortStableFunc(changes, func(a, b sensor.Alarm) int { return a.Since.Compare(b.Since) })
	return changes
}

// CheckTarget takes a target's next estimate and its score, after CheckLabs, and returns the alarms that were raised or cleared.
func (p *Panel) CheckTarget(e sensor.Estimate, score sensor.Score) []sensor.Alarm {
	i := p.plant.TargetIndex(e.Target)
	if i < 0 {
		return nil
	}
	// An estimate speaks for its whole step, which is already part of the delay.
	delay := p.settings.Delay - p.plant.Step
	return slices.Concat(
		p.follow(sensor.LikelyExceedance, e.Target, e.Time, delay, func(was sensor.Alarm) call { return exceedance(p.rules, was, e, p.plant.Targets[i]) }),
		p.follow(sensor.SampleAdvised, e.Target, e.Time, delay, func(was sensor.Alarm) call { return sampleAdvice(was, e, p.plant.Targets[i], p.labs[i].reported) }),
		p.follow(sensor.EstimateUnavailable, e.Target, e.Time, delay, func(was sensor.Alarm) call { return unavailable(was, e) }),
		p.follow(sensor.LabOverdue, e.Target, e.Time, 0, func(was sensor.Alarm) call { return overdue(p.rules, was, e.Time, p.labs[i].rhythm) }),
		p.follow(sensor.ModelLosing, e.Target, e.Time, 0, func(was sensor.Alarm) call { return losing(was, score) }),
	)
}

// CheckPeriods takes a target's new outlooks, and those of periods that its newest lab
// has closed, and returns its alarm if that was raised or cleared.
func (p *Panel) CheckPeriods(outlooks, closed []sensor.Outlook) []sensor.Alarm {
	if len(outlooks) == 0 {
		return nil
	}
	now := outlooks[0].Time
	return p.follow(sensor.PeriodAtRisk, outlooks[0].Target, now, 0, func(was sensor.Alarm) call { return periodAtRisk(p.rules, was, now, slices.Concat(closed, outlooks)) })
}

// CheckExport returns the export's alarm if it was raised or cleared. stuckSince
// is when the export began to fail, and zero while it works.
func (p *Panel) CheckExport(now, stuckSince time.Time) []sensor.Alarm {
	return p.follow(sensor.ExportStalled, "", now, 0, func(sensor.Alarm) call { return exportStalled(p.rules, now, stuckSince) })
}

func (p *Panel) index(name sensor.AlarmName, target string) int {
	return slices.IndexFunc(p.all, func(a sensor.Alarm) bool { return a.Name == name && a.Target == target })
}

// follow applies the rule to the alarm, if the target has it. It returns the alarm once a call has lasted long enough to change it.
func (p *Panel) follow(name sensor.AlarmName, target string, now time.Time, delay time.Duration, rule func(was sensor.Alarm) call) []sensor.Alarm {
	i := p.index(name, target)
	if i < 0 {
		return nil
	}
	a := &p.all[i]
	c := rule(*a)
	if a.Active && c.message != "" && (c.message != a.Message || c.periods != a.Periods) {
		a.Message, a.Cause, a.Periods, p.reworded[i] = c.message, c.cause, c.periods, true
	}
	if a.Active && !c.clear || !a.Active && !c.raise {
		a.Pending = time.Time{}
		return nil
	}
	if a.Pending.IsZero() || a.Pending.After(now) {
		a.Pending = now
	}
	if now.Sub(a.Pending) < delay {
		return nil
	}
	*a, p.reworded[i] = sensor.Alarm{Name: name, Target: target, Active: !a.Active, Since: now}, false
	if a.Active {
		a.Message, a.Cause, a.Periods = c.message, c.cause, c.periods
	}
	return []sensor.Alarm{*a}
}
