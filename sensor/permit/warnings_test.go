package permit

import (
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestWarningsAreJudgedAtTheSampleTime(t *testing.T) {
	var results []sensor.Result
	for d, value := range []float64{50, 95, 96, 50, 50, 900, 50, 99} {
		results = append(results, result(newYear.AddDate(0, 0, d), value))
	}
	results[5].Status, results[7].Status = sensor.LabHeld, sensor.LabVoid
	occasions := SampleOccasions(sensor.Target{Limit: new(90.0)}, results)
	change := func(hours int, active bool) sensor.Alarm {
		return sensor.Alarm{Name: sensor.LikelyExceedance, Target: "cod", Active: active, Since: newYear.Add(time.Duration(hours) * time.Hour)}
	}
	// It stands over the samples of days 1 to 3, and comes an hour too late for day 5.
	warnings := AlarmWarnings([]sensor.Alarm{change(20, true), change(80, false), change(121, true), change(130, false)}, "cod", sensor.LikelyExceedance)
	j := Judgement{Each: "sample", Occasions: occasions, Trials: []Trial{{Record: warnings.Judge(occasions)}}, LastLab: LastLabWarnings(occasions).Judge(occasions)}
	if want := (Record{Caught: 2, Missed: 1, False: 1, Lead: 44 * time.Hour}); j.Trials[0].Record != want {
		t.Errorf("the alarm has %+v", j.Trials[0].Record)
	}
	if want := (Record{Caught: 1, Missed: 2, False: 2, Lead: 24 * time.Hour}); j.LastLab != want {
		t.Errorf("the last lab has %+v", j.LastLab)
	}
	if got := j.Verdict(nil); got != "The alarm did better than watching the last lab. Caught: 2 of 3, against 1. False alarms: 1, against 2." {
		t.Error(got)
	}
	j.Occasions, j.LastLab.Caught = occasions[:5], 3
	if got := j.Verdict(time.FixedZone("", -3600)); !strings.Contains(got, "caught fewer") || !strings.Contains(got, "rests on one period only, which began on 1 Jan 2026") {
		t.Error(got)
	}
	j.Each, j.Occasions = "year", nil
	if got := j.Verdict(nil); got != "The history has no whole year to judge by." {
		t.Error(got)
	}
}
