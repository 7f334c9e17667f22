package lab

import (
	"math"
	"math/rand/v2"
	"testing"

	"softsensor/model/is"
	"softsensor/sensor"
)

func TestAHeldResultIsBelievedByTheEvidence(t *testing.T) {
	// learnt is the number learnt from a held result after results around 50 that end at 50, or zero.
	learnt := func(scatter float64, support Support, held float64, next ...float64) float64 {
		random := rand.New(rand.NewPCG(1, 2))
		var entries []*Entry
		add := func(v float64, status sensor.LabStatus) {
			entries = append(entries, &Entry{Lab: &sensor.Lab{Value: v}, Status: status})
		}
		for range 59 {
			add(50*math.Exp(scatter*random.NormFloat64()), sensor.LabOK)
		}
		add(50, sensor.LabOK)
		add(held, sensor.LabHeld)
		for _, v := range next {
			add(v, sensor.LabOK)
		}
		if value, used := Believe(entries, 60, support); used {
			return value
		}
		return 0
	}
	for _, slip := range []float64{500, 5000, 5} {
		if got := learnt(0.1, Support{}, slip); got != 0 {
			t.Errorf("%g in a steady series is learnt as %g", slip, got)
		}
	}
	alone := learnt(0.35, Support{}, 500)
	if !(50 < alone && alone < 400) {
		t.Fatalf("500 in a noisy series is learnt as %g", alone)
	}
	for name, more := range map[string]float64{
		"another target": learnt(0.35, Support{Others: true}, 500),
		"the inputs":     learnt(0.35, Support{Estimate: 120}, 500),
		"the next lab":   learnt(0.35, Support{}, 500, 240),
	} {
		if !(alone < more && more <= 500) {
			t.Errorf("with %s for it, it is learnt as %g, and alone as %g", name, more, alone)
		}
	}
	if less := learnt(0.35, Support{}, 500, 50); !is.Below(less, alone) {
		t.Errorf("a usual next lab takes it from %g to %g", alone, less)
	}
	if unlike := learnt(0.35, Support{}, 300); !is.Above(unlike/300, alone/500) {
		t.Errorf("300, which no slip explains, is learnt as %g", unlike)
	}
}
