package replay

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"softsensor/model/is"
	"softsensor/sensor"
)

func TestEqualLabsGiveSaneIntervalsAndVerdicts(t *testing.T) {
	for _, level := range []float64{0, 40} {
		p := newPlant(1, 60).sampleDaily(1)
		for i := range 30 {
			p.labs[i].Value = level
		}
		for _, e := range p.run(t).Estimates[24*25:] {
			if !is.AtMost(e.Upper-e.Lower, 500) {
				t.Fatalf("after labs of %g: %+v", level, e)
			}
		}
		p.labs = p.labs[:30]
		if s := p.run(t).Score; s.Verdict != sensor.NoSkill {
			t.Errorf("labs of %g: %+v", level, s)
		}
	}
}

func TestMostlyCensoredLabsKeepTheIntervalOpen(t *testing.T) {
	p := newPlant(2, 250).sampleDaily(1)
	for i, l := range p.labs {
		if l.Value < 61 {
			p.labs[i].Value, p.labs[i].Bound = 61, sensor.Below
		}
	}
	estimates := p.run(t).Estimates
	if math.IsNaN(estimates[len(estimates)-1].Upper) {
		t.Fatal("there is never an interval")
	}
	for _, e := range estimates[slices.IndexFunc(estimates, func(e sensor.Estimate) bool { return !math.IsNaN(e.Upper) }):] {
		if e.Value < 61 && (!is.AtMost(e.Lower, 0) || !is.AtLeast(e.Upper, 61)) {
			t.Fatalf("the labs cannot tell values under 61 apart, yet: %+v", e)
		}
	}
}

func TestABoundFarAboveTheResultsIsNotLearnt(t *testing.T) {
	p := newPlant(3, 80).sampleDaily(1)
	p.labs[50].Value, p.labs[50].Bound = 5000, sensor.Below
	if rmse := p.rmse(p.run(t), 24*51, 24*80); !is.AtMost(rmse, 2) {
		t.Errorf("RMSE %.1f after a result of <5000", rmse)
	}
}

func TestLearningGoesOnWithMostInputsAbsent(t *testing.T) {
	p := newPlant(4, 120)
	for i := 24 * 60; i < len(p.truth); i++ {
		p.truth[i] += 30
		p.series[2].Values[i], p.series[3].Values[i] = math.NaN(), math.NaN()
	}
	for _, name := range []string{"new1", "new2", "new3"} {
		p.settings.Inputs, p.series = append(p.settings.Inputs, sensor.Input{Name: name}), append(p.series, sensor.Series{})
	}
	if rmse := p.rmse(p.sampleDaily(1).run(t), 24*90, len(p.truth)); !(rmse < 4) {
		t.Errorf("RMSE %.1f with two of seven inputs", rmse)
	}
}

func TestDoubtGrowsWhileLabsStayAway(t *testing.T) {
	p := newPlant(5, 200).sampleDaily(1)
	p.labs = p.labs[:100]
	e := p.run(t).Estimates
	expect(t, e[24*105], sensor.Good, "")
	expect(t, e[24*199], sensor.Uncertain, "no usable lab result since 2024-04-09")
	if late, early := e[24*199], e[24*105]; !is.AtLeast(late.Upper-late.Lower, 2*(early.Upper-early.Lower)) {
		t.Errorf("%+v is hardly wider than %+v", late, early)
	}
}

func TestOldLabsEnteredLateLeaveThePresentAlone(t *testing.T) {
	p := newPlant(6, 200)
	for i := range p.truth {
		p.truth[i] += float64(i) / 100
	}
	p.sampleDaily(1).settings.Model.RefitLabs = 8
	for i := 20; i < 100; i++ {
		p.labs[i].ReportedAt = at(24 * 180)
	}
	for _, p.settings.Model.Method = range []sensor.Method{sensor.Stack, sensor.PLS} {
		result := p.run(t)
		before, after := result.Estimates[24*180-1], result.Estimates[24*180+2]
		if rmse := p.rmse(result, 24*180, 24*183); !is.AtMost(rmse, 5) || !is.AtMost(after.Spread, 2*before.Spread) {
			t.Errorf("%s: RMSE %.1f, and %+v after %+v", p.settings.Model.Method, rmse, after, before)
		}
	}
}

func TestRefitsGoOnAfterOldFramesAreDropped(t *testing.T) {
	p := newPlant(7, 200).sampleDaily(1)
	p.settings.Model.MaxRows = 50
	i := importDays(p, 180)
	fit := i.fit(t)
	i.history.Held = i.history.Held[24*100:]
	e := i.restore(t, fit, false)
	if !slices.ContainsFunc(i.live[:24*12], func(f sensor.Frame) bool { e.Step(f); return e.DueFit(f.Time) != nil }) {
		t.Error("twelve new labs on fifty bring no refit")
	}
}

func TestAPinnedModelFollowsTheLabsFarPastItsRows(t *testing.T) {
	p := newPlant(8, 300)
	for i := range p.truth {
		p.truth[i] += float64(i) / 300
	}
	p.sampleDaily(1).settings.Model.MaxRows = 40
	i := importDays(p, 60)
	e, result := i.restore(t, i.fit(t), true), Target{Estimates: make([]sensor.Estimate, 24*60)}
	for _, f := range i.live {
		result.Estimates = append(result.Estimates, e.Step(f))
	}
	if rmse := p.rmse(result, 24*200, len(p.truth)); !(rmse < 2.5) {
		t.Errorf("RMSE %.1f, after a drift of 20", rmse)
	}
}

func TestCompositesAcrossGapsInTheReadings(t *testing.T) {
	p := newPlant(9, 120)
	for end := 24; end < len(p.truth); end += 24 {
		mean := stat.Mean(p.truth[end-23:end+1], p.series[0].Values[end-23:end+1])
		p.labs = append(p.labs, sensor.Lab{Target: "y", SampledFrom: at(end - 24), SampledAt: at(end), ReportedAt: at(end + 6), Value: mean})
	}
	for day := 5; day < 100; day += 9 {
		for hour := range day % 30 {
			for _, s := range p.series {
				s.Values[24*day+hour] = math.NaN()
			}
		}
	}
	if rmse := p.rmse(p.run(t), 24*105, len(p.truth)); !(rmse < 3) {
		t.Errorf("RMSE %.1f", rmse)
	}
}
