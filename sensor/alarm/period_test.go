package alarm

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

var monthly = sensor.Limit{Value: 60, Over: sensor.Month, Unit: "mg/L"}

func permitPanel(stored []sensor.Alarm) *Panel {
	target := sensor.Target{Name: "cod", Unit: "mg/L", Limit: new(90.0), Limits: []sensor.Limit{monthly}}
	return NewPanel(sensor.Settings{Step: time.Hour, Targets: []sensor.Target{target}}, Settings{Probability: 0.5}, stored)
}

func TestAPeriodIsAtRiskUntilItsChanceHasHalved(t *testing.T) {
	p, january := permitPanel(nil), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	o := sensor.Outlook{Time: january, Target: "cod", Limit: monthly, From: january, To: january.AddDate(0, 1, 0), SoFar: 54, Value: 62, Lower: 55, Upper: 70, Headroom: 65}
	var changes []sensor.Alarm
	for _, o.Exceedance = range []float64{math.NaN(), 0.4, 0.7, 0.3, 0.2} {
		o.Time = o.Time.AddDate(0, 0, 1)
		changes = append(changes, p.CheckPeriods([]sensor.Outlook{o}, nil)...)
	}
	const want = "the monthly mean of cod for January 2027 is heading for 62.0 mg/L against a limit of 60 mg/L; the chance of ending above it is 70%, and the remaining days must average at most 65.0 mg/L"
	if len(changes) != 2 || changes[0].Since.Day() != 4 || changes[0].Message != want || changes[1].Since.Day() != 6 || changes[1].Active {
		t.Errorf("got %+v", changes)
	}

	closed := sensor.Outlook{Time: january.AddDate(0, 0, -20), Target: "cod", Limit: monthly, From: january.AddDate(0, -1, 0), To: january, SoFar: 61, Value: 61, Lower: 61, Upper: 61, Exceedance: 1}
	if changes := p.CheckPeriods([]sensor.Outlook{o}, []sensor.Outlook{closed}); len(changes) > 0 {
		t.Errorf("an old result raised %+v", changes)
	}
	closed.Time = o.Time
	if changes := p.CheckPeriods([]sensor.Outlook{o}, []sensor.Outlook{closed}); len(changes) != 1 ||
		changes[0].Message != "the monthly mean of cod for December 2026 is 61.0 mg/L by the labs, against a limit of 60 mg/L" {
		t.Errorf("a late result that breaks the last month gave %+v", changes)
	}
}

func TestAStandingAlarmNamesTheNextPeriodAtRisk(t *testing.T) {
	p := permitPanel(nil)
	for month := range time.Month(2) {
		from := time.Date(2027, 1+month, 1, 0, 0, 0, 0, time.UTC)
		o := sensor.Outlook{Time: from, Target: "cod", Limit: monthly, From: from, To: from.AddDate(0, 1, 0), Value: 62, Lower: 55, Upper: 70, Exceedance: 0.7}
		got := slices.Concat(p.CheckPeriods([]sensor.Outlook{o}, nil), p.Reworded())
		if want := "month_max_60@" + from.Format(time.RFC3339); len(got) != 1 || !got[0].Active || got[0].Periods != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestAnOutlookAtItsLimitIsNoMorePreciseThanItsInterval(t *testing.T) {
	if got := amountFor(sensor.Outlook{Limit: monthly, Value: 60.003, Lower: 50, Upper: 75}, 60.003); got != "60.0 mg/L" {
		t.Errorf("got %s", got)
	}
}

func TestOfSeveralPeriodsAtRiskOnlyTheNewestIsToldInFull(t *testing.T) {
	p, january := permitPanel(nil), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	outlook := func(limit sensor.Limit, chance float64) sensor.Outlook {
		return sensor.Outlook{Time: january, Target: "cod", Limit: limit, From: january, To: january.AddDate(0, 0, 1), Value: 62, Lower: 55, Upper: 70, Headroom: 59, Exceedance: chance}
	}
	load, day := sensor.Limit{Value: 60, Over: sensor.Month, Load: "flow"}, sensor.Limit{Value: 60, Over: sensor.Day}
	december := outlook(monthly, 1)
	december.From, december.To, december.SoFar = january.AddDate(0, -1, 0), january, 61
	for _, c := range []struct {
		month, load, day float64
		want             string
	}{
		{0.6, 0.3, 0.1, "the monthly mean of cod for December 2026 is 61.0 mg/L by the labs, against a limit of 60 mg/L. Also: the monthly mean for January 2027 (chance 60%)"},
		{0.6, 0.3, 0.5, "the daily mean of cod for 1 January 2027 is heading for 62.0 against a limit of 60; the chance of ending above it is 50%. " +
			"Also: the monthly mean for December 2026 (61.0 mg/L by the labs), the monthly mean for January 2027 (chance 60%)"},
		{0.9, 0.3, 0.5, "the daily mean of cod for 1 January 2027 is heading for 62.0 against a limit of 60; the chance of ending above it is 50%. " +
			"Also: the monthly mean for December 2026 (61.0 mg/L by the labs), the monthly mean for January 2027 (chance 90%)"},
	} {
		p.CheckPeriods([]sensor.Outlook{outlook(monthly, c.month), outlook(load, c.load), outlook(day, c.day)}, []sensor.Outlook{december})
		if got := p.all[p.index(sensor.PeriodAtRisk, "cod")].Message; got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestASampleIsAdvisedAtMostOnceBetweenLabs(t *testing.T) {
	p, start := permitPanel(nil), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	result := func(hour int) sensor.Lab {
		at := start.Add(time.Duration(hour) * time.Hour)
		return sensor.Lab{Target: "cod", SampledAt: at.Add(-2 * time.Hour), ReportedAt: at.Add(-time.Minute), Value: 60}
	}
	labs := []sensor.Lab{result(0), result(6), result(8)}
	var got []string
	for hour, upper := range []float64{95, 115, 115, 80, 115, 115, 115, 115, 80} {
		p = permitPanel(p.All()) // a restart at every step changes nothing
		p.RestoreLabs(lab.Shared(labs))
		e := sensor.Estimate{Time: start.Add(time.Duration(hour) * time.Hour), Target: "cod", Value: 70, Lower: 60, Upper: upper, Quality: sensor.Good}
		if hour == 8 {
			e.Reasons = sensor.Reasons{{Cause: sensor.InputHigh, Input: "flow"}}
		}
		for _, a := range slices.Concat(p.CheckLabs(e.Time), p.CheckTarget(e, sensor.Score{})) {
			if a.Name == sensor.SampleAdvised {
				got = append(got, fmt.Sprintf("%d %.60s", hour, a.Message))
			}
		}
	}
	const across = "an extra sample of cod would help: it is between 60 and 115 "
	if want := []string{"1 " + across, "3 ", "6 " + across, "8 ", "8 an extra sample of cod would help: flow is higher than the m"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
