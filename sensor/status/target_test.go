package status

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestAbsentNumbersAreLeftOut(t *testing.T) {
	nan := math.NaN()
	none := sensor.Accuracy{RMSE: nan, MAE: nan, R: nan}
	text, err := json.Marshal(Target{
		Estimate: EstimateOf(sensor.Estimate{Time: start, Value: nan, Lower: nan, Upper: math.Inf(1), Exceedance: nan, Quality: sensor.Bad}, start.Add(time.Minute)),
		Drivers:  DriversOf([]sensor.Driver{{Input: "flow", Effect: nan}}),
		Members:  MembersOf([]sensor.Member{{Name: "pls", Weight: 0, RMSE: nan}}),
		Score:    ScoreOf(sensor.Score{Labs: 1, Model: none, LastLab: none, MeanRMSE: nan, Coverage: nan, Verdict: sensor.TooFewLabs}),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"estimate":{"time":"2026-03-01T00:00:00Z","age_seconds":60,"quality":"bad"},"score"`,
		`{"labs":1,"model":{},"last_lab":{},"verdict"`,
		`[{"name":"pls","weight":0}]`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
}

func TestLastLabIsTheLastUsableOne(t *testing.T) {
	var results []sensor.Result
	for i, state := range []sensor.LabStatus{sensor.LabOK, sensor.LabCensored, sensor.LabHeld, sensor.LabVoid} {
		results = append(results, sensor.Result{Lab: sensor.Lab{Value: float64(i)}, Status: state})
	}
	var target Target
	target.SetResults(slices.Values(results))
	if target.Labs != 2 || target.LastLab.Value != 1 || len(target.Held) != 1 || target.Held[0].Value != 2 {
		t.Errorf("got %+v", target)
	}
}

func TestSummary(t *testing.T) {
	for _, c := range []struct {
		verdict             sensor.Verdict
		rmse, lastLab, mean float64
		want                string
	}{
		{sensor.Skilled, 3, 4, 5, "25% smaller"},
		{sensor.Losing, 6, 4, 5, "50% larger"},
		{sensor.Losing, 6, 0, 5, "many times larger"},
		{sensor.NoSkill, 3, 4, 3, "average of past labs"},
		{sensor.NoSkill, 4, 4, 9, "holding the last lab"},
		{sensor.TooFewLabs, 1, 4, 5, "Too early"},
	} {
		score := sensor.Score{Labs: 9, Model: sensor.Accuracy{RMSE: c.rmse}, LastLab: sensor.Accuracy{RMSE: c.lastLab}, MeanRMSE: c.mean, Verdict: c.verdict}
		if got := ScoreOf(score).Summary; !strings.Contains(got, c.want) {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
