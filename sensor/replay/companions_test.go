package replay

import (
	"math"
	"slices"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
)

// withEarlyTarget adds to y a drift that no input shows, and reports its labs two days later.
// A second target, early, is reported within the hour, and shares so much of that drift.
func (p *site) withEarlyTarget(share float64) *site {
	p.settings.Targets = append(p.settings.Targets, sensor.Target{Name: "early"})
	drifts, other := make([]float64, len(p.truth)), make([]float64, len(p.truth))
	for i := 1; i < len(drifts); i++ {
		drifts[i], other[i] = 0.985*drifts[i-1]+p.noise(), 0.985*other[i-1]+p.noise()
		p.truth[i] += drifts[i]
	}
	for i, l := range p.labs {
		hour := int(l.SampledAt.Sub(start) / time.Hour)
		p.labs[i].Value, p.labs[i].ReportedAt = l.Value+drifts[hour], l.ReportedAt.Add(2*day)
		p.labs = append(p.labs, sensor.Lab{Target: "early", SampledAt: l.SampledAt, ReportedAt: at(hour + 1), Value: 80 + share*drifts[hour] + (1-share)*other[hour]})
	}
	return p
}

func TestAnotherTargetsLabsCountOnlyWhereTheyHelp(t *testing.T) {
	for share, allowed := range map[float64]float64{1: 0.85, 0: 1.02} {
		p := newPlant(3, 200).sampleDaily(1).withEarlyTarget(share)
		p.settings.Model.Method = sensor.PLS
		together := p.rmse(p.run(t), 24*100, len(p.truth))
		p.settings.Targets = p.settings.Targets[:1]
		if alone := p.rmse(p.run(t), 24*100, len(p.truth)); !is.AtMost(together, allowed*alone) {
			t.Errorf("sharing %g of the drift: RMSE %.3g, and %.3g alone", share, together, alone)
		}
	}
}

func TestAnotherTargetsLabCountsOnlyWhileItStands(t *testing.T) {
	p := newPlant(4, 100).sampleDaily(1).withEarlyTarget(1)
	p.settings.Model.Method = sensor.PLS
	clean, right := p.run(t).Estimates, slices.Clone(p.labs)
	wrong := len(right) - 20
	reported, correction := int(right[wrong].ReportedAt.Sub(start)/time.Hour), right[wrong]
	p.labs[wrong].Value *= 1.3
	uncorrected := p.run(t).Estimates
	correction.ReportedAt = at(reported + 60)
	p.labs = append(p.labs, correction)
	got := p.run(t).Estimates
	same(t, got[:reported], clean[:reported])
	same(t, got[:reported+60], uncorrected[:reported+60])
	if !is.Above(got[reported].Value, clean[reported].Value) {
		t.Errorf("a high early lab took the estimate from %g to %g", clean[reported].Value, got[reported].Value)
	}
	for i := reported + 60; i < len(got); i++ {
		if got[i].Value != clean[i].Value || !is.Near(got[i].Upper, clean[i].Upper, 1e-6) {
			t.Fatalf("got  %+v\nwant %+v", got[i], clean[i])
		}
	}
}

func TestLabsWithoutNoiseAlwaysGiveANumber(t *testing.T) {
	p := &site{random: newPlant(2, 0).random, series: make([]sensor.Series, 2), settings: sensor.Settings{
		Step: day, Model: sensor.DefaultModel, Inputs: []sensor.Input{{Name: "a"}, {Name: "b"}}, Targets: []sensor.Target{{Name: "y"}}}}
	for i := range 400 {
		a, b := 1+8*p.random.Float64(), 1+8*p.random.Float64()
		for k, v := range []float64{a, b} {
			p.series[k].Times, p.series[k].Values = append(p.series[k].Times, at(24*i).UnixNano()), append(p.series[k].Values, v)
		}
		p.truth, p.labs = append(p.truth, a/b), append(p.labs, sensor.Lab{Target: "y", SampledAt: at(24 * i), ReportedAt: at(24*i + 24), Value: a / b})
	}
	result := p.run(t)
	if rmse := p.rmse(result, 100, 400); !is.Below(rmse, 0.3) {
		t.Errorf("the RMSE is %g", rmse)
	}
	for _, m := range result.Members {
		if math.IsNaN(m.RMSE) || m.RMSE > 10 {
			t.Errorf("member %+v", m)
		}
	}
}
