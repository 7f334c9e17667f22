package alarm

import (
	"math"
	"testing"
	"time"

	"softsensor/sensor"
)

func aheadPanel() *Panel {
	plant := alarmPlant(time.Hour)
	plant.Horizons = []time.Duration{3 * time.Hour, 12 * time.Hour}
	return NewPanel(plant, Settings{Probability: 0.5}, nil)
}

// aheadOf has an estimate, and then a forecast for each horizon, all with an error of 4 mg/L.
func aheadOf(hour int, values ...float64) Ahead {
	a := Ahead{Estimate: alarmEstimate(time.Duration(hour)*time.Hour, values[0])}
	for i, horizon := range []time.Duration{3 * time.Hour, 12 * time.Hour} {
		e := alarmEstimate(time.Duration(hour)*time.Hour+horizon, values[i+1])
		a.Forecasts = append(a.Forecasts, sensor.Forecast{MadeAt: a.Estimate.Time, Time: e.Time,
			Value: e.Value, Lower: e.Value - 7, Upper: e.Value + 7, Exceedance: e.Exceedance, Quality: e.Quality})
	}
	return a
}

func TestExceedanceAheadWarnsOfWhatIsNotYetSo(t *testing.T) {
	none, p := math.NaN(), aheadPanel()
	for hour, step := range []struct {
		what   string
		values []float64
		active bool
	}{
		{"calm", []float64{70, 75, 89}, false},
		{"over already", []float64{95, 95, 95}, false},
		{"coming", []float64{70, 80, 95}, true},
		{"a little less likely", []float64{70, 80, 89.5}, true},
		{"arrived", []float64{95, 95, 80}, true},
		{"no forecast", []float64{none, none, none}, true},
		{"passing", []float64{95, 87, 80}, false},
	} {
		if p.CheckAhead(aheadOf(hour, step.values...)); alarmActive(p, sensor.ExceedanceAhead) != step.active {
			t.Errorf("%s: active is not %t", step.what, step.active)
		}
	}
}

func TestExceedanceAheadSaysWhenAndWhy(t *testing.T) {
	a := aheadOf(0, 70, 92, 99)
	a.Drivers = []sensor.Driver{{Input: "cod_in", Effect: 20}, {Input: "do_basin", Effect: -9}, {Input: "flow_in", Effect: 8}, {Input: "ph_in", Effect: 1}}
	const want = "cod is forecast at 92 mg/L for 2026-05-04 03:00 UTC, 3h ahead, against a limit of 90 mg/L; " +
		"the chance of being above it is 69%. Inputs that point that way: cod_in, flow_in"
	if got := aheadPanel().CheckAhead(a); len(got) != 1 || got[0].Message != want {
		t.Errorf("got %+v", got)
	}
}
