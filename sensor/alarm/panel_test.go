package alarm

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var epoch = time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)

func alarmPlant(step time.Duration) sensor.Settings {
	return sensor.Settings{Step: step, Targets: []sensor.Target{{Name: "cod", Unit: "mg/L", Limit: new(90.0)}}}
}

// alarmEstimate has an error of 4 mg/L. A NaN makes it bad.
func alarmEstimate(after time.Duration, value float64) sensor.Estimate {
	e := sensor.Estimate{Time: epoch.Add(after), Target: "cod", Value: value, Quality: sensor.Good, Exceedance: math.Erfc((90-value)/4/math.Sqrt2) / 2}
	if math.IsNaN(value) {
		e.Quality, e.Reasons = sensor.Bad, sensor.RecordedReasons("every input is missing")
	}
	return e
}

func alarmActive(a *Panel, name sensor.AlarmName) bool {
	return slices.ContainsFunc(a.All(), func(alarm sensor.Alarm) bool { return alarm.Name == name && alarm.Active })
}

func TestAlarmsWaitOutDelayAndDeadband(t *testing.T) {
	none := math.NaN()
	values := []float64{95, 80, 95, 95, 87, 87, none, none, 85, 95, 85, 85}
	want := map[sensor.AlarmName]string{sensor.LikelyExceedance: "...########.", sensor.EstimateUnavailable: ".......##..."}
	for _, calibrated := range []bool{true, false} {
		got := map[sensor.AlarmName]string{}
		var stored []sensor.Alarm
		for i, value := range values {
			e := alarmEstimate(time.Duration(i)*15*time.Minute, value)
			if !calibrated {
				e.Exceedance = none
			}
			// It is restarted at every step.
			a := NewPanel(alarmPlant(15*time.Minute), Settings{}, stored)
			a.CheckTarget(e, sensor.Score{})
			data, err := json.Marshal(a.All())
			stored = nil
			if err != nil || json.Unmarshal(data, &stored) != nil {
				t.Fatalf("%s does not survive JSON: %v", data, err)
			}
			for name := range want {
				got[name] += map[bool]string{true: "#", false: "."}[alarmActive(a, name)]
			}
		}
		for name := range want {
			if got[name] != want[name] {
				t.Errorf("%s, calibrated %t: got %s, want %s", name, calibrated, got[name], want[name])
			}
		}
	}
}

func TestDailyEstimateRaisesAtOnce(t *testing.T) {
	got := NewPanel(alarmPlant(24*time.Hour), Settings{}, nil).CheckTarget(alarmEstimate(0, 94), sensor.Score{})
	want := sensor.Alarm{Name: sensor.LikelyExceedance, Target: "cod", Active: true, Since: epoch,
		Message: "cod is estimated at 94.0 mg/L against a limit of 90 mg/L; the chance of being above it is 84%. Take a sample to confirm"}
	if !slices.Equal(got, []sensor.Alarm{want}) {
		t.Errorf("got %+v", got)
	}
}

func TestMessagesGiveTimesInThePlantsZone(t *testing.T) {
	plant := alarmPlant(time.Hour)
	plant.Location = time.FixedZone("CEST", 2*3600)
	got := NewPanel(plant, Settings{}, nil).CheckExport(epoch.Add(time.Hour), epoch)
	if len(got) != 1 || !strings.Contains(got[0].Message, "2026-05-04 02:00 CEST") {
		t.Errorf("got %+v", got)
	}
}

func TestExceedanceDoesNotChatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	a := NewPanel(alarmPlant(time.Minute), Settings{}, nil)
	changes, crossings, above := 0, 0, false
	for minute := range 10 * 24 * 60 {
		value := 88 - 8*math.Cos(2*math.Pi*float64(minute)/(24*60)) + 2*random.NormFloat64()
		if above != (value > 90) {
			above, crossings = !above, crossings+1
		}
		changes += len(a.CheckTarget(alarmEstimate(time.Duration(minute)*time.Minute, value), sensor.Score{}))
	}
	if changes != 20 || crossings < 1000 {
		t.Errorf("ten excursions crossed the limit %d times and changed the alarm %d times, want 20", crossings, changes)
	}
}

func TestLabOverdue(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		name     string
		every    time.Duration
		weekends bool
		set      time.Duration
		// The labs stop after six weeks, and the alarm must come so long after the last.
		want time.Duration
	}{
		{"daily", day, true, 0, 60 * time.Hour},
		{"each shift", 8 * time.Hour, true, 0, 20 * time.Hour},
		{"weekdays", day, false, 0, 108 * time.Hour},
		{"hourly on weekdays", time.Hour, false, 0, 50 * time.Hour},
		{"weekly", 7 * day, true, 0, 420 * time.Hour},
		{"set by hand", day, true, 30 * time.Hour, 30 * time.Hour},
	} {
		a := NewPanel(alarmPlant(time.Hour), Settings{LabOverdueAfter: c.set}, nil)
		var last time.Time
		var changes []sensor.Alarm
		check := func(after time.Duration, lab bool) {
			e := alarmEstimate(after, 50)
			if lab {
				last = e.Time
				a.AddLab(&sensor.Lab{Target: "cod", SampledAt: last, ReportedAt: last})
			}
			a.CheckLabs(e.Time)
			changes = append(changes, a.CheckTarget(e, sensor.Score{})...)
		}
		for after := time.Duration(0); after < 63*day; after += time.Hour {
			check(after, after < 42*day && after%c.every == 0 && (c.weekends || after/day%7 < 5))
		}
		if want := last.Add(c.want + time.Hour); len(changes) != 1 || !changes[0].Since.Equal(want) {
			t.Errorf("%s: got %+v, want one alarm at %s", c.name, changes, want)
		}
		if check(63*day, true); alarmActive(a, sensor.LabOverdue) {
			t.Errorf("%s: a new lab did not clear the alarm", c.name)
		}
	}
}

func TestLosingClearsOnlyOnceNoWorse(t *testing.T) {
	a := NewPanel(alarmPlant(time.Hour), Settings{}, nil)
	for i, c := range []struct {
		verdict sensor.Verdict
		rmse    float64
		active  bool
	}{{sensor.NoSkill, 1.1, false}, {sensor.Losing, 1.5, true}, {sensor.NoSkill, 1.1, true}, {sensor.NoSkill, 0.99, false}} {
		a.CheckTarget(alarmEstimate(time.Duration(i)*time.Hour, 50), sensor.Score{Verdict: c.verdict, Model: sensor.Accuracy{RMSE: c.rmse}, LastLab: sensor.Accuracy{RMSE: 1}})
		if alarmActive(a, sensor.ModelLosing) != c.active {
			t.Errorf("step %d: want active %t", i, c.active)
		}
	}
}

func TestExportStalled(t *testing.T) {
	a := NewPanel(alarmPlant(time.Minute), Settings{}, nil)
	if got := a.CheckExport(epoch.Add(14*time.Minute), epoch); got != nil {
		t.Errorf("too soon: %+v", got)
	}
	if got := a.CheckExport(epoch.Add(15*time.Minute), epoch); len(got) != 1 || !strings.Contains(got[0].Message, "since 2026-05-04 00:00 UTC") {
		t.Errorf("not raised: %+v", got)
	}
	if got := a.CheckExport(epoch.Add(time.Hour), time.Time{}); len(got) != 1 || got[0].Active || got[0].Message != "" {
		t.Errorf("not cleared: %+v", got)
	}
}

func TestAlarmOfARemovedLimitIsDropped(t *testing.T) {
	plant := alarmPlant(time.Hour)
	plant.Targets[0].Limit = nil
	a := NewPanel(plant, Settings{}, []sensor.Alarm{{Name: sensor.LikelyExceedance, Target: "cod", Active: true}})
	if a.CheckTarget(alarmEstimate(0, 200), sensor.Score{}) != nil || alarmActive(a, sensor.LikelyExceedance) {
		t.Errorf("got %+v", a.All())
	}
}

func TestAnActiveAlarmTellsHowThingsStandNow(t *testing.T) {
	a := NewPanel(alarmPlant(time.Hour), Settings{}, nil)
	a.CheckTarget(alarmEstimate(0, 94), sensor.Score{})
	for i, c := range []struct {
		value float64
		want  string
	}{{94, ""}, {158.26, "at 158 mg/L against a limit of 90 mg/L; the chance of being above it is over 99%"}, {88.44, "at 88.4 mg/L"}, {math.NaN(), "now no estimate"}} {
		a.CheckTarget(alarmEstimate(time.Duration(i+1)*time.Hour, c.value), sensor.Score{})
		got := a.Reworded()
		if c.want == "" && got != nil || c.want != "" && (len(got) != 1 || !strings.Contains(got[0].Message, c.want) || !got[0].Since.Equal(epoch)) {
			t.Errorf("at %g: got %+v, want %q", c.value, got, c.want)
		}
	}
}

func TestAFloorRaisesAndClears(t *testing.T) {
	plant := alarmPlant(time.Hour)
	plant.Targets[0].Floor = new(85.0)
	a := NewPanel(plant, Settings{}, nil)
	check := func(value float64) []sensor.Alarm {
		return a.CheckTarget(sensor.Estimate{Time: epoch, Target: "cod", Value: value, Exceedance: math.NaN()}, sensor.Score{})
	}
	if got := check(80); len(got) != 1 || !strings.Contains(got[0].Message, "a lower limit of 85") {
		t.Errorf("got %+v", got)
	}
	if check(85.5) != nil || len(check(87.5)) != 1 {
		t.Errorf("it must clear in the middle of the band alone: %+v", a.All())
	}
}

func TestExceedanceStaysWhileItIsStillLikely(t *testing.T) {
	a, vague := NewPanel(alarmPlant(time.Hour), Settings{}, nil), alarmEstimate(time.Hour, 60)
	a.CheckTarget(alarmEstimate(0, 99), sensor.Score{})
	vague.Exceedance = 0.99 * Defaults.Probability
	if a.CheckTarget(vague, sensor.Score{}); !alarmActive(a, sensor.LikelyExceedance) {
		t.Errorf("%+v has cleared it", vague)
	}
}
