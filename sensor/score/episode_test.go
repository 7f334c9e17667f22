package score

import (
	"math"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestAVerdictThatOneUpsetCarriesSaysSo(t *testing.T) {
	day := func(i int) time.Time { return time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC) }
	history := func(quietMiss float64) (comparisons []sensor.Comparison) {
		for i := range 120 {
			lab := 50 + 2*math.Sin(float64(i))
			c := sensor.Comparison{Estimate: sensor.Estimate{Value: lab + quietMiss}, LastLab: lab + 1, MeanLab: 50}
			if i >= 45 && i < 50 {
				lab += 40
				c.Estimate.Value = lab
			}
			c.Result.SampledAt, c.Result.Value = day(i), lab
			comparisons = append(comparisons, c)
		}
		return comparisons
	}
	if p := RestsOn(history(1)); p == nil || *p != (sensor.Period{From: day(40), To: day(59)}) {
		t.Errorf("estimates that win only in the upset rest on %v", p)
	}
	if p := RestsOn(history(0.3)); p != nil {
		t.Errorf("estimates that always win rest on %v", p)
	}
}
