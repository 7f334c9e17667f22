package lab

import (
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

// dailyLabs has twenty ordinary results around 45, and then the given ones.
func dailyLabs(then ...float64) (labs []sensor.Lab) {
	for i, v := range append(slices.Repeat([]float64{45, 52, 38, 41, 60}, 4), then...) {
		sampled := time.Date(2024, 1, 1+i, 8, 0, 0, 0, time.UTC)
		labs = append(labs, sensor.Lab{Target: "cod", SampledAt: sampled, ReportedAt: sampled.Add(6 * time.Hour), Value: v})
	}
	return labs
}

func revise(labs []sensor.Lab, i int, action sensor.LabAction, value float64) []sensor.Lab {
	return append(labs, sensor.Lab{Target: "cod", SampledAt: labs[i].SampledAt, ReportedAt: labs[len(labs)-1].ReportedAt.Add(time.Hour), Action: action, Value: value})
}

func TestLabStatuses(t *testing.T) {
	censored := dailyLabs(5)
	censored[20].Bound = sensor.Below
	for name, c := range map[string]struct {
		labs []sensor.Lab
		want []sensor.LabStatus
	}{
		"a high result":           {dailyLabs(110, 45), []sensor.LabStatus{sensor.LabOK, sensor.LabOK}},
		"a slipped point":         {dailyLabs(450, 45, 4.5, 45), []sensor.LabStatus{sensor.LabHeld, sensor.LabOK, sensor.LabHeld, sensor.LabOK}},
		"a stray minus":           {dailyLabs(-45), []sensor.LabStatus{sensor.LabHeld}},
		"an upset":                {dailyLabs(450, 380, 900, 45), []sensor.LabStatus{sensor.LabOK, sensor.LabOK, sensor.LabOK, sensor.LabOK}},
		"an upset that builds":    {dailyLabs(130, 450), []sensor.LabStatus{sensor.LabOK, sensor.LabOK}},
		"a typo beside an upset":  {dailyLabs(110, 999999, 110), []sensor.LabStatus{sensor.LabOK, sensor.LabHeld, sensor.LabOK}},
		"spikes that recur":       {dailyLabs(450, 45, 500, 45, 380, 45, 420), slices.Repeat([]sensor.LabStatus{sensor.LabOK}, 7)},
		"opposite slips":          {dailyLabs(450, 4.5), []sensor.LabStatus{sensor.LabHeld, sensor.LabHeld}},
		"accepted":                {revise(dailyLabs(450), 20, sensor.Accept, 0), []sensor.LabStatus{sensor.LabOK}},
		"corrected":               {revise(dailyLabs(450), 20, sensor.Report, 45), []sensor.LabStatus{sensor.LabOK}},
		"miscorrected":            {revise(dailyLabs(45), 20, sensor.Report, 450), []sensor.LabStatus{sensor.LabHeld}},
		"void":                    {revise(dailyLabs(45), 20, sensor.Void, 0), []sensor.LabStatus{sensor.LabVoid}},
		"entered again":           {revise(revise(dailyLabs(45), 20, sensor.Void, 0), 20, sensor.Report, 45), []sensor.LabStatus{sensor.LabOK}},
		"its witness withdrawn":   {revise(dailyLabs(450, 380), 21, sensor.Void, 0), []sensor.LabStatus{sensor.LabHeld, sensor.LabVoid}},
		"below a detection limit": {censored, []sensor.LabStatus{sensor.LabCensored}},
	} {
		var got []sensor.LabStatus
		for _, r := range Results(c.labs, "cod")[20:] {
			got = append(got, r.Status)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
		var oneByOne Book
		for _, l := range c.labs {
			oneByOne.Add(&l)
		}
		if !slices.Equal(oneByOne.Results(), Results(c.labs, "cod")) {
			t.Errorf("%s: the results depend on how the revisions were batched", name)
		}
	}
}

func TestAnIDNamesTheSample(t *testing.T) {
	labs := dailyLabs()[:1]
	labs[0].ID = "A"
	twin, moved := labs[0], labs[0]
	twin.ID, twin.Value = "B", 47
	moved.SampledAt, moved.ReportedAt = moved.SampledAt.Add(time.Hour), moved.ReportedAt.Add(time.Hour)
	got := Results(append(labs, twin, moved), "cod")
	if len(got) != 2 || got[0].Lab != twin || got[1].Lab != moved || got[1].FirstReported != labs[0].ReportedAt {
		t.Errorf("%+v", got)
	}
}

func TestAnEarlyTypoIsHeldOnceThereIsEvidence(t *testing.T) {
	labs := dailyLabs(450)
	labs[3].Value *= 10
	for i, r := range Results(labs, "cod") {
		if (r.Status == sensor.LabHeld) != (i == 3 || i == 20) {
			t.Errorf("result %d is %+v", i, r)
		}
	}
}

func TestAnIDUsedAgainNextYearNamesAnotherSample(t *testing.T) {
	first := dailyLabs()[0]
	first.ID = "17"
	second := first
	second.SampledAt, second.ReportedAt, second.Value = first.SampledAt.AddDate(1, 0, 0), first.ReportedAt.AddDate(1, 0, 0), 50
	corrected := first
	corrected.ReportedAt, corrected.Value = second.ReportedAt.Add(time.Hour), 46
	void := sensor.Lab{Target: "cod", ID: "17", ReportedAt: corrected.ReportedAt.Add(time.Hour), Action: sensor.Void}
	got := Results([]sensor.Lab{first, second}, "cod")
	if len(got) != 2 {
		t.Fatalf("%+v", got)
	}
	got = Results([]sensor.Lab{first, second, corrected, void}, "cod")
	if len(got) != 2 || got[0].Lab != corrected || got[0].Status != sensor.LabOK || got[1].Lab != second || got[1].Status != sensor.LabVoid {
		t.Errorf("a correction must find its own year, and a bare ID the newest sample: %+v", got)
	}
}

func TestATagInTheIDLosesNoResult(t *testing.T) {
	plain := revise(revise(dailyLabs(450, 50, 50), 20, sensor.Report, 45), 22, sensor.Void, 0)
	for _, tags := range [][]string{{"outlet"}, {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}} {
		tagged := slices.Clone(plain)
		var oneByOne Book
		for i := range tagged {
			l := &tagged[i]
			if l.ID = tags[l.SampledAt.Day()%len(tags)]; l.Action == sensor.Void {
				l.SampledAt = time.Time{}
			}
			oneByOne.Add(l)
		}
		want := Results(plain, "cod")
		for _, got := range [][]sensor.Result{Results(tagged, "cod"), oneByOne.Results()} {
			if len(want) != 23 || !slices.Equal(got, want) {
				t.Errorf("with %q: got %+v\nwant %+v", tags, got, want)
			}
		}
	}
}

func TestManyCorrectionsMakeNoTag(t *testing.T) {
	l := dailyLabs()[0]
	l.ID = "A"
	labs := []sensor.Lab{l}
	for _, change := range []struct{ hours, value int }{{1, 1}, {1, 0}, {0, 1}, {1, 0}, {0, 1}} {
		l.SampledAt, l.ReportedAt = l.SampledAt.Add(time.Duration(change.hours)*time.Hour), l.ReportedAt.Add(time.Hour)
		l.Value += float64(change.value)
		labs = append(labs, l)
	}
	if got := Results(labs, "cod"); len(got) != 1 || got[0].Lab != l {
		t.Errorf("%+v", got)
	}
}
