package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var noon = time.Date(2027, 1, 2, 11, 5, 0, 0, time.UTC)

// calm is a healthy plant with four targets, whose clocks are an hour ahead of UTC.
func calm() (Snapshot, sensor.Settings) {
	s := Snapshot{Time: noon, Running: true, Inputs: []Input{{State: "fresh", AgeSeconds: new(5.0)}, {State: "held", AgeSeconds: new(900.0)}}}
	for _, name := range []string{"cod", "ss", "nh4", "tp"} {
		s.Targets = append(s.Targets, Target{Name: name, Limit: new(90.0), Model: "m", Estimate: &Estimate{Value: new(60.0), Exceedance: new(0.01), Quality: sensor.Good}})
	}
	return s, sensor.Settings{Step: 15 * time.Minute, Lateness: time.Minute, Location: time.FixedZone("CET", 3600)}
}

func (s *Snapshot) raise(name sensor.AlarmName, targets ...string) {
	for _, target := range targets {
		s.Alarms = append(s.Alarms, Alarm{Name: string(name), Target: target, Active: true, Since: noon.Add(-time.Hour), Message: string(name) + " " + target})
	}
}

func (s *Snapshot) lose(model string, reasons ...sensor.Reason) {
	for i, t := range s.Targets {
		s.Targets[i].Model, s.Targets[i].Estimate = model, EstimateOf(sensor.NoEstimate(noon, t.Name, reasons...), noon)
		s.raise(sensor.EstimateUnavailable, t.Name)
	}
}

func TestNoticesAreGroupedByCauseAndPermitAlarmsComeFirst(t *testing.T) {
	needsLabs := sensor.Reason{Cause: sensor.NeedsLabs, Count: 3}
	for name, c := range map[string]struct {
		arrange func(*Snapshot)
		want    []string
		card    string
	}{
		"calm": {func(*Snapshot) {}, nil, "Within the limit|Good estimate|"},
		"silence beside a limit alarm": {func(s *Snapshot) {
			s.Problems = []string{"the disk is full"}
			s.Inputs = []Input{{State: "missing", AgeSeconds: new(7440.0)}, {State: "missing", AgeSeconds: new(9000.0)}}
			s.lose("m", sensor.Reason{Cause: sensor.TooFewInputs})
			s.raise(sensor.LabOverdue, "cod", "ss")
			s.raise(sensor.LikelyExceedance, "cod")
		}, []string{"alarm Permit alarm since 11:05: likely_exceedance cod", "alarm No sensor data since 10:01:", "warning Lab results are overdue for cod, ss since 11:05", "warning : the disk"},
			"Limit alarm|No estimate|no sensor data"},
		"failed probes": {func(s *Snapshot) { s.lose("m", sensor.Reason{Cause: sensor.TooFewInputs}) },
			[]string{"alarm No estimate of cod, ss, nh4, tp since 11:05: too few inputs"}, "Not known|No estimate|too few inputs"},
		"a healthy new plant": {func(s *Snapshot) { s.lose("", needsLabs) },
			[]string{"guidance Lab results are needed to start: 3 more for cod, 3 more for ss"}, "Not known|Learning|no model yet: needs 3 more lab results"},
		"a new plant that hears nothing": {func(s *Snapshot) { s.lose("", needsLabs); s.Inputs = []Input{{State: "missing"}} },
			[]string{"alarm No sensor has been heard yet"}, "Not known|No estimate|no sensor data"},
		"before the first step": {func(s *Snapshot) { s.Targets[0].Estimate = nil }, nil, "Not known|Waiting|the first estimate is due at 12:16"},
		"over the limit":        {func(s *Snapshot) { s.Targets[0].Estimate.Value = new(91.0) }, nil, "Over the limit|Good estimate|"},
		"under the floor":       {func(s *Snapshot) { s.Targets[0].Floor = new(61.0) }, nil, "Under the minimum|Good estimate|"},
		"near the limit":        {func(s *Snapshot) { s.Targets[0].Estimate.Exceedance = new(0.3) }, nil, "Near the limit|Good estimate|"},
		"out of date":           {func(s *Snapshot) { s.Targets[0].Estimate.AgeSeconds = 2000 }, nil, "Not known|Out of date|"},
		"no skill":              {func(s *Snapshot) { s.Targets[0].Score.Verdict = sensor.NoSkill }, nil, "Probably within the limit|No skill|"},
		"a lab over the limit": {func(s *Snapshot) { s.raise(sensor.SampleAdvised, "ss"); s.raise(sensor.LabExceeded, "cod") },
			[]string{"alarm Permit alarm", "guidance Advice for ss since 11:05: sample_advised ss"}, "A lab broke the limit|Good estimate|"},
	} {
		s, plant := calm()
		c.arrange(&s)
		s = s.Summarised(plant)
		if !slices.EqualFunc(s.Notices, c.want, func(n Notice, want string) bool {
			return strings.HasPrefix(fmt.Sprintf("%s %s: %s", n.Tone, n.Title, n.Text), want)
		}) {
			t.Errorf("%s: the notices are %+v, want %q", name, s.Notices, c.want)
		}
		if g := s.Targets[0].Glance; g.Standing.Text+"|"+g.Quality.Text+"|"+g.Why != c.card {
			t.Errorf("%s: the card has %+v, want %s", name, g, c.card)
		}
	}
}

func TestTheCardShowsTheForecastThatMostNeedsALook(t *testing.T) {
	for want, chances := range map[string][3]float64{
		"In 3h: 61.0": {0.01, 0.02, 0.1},
		"In 1h: 60.0, 60% chance of breaking the limit":                            {0.6, 0.3, 0.1},
		"In 24h: 62.0, 40% chance of breaking the limit; no skill at this horizon": {0.01, 0.3, 0.4},
	} {
		target := Target{Forecasts: []Forecast{{Horizon: "1h", Skill: sensor.Skilled}, {Horizon: "3h", Skill: sensor.Skilled}, {Horizon: "24h", Skill: sensor.NoSkill}}}
		for i := range target.Forecasts {
			target.Forecasts[i].Value, target.Forecasts[i].Exceedance = new(60+float64(i)), &chances[i]
		}
		if got := ahead(target).Text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHeadroomIsShownOnlyWhereItSaysMoreThanTheLimit(t *testing.T) {
	for _, c := range []struct {
		over  sensor.Span
		soFar *float64
		want  bool
	}{{sensor.Month, new(54.0), true}, {sensor.Month, nil, false}, {sensor.Day, nil, false}, {sensor.Day, new(54.0), false}} {
		if note := outlookNote(Outlook{Over: c.over, SoFar: c.soFar, Headroom: new(60.0)}); strings.Contains(note, "remaining days") != c.want {
			t.Errorf("a %s with the figure %v so far has the note %q", c.over, c.soFar, note)
		}
	}
}

func TestASettledPeriodIsHeadingNowhere(t *testing.T) {
	figure := new(64.0)
	got := wording{}.outlook(Outlook{Over: sensor.Day, From: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC), Limit: 70, SoFar: figure, Value: figure, Lower: figure, Upper: figure})
	if got != "4 Jan: 64.0 so far, limit 70" {
		t.Error(got)
	}
}
