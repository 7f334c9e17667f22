package replay

import (
	"math"
	"strings"
	"testing"

	"softsensor/model/is"
	"softsensor/sensor"
)

func expect(t *testing.T, e sensor.Estimate, quality sensor.Quality, reason string) {
	t.Helper()
	if e.Quality != quality || !strings.Contains(e.Reasons.String(), reason) || math.IsNaN(e.Value) != (quality == sensor.Bad) {
		t.Errorf("got %+v, want %s with %q", e, quality, reason)
	}
}

func TestQualityGrowsWithTheLabs(t *testing.T) {
	e := newPlant(1, 60).sampleDaily(1).run(t).Estimates
	expect(t, e[0], sensor.Bad, "needs 8 more lab results")
	expect(t, e[24*7], sensor.Bad, "needs 1 more lab result")
	expect(t, e[24*10], sensor.Uncertain, "from only 10 labs")
	expect(t, e[24*55], sensor.Good, "")
	if !math.IsNaN(e[24*10].Lower) || !math.IsNaN(e[24*10].Exceedance) || !(e[24*25].Lower < e[24*25].Upper) {
		t.Errorf("an interval must wait for evidence: %+v, then %+v", e[24*10], e[24*25])
	}
}

func TestDoubtfulInputsAreNamed(t *testing.T) {
	p := newPlant(2, 100).sampleDaily(1)
	change := func(input, from, hours int, to func(float64) float64) {
		for i := from; i < from+hours; i++ {
			p.series[input].Values[i] = to(p.series[input].Values[i])
		}
	}
	gone := func(float64) float64 { return math.NaN() }
	change(3, 24*85, 12, gone)
	change(3, 24*88, 6, func(v float64) float64 { return v + 9 })
	change(1, 24*90, 6, func(float64) float64 { return 240 + p.noise() })
	change(2, 24*90, 6, func(float64) float64 { return 36 + p.noise()/10 })
	for input := range p.series {
		change(input, 24*95, 20, gone)
	}
	e := p.run(t).Estimates
	expect(t, e[24*85+11], sensor.Uncertain, "idle: missing")
	expect(t, e[24*88+4], sensor.Uncertain, "idle is higher than the model has seen")
	expect(t, e[24*90+4], sensor.Uncertain, "is unusual in combination")
	if r := e[24*90+4].Reasons.String(); !strings.HasPrefix(r, "echo") && !strings.HasPrefix(r, "load") {
		t.Errorf("load and echo disagree, but the reason is %q", r)
	}
	expect(t, e[24*95+19], sensor.Bad, "too few inputs")
	expect(t, e[24*95+21], sensor.Uncertain, "gap")
	expect(t, e[24*98], sensor.Good, "")
	if doubtful, usual := e[24*85+11], e[24*85-1]; !is.Above(doubtful.Spread, usual.Spread) {
		t.Errorf("the spread is %g with an input missing, %g before", doubtful.Spread, usual.Spread)
	}
	good := 0
	for _, estimate := range e[24*40 : 24*85] {
		if estimate.Quality == sensor.Good {
			good++
		}
	}
	if good < 24*45*98/100 {
		t.Errorf("only %d of %d ordinary estimates are good", good, 24*45)
	}
}

func TestMaintenanceTeachesNothing(t *testing.T) {
	p := newPlant(3, 70).sampleDaily(1)
	p.settings.Maintenance = []sensor.Period{{From: at(24 * 40), To: at(24 * 45)}}
	want := p.run(t).Estimates
	for i := 40; i < 45; i++ {
		p.labs[i].Value += 20
	}
	same(t, p.run(t).Estimates, want)
	expect(t, want[24*42], sensor.Uncertain, "maintenance")
}

func TestANewOperatingPointBecomesFamiliar(t *testing.T) {
	p := newPlant(4, 140).sampleDaily(1)
	// Just after a refit, so that the next regular one is weeks away.
	fits := p.run(t).Fits
	change := 24 * (fits[len(fits)-4].Labs + 1)
	for i := change; i < len(p.truth); i++ {
		p.series[3].Values[i] += 40
	}
	e := p.run(t).Estimates
	expect(t, e[change+24], sensor.Uncertain, "idle is higher")
	expect(t, e[change+24*5], sensor.Uncertain, "idle is at a level that too few labs support")
	expect(t, e[change+24*36], sensor.Good, "")
}

func TestALosingScoreWithdrawsGood(t *testing.T) {
	p := newPlant(5, 120).sampleDaily(1)
	p.settings.Model.Method, p.settings.Model.RefitLabs = sensor.PLS, 50
	// The effluent swings slowly, whatever the inputs do, so the last lab is hard to beat.
	for i := range p.labs {
		p.labs[i].Value = 50 + 10*math.Sin(float64(i)/10)
	}
	losing := 0
	for _, e := range p.run(t).Estimates {
		if e.Verdict == sensor.Losing {
			losing++
			expect(t, e, sensor.Uncertain, "losing to the last lab")
		}
	}
	if losing == 0 {
		t.Error("the verdict is never losing")
	}
}

func TestTheFiltersRememberAFlowFault(t *testing.T) {
	p := newPlant(6, 100).sampleDaily(1)
	for i := 24 * 80; i < 24*90; i++ {
		p.series[0].Values[i] /= 3.6
	}
	e := p.run(t).Estimates
	expect(t, e[24*89], sensor.Uncertain, "flow is at a level that too few labs support")
	expect(t, e[24*91], sensor.Uncertain, "flow has lately been at a level")
	if e[len(e)-1].Reasons.Has(sensor.LevelUnsupported) {
		t.Errorf("the fault is over: %+v", e[len(e)-1])
	}
}

func TestOneInputInFourIsTooFew(t *testing.T) {
	p := newPlant(7, 45).sampleDaily(1)
	for input, from := range []int{24 * 40, 24 * 40, 24 * 42} {
		p.series[input].Times = p.series[input].Times[:from]
	}
	e := p.run(t).Estimates
	expect(t, e[24*41], sensor.Uncertain, "flow: missing")
	expect(t, e[24*43], sensor.Bad, "too few inputs")
}
