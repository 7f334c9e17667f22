package replay

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
)

// imported is a plant's history as an import leaves it: frames and labs, and no estimates.
type imported struct {
	*site
	history *history
	// live holds the frames that come after it.
	live []sensor.Frame
}

func importDays(p *site, days int) imported {
	var frames []sensor.Frame
	align.History(p.settings, p.series, func(f sensor.Frame) {
		frames = append(frames, f.Clone())
	})
	return imported{p, &history{Recent: feature.Recent{Held: frames}, models: map[string][]*estimator.Model{}}, frames[24*days:]}
}

func (i imported) now() time.Time { return i.live[0].Time.Add(-time.Hour) }

func (i imported) restore(t testing.TB, fit estimator.Fit, pinned bool) *estimator.Estimator {
	t.Helper()
	e, r := estimator.New(i.settings, "y", i.history), estimator.Recovery{LastFrame: i.now(), Labs: lab.Shared(i.labs), Model: fit.Model, Pinned: pinned}
	if fit.Model != nil {
		r.LastFit = &fit.Record
	}
	if err := e.Restore(r); err != nil {
		t.Fatal(err)
	}
	return e
}

func (i imported) fit(t testing.TB) estimator.Fit {
	t.Helper()
	fit := i.restore(t, estimator.Fit{}, false).DueFit(i.now()).Run(t.Context())
	if fit.Record.Outcome != sensor.Promoted {
		t.Fatalf("%+v", fit.Record)
	}
	return fit
}

func TestAnImportSeedsWeightsAndIntervals(t *testing.T) {
	i := importDays(newPlant(1, 130).sampleDaily(1), 120)
	fit := i.fit(t)
	e := i.restore(t, fit, false)
	first := e.Step(i.live[0])
	if half := first.Upper - first.Value; first.Quality != sensor.Good || !(half > 1 && half < 5) {
		t.Errorf("the first estimate is %+v", first)
	}
	if r := fit.Record; !(r.RMSE > 1 && r.RMSE < r.LastLabRMSE/2) {
		t.Errorf("forecasts made ahead of time cannot beat the labs' noise of 1, and must beat the last lab: %+v", r)
	}
	if allocations := testing.AllocsPerRun(5, func() { i.live = i.live[1:]; e.Step(i.live[0]) }); allocations > 0 {
		t.Errorf("an estimate allocates %g times", allocations)
	}
}

func TestEachLabCountsWithoutARefit(t *testing.T) {
	p := newPlant(2, 100)
	i := importDays(p.sampleDaily(1), 90)
	fit := i.fit(t)
	next := func() (estimate sensor.Estimate) {
		e := i.restore(t, fit, false)
		for _, f := range i.live[:20] {
			estimate = e.Step(f)
		}
		return estimate
	}
	usual := next()
	p.labs[90].Value += 10
	if raised := next(); !is.Above(raised.Value, usual.Value) || raised.Model != fit.Record.ID {
		t.Errorf("a higher lab gives %+v, against %+v", raised, usual)
	}
}

func TestRefitsComeByLabsOrByPeriod(t *testing.T) {
	p := newPlant(3, 60).sampleDaily(1)
	p.settings.Model.RefitLabs, p.settings.Model.MaxRows = 7, 30
	fits := p.run(t).Fits
	for k, f := range fits {
		if f.Labs != estimator.MinLabs+7*k || f.Rows != min(f.Labs, 30) {
			t.Errorf("fit %d: %+v", k, f)
		}
	}
	p.settings.Model.RefitLabs, p.settings.Model.RefitEvery = 1000, 20*day
	if fits = p.run(t).Fits; len(fits) != 3 || fits[2].Time.Sub(fits[1].Time) != 20*day {
		t.Errorf("%+v", fits)
	}
}

func TestAFailedFitOrAPinKeepsTheModel(t *testing.T) {
	i := importDays(newPlant(4, 70).sampleDaily(1), 50)
	first := i.fit(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx             context.Context
		pinned, replace bool
	}{{cancelled, false, false}, {t.Context(), true, false}, {t.Context(), false, true}} {
		e := i.restore(t, first, c.pinned)
		for _, f := range i.live[:24*15] {
			e.Step(f)
		}
		now := i.live[24*15-1].Time
		e.Install(e.DueFit(now).Run(c.ctx))
		if got := e.Step(i.live[24*15]); math.IsNaN(got.Value) || (got.Model != first.Record.ID) != c.replace {
			t.Errorf("%+v gives %+v", c, got)
		}
		if e.DueFit(now) != nil {
			t.Errorf("%+v: the fit is due again at once", c)
		}
	}
}

func TestAConfigChange(t *testing.T) {
	p := newPlant(5, 60).sampleDaily(1)
	i := importDays(p, 50)
	fit := i.fit(t)
	want := i.restore(t, fit, false).Step(i.live[0])
	original := p.settings
	for _, c := range []struct {
		change func(*sensor.Settings)
		fits   estimator.Compatibility
		why    string
	}{
		{func(s *sensor.Settings) { s.Model.RefitLabs = 50 }, estimator.Current, ""},
		{func(s *sensor.Settings) { s.Model.Method = sensor.PLS }, estimator.NeedsRefit, "method"},
		{func(s *sensor.Settings) { s.Inputs[1].Delay = day }, estimator.NeedsRefit, "delays"},
		{func(s *sensor.Settings) { s.Inputs[3].Name = "other" }, estimator.Unusable, "input idle"},
		{func(s *sensor.Settings) { s.Step = 30 * time.Minute }, estimator.Unusable, "step"},
	} {
		p.settings = original
		p.settings.Inputs = slices.Clone(original.Inputs)
		c.change(&p.settings)
		if fits, why := fit.Model.Serves(p.settings); fits != c.fits || !strings.Contains(why, c.why) {
			t.Errorf("want %v with %q, got %v with %q", c.fits, c.why, fits, why)
		}
		e := i.restore(t, fit, false)
		if got := e.Step(i.live[0]); (got.Value == want.Value) != (c.fits != estimator.Unusable) {
			t.Errorf("%s: got %+v, before %+v", c.why, got, want)
		}
		if due := e.DueFit(i.live[0].Time) != nil; due != (c.fits != estimator.Current) && c.why != "step" {
			t.Errorf("%s: a fit is due: %t", c.why, due)
		}
	}
}

// flaky is a history that cannot be read for a while.
type flaky struct {
	*history
	broken bool
}

func (f *flaky) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	if f.broken {
		return errors.New("the disk is busy")
	}
	return f.history.Frames(after, until, visit)
}

func TestUnreadableHistoryIsReportedAndTriedAgain(t *testing.T) {
	i := importDays(newPlant(6, 60).sampleDaily(1), 50)
	fit, h := i.fit(t), &flaky{history: i.history}
	steady, e := i.restore(t, fit, false), estimator.New(i.settings, "y", h)
	if err := e.Restore(estimator.Recovery{LastFrame: i.now(), Labs: lab.Shared(i.labs), Model: fit.Model}); err != nil {
		t.Fatal(err)
	}
	for hour, f := range i.live[:30] {
		h.broken = hour < 20
		got, want := e.Step(f), steady.Step(f)
		if hour == 19 {
			expect(t, got, sensor.Bad, "the disk is busy")
		} else if hour > 19 && got.Value != want.Value {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}
