package replay

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"softsensor/model/is"
	"softsensor/sensor"
)

func TestEveryMethodBeatsTheLastLab(t *testing.T) {
	p := newPlant(1, 150).sampleDaily(1)
	for _, p.settings.Model.Method = range sensor.Methods {
		result := p.run(t)
		if s := result.Score; s.Verdict != sensor.Skilled || !is.AtMost(s.Model.RMSE, 0.7*s.LastLab.RMSE) {
			t.Errorf("%s: %+v", p.settings.Model.Method, s)
		}
	}
}

func TestIntervalsAndChancesAreCalibrated(t *testing.T) {
	p := newPlant(2, 400).sampleDaily(3)
	for _, coverage := range []float64{0.9, 0.6} {
		p.settings.Model.Coverage = coverage
		result := p.run(t)
		if !is.Near(result.Score.Coverage, coverage, 0.04) {
			t.Errorf("intervals for %g hold %.3f of the labs", coverage, result.Score.Coverage)
		}
		var expected, exceeded float64
		for _, c := range result.Comparisons[30:] {
			if expected += c.Estimate.Exceedance; c.Result.Value > *p.settings.Targets[0].Limit {
				exceeded++
			}
		}
		if !is.Near(expected, exceeded, 2*math.Sqrt(exceeded)) {
			t.Errorf("the chances add up to %.1f exceedances, and there were %g", expected, exceeded)
		}
	}
}

func TestPureNoiseDoesNoHarmAndShowsNoSkill(t *testing.T) {
	for seed := range uint64(6) {
		p := newPlant(seed, 200)
		for i := range p.truth {
			p.truth[i] = 50
		}
		s := p.sampleDaily(8).run(t).Score
		if !is.AtMost(s.Model.RMSE, 1.05*s.MeanRMSE) || s.Verdict != sensor.NoSkill {
			t.Errorf("seed %d: RMSE %.3f against the mean's %.3f, verdict %q", seed, s.Model.RMSE, s.MeanRMSE, s.Verdict)
		}
	}
}

func TestRecoversFromAStepChangeWithinFiveLabs(t *testing.T) {
	for seed, step := range []float64{10, 25, -15, 60} {
		p, change := newPlant(uint64(seed), 190), 24*(130+9*seed)
		for i := change; i < len(p.truth); i++ {
			p.truth[i] += step
		}
		result := p.sampleDaily(1).run(t)
		before := p.rmse(result, change-24*30, change)
		for _, days := range [][2]int{{5, 8}, {8, 30}} {
			if after := p.rmse(result, change+24*days[0], change+24*days[1]); !is.AtMost(after, before+0.15*math.Abs(step)) {
				t.Errorf("step of %g: RMSE %.2f on days %v after it, %.2f before", step, after, days, before)
			}
		}
	}
}

func TestAGrossMissWithdrawsGoodUntilTwoLabsHaveFollowed(t *testing.T) {
	p := newPlant(1, 110).sampleDaily(0.3)
	p.labs[100].Value *= 3 // too little to be held as a typo
	// Late results for older samples neither end it nor begin another.
	p.labs[98].ReportedAt, p.labs[99].ReportedAt = p.labs[100].ReportedAt.Add(time.Hour), p.labs[100].ReportedAt.Add(time.Hour)
	p.labs[70].Value, p.labs[70].ReportedAt = 3*p.labs[70].Value, p.labs[80].ReportedAt
	for _, e := range p.run(t).Estimates[24*60:] {
		want := !e.Time.Before(p.labs[100].ReportedAt) && e.Time.Before(p.labs[102].ReportedAt)
		if e.Reasons.Has(sensor.LabMissed) != want || want && e.Quality != sensor.Uncertain {
			t.Fatalf("with the miss reported at %s: %+v", p.labs[100].ReportedAt, e)
		}
	}
}

func TestDeclaredCompositesLowerTheError(t *testing.T) {
	p := newPlant(3, 200)
	for end := 24; end < len(p.truth); end += 24 {
		mean := stat.Mean(p.truth[end-23:end+1], p.series[0].Values[end-23:end+1])
		p.labs = append(p.labs, sensor.Lab{Target: "y", SampledFrom: at(end - 24), SampledAt: at(end), ReportedAt: at(end + 6), Value: mean + p.noise()/2})
	}
	result := p.run(t)
	declared := p.rmse(result, 24*60, len(p.truth))

	c := result.Comparisons[100]
	end := int(c.Result.SampledAt.Sub(start) / time.Hour)
	var values []float64
	for _, e := range result.Estimates[end-23 : end+1] {
		values = append(values, e.Value)
	}
	if want := stat.Mean(values, p.series[0].Values[end-23:end+1]); !is.Near(c.Estimate.Value, want, 1e-9) {
		t.Errorf("scored against %g, want the flow-weighted mean %g", c.Estimate.Value, want)
	}

	for i := range p.labs {
		p.labs[i].SampledFrom = time.Time{}
	}
	if asGrab := p.rmse(p.run(t), 24*60, len(p.truth)); !is.AtMost(declared, asGrab/2) {
		t.Errorf("RMSE %.2f when declared, %.2f as grab samples", declared, asGrab)
	}
}

func TestAKnownDelayHelps(t *testing.T) {
	p := newPlant(4, 120)
	const delay = 40
	for i := range p.truth {
		p.truth[i] = p.series[3].Values[max(i-delay, 0)] * 8
	}
	unknown := p.rmse(p.sampleDaily(1).run(t), 24*40, len(p.truth))
	p.settings.Inputs[3].Delay = delay * time.Hour
	result := p.run(t)
	if known := p.rmse(result, 24*40, len(p.truth)); !is.AtMost(known, unknown/3) {
		t.Errorf("RMSE %.2f with the delay given, %.2f without", known, unknown)
	}
	if top := result.Influences()[0]; top.Input != "idle" || top.Delay != delay*time.Hour {
		t.Errorf("the strongest influence is %+v", top)
	}
}

func TestLabsDaysLateAndOutOfOrder(t *testing.T) {
	p := newPlant(5, 120).sampleDaily(1)
	timely := p.rmse(p.run(t), 24*60, len(p.truth))
	for i := range p.labs {
		p.labs[i].ReportedAt = p.labs[i].ReportedAt.Add(time.Duration(p.random.IntN(9)) * day)
	}
	result := p.run(t)
	if late := p.rmse(result, 24*60, len(p.truth)); !is.AtMost(late, 1.3*timely) {
		t.Errorf("RMSE %.2f with late labs, %.2f with timely ones", late, timely)
	}
	if slices.ContainsFunc(result.Fits, func(f sensor.FitRecord) bool { return f.Outcome == sensor.Failed }) {
		t.Errorf("a fit failed: %+v", result.Fits)
	}
}

func TestCensoredLabsAreNotTakenForTheirLimit(t *testing.T) {
	p := newPlant(6, 60)
	for i := range p.truth {
		p.truth[i] = 2
	}
	for i := range p.sampleDaily(0).labs {
		p.labs[i].Value, p.labs[i].Bound = 5, sensor.Below
	}
	result := p.run(t)
	if last := result.Estimates[len(p.truth)-1]; !(last.Value < 4) || result.Score.Model.RMSE != 0 {
		t.Errorf("labs of <5 give %+v and %+v", last, result.Score)
	}
}
