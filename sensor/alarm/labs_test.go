package alarm

import (
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

func TestLabExceeded(t *testing.T) {
	result := func(sampled, reported int, value float64) sensor.Lab {
		return sensor.Lab{Target: "cod", SampledAt: epoch.Add(time.Duration(sampled) * time.Hour), ReportedAt: epoch.Add(time.Duration(reported) * time.Hour), Value: value}
	}
	void, above, below := result(1, 5, 0), result(1, 2, 90), result(1, 2, 100)
	void.Action, above.Bound, below.Bound = sensor.Void, sensor.Above, sensor.Below
	imported := result(-100, -90, 95)
	imported.By = sensor.ByFile
	type labs = []sensor.Lab
	for _, c := range []struct {
		name string
		labs labs
		// want has the alarm's state after each lab.
		want, message string
	}{
		{"held as typos", labs{result(1, 2, 400), result(3, 4, 1700)}, "##", "1700 mg/L in the sample of 2026-05-04 03:00 UTC, against a limit of 90 mg/L. It is far"},
		{"at the limit", labs{result(1, 2, 90)}, ".", ""},
		{"a later sample is within", labs{result(1, 2, 95), result(3, 4, 60)}, "#.", ""},
		{"an earlier sample is within", labs{result(3, 4, 95), result(1, 5, 60)}, "##", "95 mg/L"},
		{"in one delivery", labs{result(1, 4, 95), result(3, 4, 60), result(5, 6, 60)}, "##.", ""},
		{"reported out of turn", labs{result(3, 4, 60), result(1, 5, 95)}, ".#", "95 mg/L"},
		{"corrected down", labs{result(1, 2, 600), result(1, 3, 60)}, "#.", ""},
		{"corrected up", labs{result(1, 2, 59), result(3, 4, 60), result(1, 5, 95), result(5, 6, 60)}, "..#.", ""},
		{"voided", labs{result(1, 2, 95), void}, "#.", ""},
		{"above the range", labs{above}, "#", ">90 mg/L"},
		{"below a high detection limit", labs{below}, ".", ""},
		{"old", labs{result(-400, -390, 95), imported}, "..", ""},
		{"sent days after its report", labs{result(-100, -90, 95)}, "#", ""},
	} {
		var known labs
		for day := range 20 {
			known = append(known, result(-1000+24*day, -999+24*day, float64(50+day%5)))
		}
		a, got := NewPanel(alarmPlant(24*time.Hour), Settings{}, nil), ""
		a.RestoreLabs(lab.Shared(known))
		for _, l := range c.labs {
			now := slices.MaxFunc([]time.Time{epoch, l.ReportedAt}, time.Time.Compare)
			a.AddLab(&l)
			a.CheckLabs(now)
			got += map[bool]string{true: "#", false: "."}[alarmActive(a, sensor.LabExceeded)]

			known = append(known, l)
			restarted := NewPanel(a.plant, Settings{}, a.All())
			if restarted.RestoreLabs(lab.Shared(known)); restarted.CheckLabs(now) != nil || restarted.CheckLabs(now.Add(-time.Hour)) != nil {
				t.Errorf("%s: a restart changes the alarm to %+v", c.name, restarted.All()[0])
			}
		}
		if message := a.All()[0].Message; got != c.want || !strings.Contains(message, c.message) {
			t.Errorf("%s: got %s with %q, want %s with %q", c.name, got, message, c.want, c.message)
		}
	}
}

func TestALabThatBreaksADailyLimitIsAlarmedAsItArrives(t *testing.T) {
	target := sensor.Target{Name: "cod", Unit: "mg/L", Limits: []sensor.Limit{{Value: 70, Over: sensor.Day, Unit: "mg/L"}, monthly}}
	a := NewPanel(sensor.Settings{Step: 24 * time.Hour, Targets: []sensor.Target{target}}, Settings{}, nil)
	for _, c := range []struct {
		hour  int
		value float64
		want  string
	}{
		{2, 50, ""}, {8, 80, ""}, {14, 95, "95 mg/L in the sample of 2026-05-04 14:00 UTC, against the limit of a daily mean at most 70 mg/L; its day stands at 75"},
		{26, 65, ""}, {50, 71, "its day stands at 71"},
		// After two days of two samples each, a day's first does not decide it.
		{56, 50, ""}, {74, 50, ""}, {80, 50, ""}, {98, 90, ""}, {104, 80, "its day stands at 85"},
	} {
		sampled := epoch.Add(time.Duration(c.hour) * time.Hour)
		a.AddLab(&sensor.Lab{Target: "cod", SampledAt: sampled, ReportedAt: sampled.Add(time.Hour), Value: c.value})
		a.CheckLabs(sampled.Add(time.Hour))
		if got := a.All()[0]; got.Name != sensor.LabExceeded || got.Active != (c.want != "") || !strings.Contains(got.Message, c.want) {
			t.Errorf("after %g: got %+v, want %q", c.value, got, c.want)
		}
	}
}
