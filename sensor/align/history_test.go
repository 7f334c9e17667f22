package align

import (
	"math"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestAFaultInAHistoryIsNoGap(t *testing.T) {
	s := sensor.Settings{Step: time.Hour, Inputs: []sensor.Input{{Name: "flow"}}}
	series := sensor.Series{Values: []float64{5, math.NaN(), 6, math.Inf(1), 7}}
	for hour := range series.Values {
		series.Times = append(series.Times, time.Date(2024, time.March, 1, hour, 0, 0, 0, time.UTC).UnixNano())
	}
	var states []sensor.InputState
	History(s, []sensor.Series{series}, func(f sensor.Frame) { states = append(states, f.States[0]) })
	if want := []sensor.InputState{sensor.Fresh, sensor.Carried, sensor.Fresh, sensor.BadQuality, sensor.Fresh}; !slices.Equal(states, want) {
		t.Errorf("got %v, want %v", states, want)
	}
}
