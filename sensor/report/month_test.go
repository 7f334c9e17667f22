package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed/browser"
)

// steady has a flow of 1000 m3/h and, from a day after its start, an estimate of 55 that is uncertain on the 20th.
type steady struct {
	step  time.Duration
	start time.Time
}

func (h steady) each(after, until time.Time, visit func(time.Time)) error {
	for at := sensor.Later(after, h.start).Truncate(h.step).Add(h.step); !at.After(until); at = at.Add(h.step) {
		visit(at)
	}
	return nil
}

func (h steady) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	return h.each(after, until, func(at time.Time) {
		visit(sensor.Frame{Time: at, Values: []float64{1000}, States: []sensor.InputState{sensor.Fresh}})
	})
}

func (h steady) Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error {
	return h.each(sensor.Later(after, h.start.Add(day)), until, func(at time.Time) {
		e := sensor.Estimate{Time: at, Target: target, Value: 55, Lower: 45, Upper: 65, Quality: sensor.Good, Model: "m1"}
		if at.Add(-1).In(h.start.Location()).Day() == 20 {
			e.Quality = sensor.Uncertain
		}
		visit(e)
	})
}

// october has a lab of 50 at noon each day, but 112 on the 10th, a void one, and <10 beside the 50 on the 12th.
// Madrid's clocks go back on the 25th.
func october(t testing.TB, step time.Duration) (Records, time.Time) {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Madrid")
	must(t, err)
	first := time.Date(2026, 10, 1, 0, 0, 0, 0, zone)
	noon := func(day int) time.Time { return time.Date(2026, 10, day, 12, 0, 0, 0, zone) }
	r := Records{Plant: "mill", Now: noon(40), History: steady{step, first}, Results: map[string][]sensor.Result{}, Settings: sensor.Settings{
		Step: step, Location: zone, Model: sensor.DefaultModel, Inputs: []sensor.Input{{Name: "flow", Unit: "m3/h", Flow: true}},
		Targets: []sensor.Target{{Name: "cod", Unit: "mg/L", Limit: new(90.0), Limits: []sensor.Limit{
			{Value: 60, Over: sensor.Month, Unit: "mg/L"}, {Value: 2000, Over: sensor.Day, Load: "flow", LoadFactor: 0.024, Unit: "kg/day"},
		}}},
	}}
	r.Outlooks, r.AlarmChance = func(_, _ time.Time, _ func(sensor.Outlook)) error { return nil }, 0.4
	add := func(at time.Time, bound sensor.Bound, value float64, state sensor.LabStatus) {
		l := sensor.Lab{Target: "cod", ID: fmt.Sprint(browser.Markup, at.Unix()), SampledAt: at, ReportedAt: at.Add(day), Value: value, Bound: bound}
		r.Results["cod"] = append(r.Results["cod"], sensor.Result{Lab: l, FirstReported: l.ReportedAt, Status: state})
	}
	for d := -3; d < 35; d++ {
		add(noon(d), sensor.Exact, 50+map[int]float64{0: 900, 10: 62, 32: 900}[d], sensor.LabOK)
		switch d {
		case 11:
			add(noon(d).Add(time.Hour), sensor.Exact, 500, sensor.LabVoid)
		case 12:
			add(noon(d).Add(time.Hour), sensor.Below, 10, sensor.LabCensored)
		}
	}
	warning := sensor.Alarm{Name: sensor.ExceedanceAhead, Target: "cod", Active: true, Since: noon(10).Add(-3 * time.Hour), Message: "cod is rising"}
	r.Alarms = []sensor.Alarm{warning, {Name: warning.Name, Target: "cod", Since: noon(10).Add(2 * time.Hour)}}
	sampled := func(value float64) *status.Lab {
		return &status.Lab{Target: "cod", SampledAt: noon(5), Value: value, Revision: 7}
	}
	r.Changes = []status.Change{{Time: noon(33), Origin: "page 10.0.0.7", Labs: []status.LabChange{{Old: sampled(5), New: sampled(50)}}}}
	return r, first
}

func TestAMonthsFiguresAgreeWithThoseWorkedOutByHand(t *testing.T) {
	m, err := MonthOf(october(t, time.Hour))
	must(t, err)
	var page, table bytes.Buffer
	must(t, m.Write(&page, "1.2.3"))
	must(t, m.WriteDays(&table))
	for _, want := range []string{
		"\n2026-10-01,cod,mg/L,1,50,50,1200,kg/day,,,,0,0\n", "\n2026-10-12,cod,mg/L,2,50; <10,27.5,660,kg/day,55,55,55,1,0\n",
		"\n2026-10-20,cod,mg/L,1,50,50,1200,kg/day,55,55,55,0,1\n", "\n2026-10-25,cod,mg/L,1,50,50,1200,kg/day,55,55,55,1,0\n",
	} {
		if !strings.Contains(table.String(), want) || strings.Count(table.String(), "\n") != 32 {
			t.Errorf("the daily table lacks %q, or a day:\n%s", want, &table)
		}
	}

	path := filepath.Join(t.TempDir(), "month.html")
	must(t, os.WriteFile(path, page.Bytes(), 0o600))
	b := browser.Open(t, "file://"+path)
	// The mean is (29*50 + 112 + 27.5) / 31, and 24 times that is the load.
	b.See("#permit", "The lab results broke 2 of 3 limits", "each sample at most 90 mg/L Broken in 1 of 32 samples 112 -22.0 24% past",
		"monthly mean at most 60 mg/L Kept 51.3 8.73 15% to spare", "Broken in 1 of 31 days 2688 -688", "32 51.3 <10 112 1231 kg/day")
	b.See("#exceedances", "10 Oct 2026 12:00", "27 h before the result, 3 h before the sample", "10 October 2026", "No warning")
	b.See("#service", "cod 94% 3% 3% 31")
	b.See("#alarms", "exceedance_ahead cod 1 5 h 10 Oct 2026 09:00 cod is rising")
	b.See("#changes", "changed cod 5 sampled 5 Oct 2026 12:00 to cod 50", "page 10.0.0.7", "500 voided")
	b.Miss("body", "NaN", "950")
	b.CheckNoMarkup()
	b.Print("month")
	b.CheckLayouts("month")
}

func TestAMonthIsNotJudgedWithoutLabsOrBeforeItEnds(t *testing.T) {
	r, first := october(t, time.Hour)
	r.Settings.Targets[0].Limit, r.Settings.Targets[0].Limits = nil, []sensor.Limit{{Value: 40, Over: sensor.Month}}
	for want, now := range map[string]time.Time{"Past the limit so far": first.Add(5 * day), "broke 1 of 1": r.Now} {
		r.Now = now
		m, err := MonthOf(r, first)
		must(t, err)
		if got := m.Verdict().Text; !strings.Contains(got, want) {
			t.Errorf("at %v the verdict is %q", now, got)
		}
	}
	m, err := MonthOf(r, first.AddDate(0, -3, 0))
	must(t, err)
	var page bytes.Buffer
	must(t, m.Write(&page, ""))
	if text := page.String(); !strings.Contains(text, "No lab result to judge by") || strings.Contains(text, "NaN<") {
		t.Errorf("a month with nothing in it has the verdict %q, or NaN", m.Verdict().Text)
	}
}

func TestAPeriodIsWarnedOfOnlyByAnAlarmAboutItsOwnLimit(t *testing.T) {
	r, first := october(t, time.Hour)
	monthly, daily := r.Settings.Targets[0].Limits[0], r.Settings.Targets[0].Limits[1]
	tenth := first.AddDate(0, 0, 9)
	r.Alarms = []sensor.Alarm{{Name: sensor.PeriodAtRisk, Target: "cod", Active: true, Since: first}}
	for want, c := range map[string]struct {
		limit  sensor.Limit
		chance float64
	}{
		"30\u00a0h before the result":            {daily, 0.5},
		`<b class="warning">No warning</b>`:      {daily, 0.3},
		"was not watching this limit":            {monthly, 0.9},
		"<b>cod</b> daily mean at most 120 mg/L": {sensor.Limit{Value: 120, Over: sensor.Day, Unit: "mg/L"}, 0.9},
	} {
		r.Settings.Targets[0].Limit = nil
		r.Outlooks = func(_, _ time.Time, visit func(sensor.Outlook)) error {
			visit(sensor.Outlook{Time: tenth, Target: "cod", Limit: monthly, From: first, To: first.AddDate(0, 1, 0), Exceedance: 0.9})
			visit(sensor.Outlook{Time: tenth.Add(6 * time.Hour), Target: "cod", Limit: c.limit, From: tenth, To: tenth.Add(day), Exceedance: c.chance})
			return nil
		}
		m, err := MonthOf(r, first)
		must(t, err)
		var page bytes.Buffer
		must(t, m.Write(&page, ""))
		if !strings.Contains(page.String(), want) {
			t.Errorf("with a chance of %v for the %s, the report lacks %q: %+v", c.chance, c.limit, want, m.Targets[0].Exceedances)
		}
	}
}

func TestAnUnfinishedWeekIsNotCountedAndManyBrokenLimitsAreSummedUp(t *testing.T) {
	r, first := october(t, time.Hour)
	r.Settings.Targets[0].Limits[0] = sensor.Limit{Value: 55, Over: sensor.Week}
	m, err := MonthOf(r, first)
	must(t, err)
	var page bytes.Buffer
	must(t, m.Write(&page, ""))
	for _, want := range []string{"Broken in 2 of 4 weeks", "broke 3 of 3 limits: cod.", "the limits in the config on 9 Nov 2026"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func BenchmarkMonth(b *testing.B) {
	for _, step := range []time.Duration{time.Hour, 10 * time.Second} {
		records, first := october(b, step)
		b.Run(step.String(), func(b *testing.B) {
			for b.Loop() {
				m, err := MonthOf(records, first)
				must(b, err)
				must(b, m.Write(io.Discard, ""))
			}
		})
	}
}
