package estimator

import (
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

func TestOnlyAHeldResultJustUnderTheEstimateCastsNoDoubt(t *testing.T) {
	for _, c := range []struct {
		value, spread float64
		floor         *float64
		want          bool
	}{{0.001, 0.4, nil, false}, {0.001, 0.1, nil, true}, {0.001, 0.4, new(0.2), true}, {0.6, 0.4, nil, true}} {
		held := []*lab.Entry{{Lab: &sensor.Lab{Value: c.value}, Status: sensor.LabHeld}}
		if got := doubting(held, &sensor.Estimate{Value: 0.5, Spread: c.spread}, sensor.Target{Floor: c.floor}) != nil; got != c.want {
			t.Errorf("%+v beside an estimate of 0.5: doubt is %t", c, got)
		}
	}
}
