package replay

import (
	"cmp"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/permit"
)

// judge replays a target's alarms for each of its limits, at the configured chance and two others.
func judge(s sensor.Settings, h permit.History, t *Target, alarms alarm.Settings) (judgements []permit.Judgement, err error) {
	first := slices.IndexFunc(t.Estimates, func(e sensor.Estimate) bool { return e.Quality != sensor.Bad })
	if first < 0 {
		return nil, nil
	}
	target, from, until := s.Targets[s.TargetIndex(t.Name)], t.Estimates[first].Time, t.Estimates[len(t.Estimates)-1].Time
	chance := cmp.Or(alarms.Probability, alarm.Defaults.Probability)
	add := func(j permit.Judgement, labs []permit.Occasion, name sensor.AlarmName, feed func(*alarm.Panel) []sensor.Alarm) {
		j.Occasions = slices.DeleteFunc(slices.Clone(j.Occasions), func(o permit.Occasion) bool { return o.From.Before(from) || o.To.After(until) })
		j.LastLab = permit.LastLabWarnings(labs).Judge(j.Occasions)
		for _, alarms.Probability = range []float64{chance, chance / 2, (1 + chance) / 2} {
			warnings := permit.AlarmWarnings(feed(alarm.NewPanel(s, alarms, nil)), t.Name, name)
			j.Trials = append(j.Trials, permit.Trial{Chance: alarms.Probability, Record: warnings.Judge(j.Occasions)})
		}
		judgements = append(judgements, j)
	}
	if target.Limit != nil || target.Floor != nil {
		labs := permit.SampleOccasions(target, t.Results)
		add(permit.Judgement{Limit: target.SampleLimits(), Each: "sample", Occasions: labs}, labs, sensor.LikelyExceedance, func(p *alarm.Panel) (changes []sensor.Alarm) {
			for _, e := range t.Estimates[first:] {
				changes = append(changes, p.CheckTarget(e, sensor.Score{})...)
			}
			return changes
		})
	}
	for i, limit := range target.Limits {
		var occasions [2][]permit.Occasion
		for k, over := range []sensor.Span{limit.Over, sensor.Day} {
			l := limit
			l.Over = over
			periods, err := permit.Periods(s, h, target, l, t.Results, until)
			if err != nil {
				return nil, err
			}
			occasions[k] = permit.PeriodOccasions(l, periods)
		}
		add(permit.Judgement{Limit: limit.String(), Each: string(limit.Over), Occasions: occasions[0]}, occasions[1], sensor.PeriodAtRisk, func(p *alarm.Panel) (changes []sensor.Alarm) {
			for k := i; k < len(t.Outlooks); k += len(target.Limits) {
				changes = append(changes, p.CheckPeriods(t.Outlooks[k:k+1], nil)...)
			}
			return changes
		})
	}
	return judgements, nil
}
