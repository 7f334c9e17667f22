package report

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/permit"
)

// limitJudge sets a month's labs and warnings against the limits. Its times are the Month's.
type limitJudge struct {
	records         Records
	from, to, until time.Time
}

// watch is what a target's published outlooks show of the limits that were watched.
type watch struct {
	// atRisk has each period that had an outlook, with when the alarm first named it, if it did.
	atRisk map[limitPeriod]permit.Warnings
	// former lists the limits that were watched in the month, and are no longer in the config.
	former []string
}

type limitPeriod struct {
	limit string
	from  int64
}

// watches reads them by target. One alarm serves all of a target's limits over
// periods, so only the outlooks can tell which of them it stood for.
func (j limitJudge) watches() (map[string]*watch, error) {
	r, watches, alarms, since := j.records, map[string]*watch{}, map[string]permit.Warnings{}, j.from
	for _, t := range r.Settings.Targets {
		watches[t.Name] = &watch{atRisk: map[limitPeriod]permit.Warnings{}}
		alarms[t.Name] = permit.AlarmWarnings(r.Alarms, t.Name, sensor.PeriodAtRisk)
		for _, limit := range t.Limits {
			if from, to := permit.Bounds(r.Settings, limit.Over, j.from); !to.After(j.until) {
				since = sensor.Earlier(since, from)
			}
		}
	}
	return watches, r.Outlooks(since.Add(-1), j.until, func(o sensor.Outlook) {
		w := watches[o.Target]
		if w == nil {
			return
		}
		period := limitPeriod{o.Limit.Name(), o.From.Unix()}
		warnings := w.atRisk[period]
		if warnings == nil && o.Exceedance >= r.AlarmChance && alarms[o.Target].StoodAt(o.Time) {
			warnings = permit.Warnings{{From: o.Time, To: o.To}}
		}
		w.atRisk[period] = warnings
		configured := slices.ContainsFunc(r.Settings.Targets[r.Settings.TargetIndex(o.Target)].Limits, func(l sensor.Limit) bool { return l.Name() == period.limit })
		if !configured && !o.Time.Before(j.from) && o.Time.Before(j.to) && !slices.Contains(w.former, o.Limit.String()) {
			w.former = append(w.former, o.Limit.String())
		}
	})
}

// estimated reports whether any estimate was published while a sample was taken.
func (j limitJudge) estimated(target string, o permit.Occasion) (found bool, err error) {
	step := j.records.Settings.Step
	err = j.records.History.Estimates(target, o.From.Add(-step), o.To.Add(step), func(e sensor.Estimate) { found = found || e.Quality != sensor.Bad })
	return found, err
}
