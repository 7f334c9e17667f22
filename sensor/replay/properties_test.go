package replay

import (
	"slices"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
)

func TestTheFutureChangesNoEstimate(t *testing.T) {
	for seed := range uint64(6) {
		p := newPlant(seed, 70).sampleDaily(1)
		p.settings.Model.Method = sensor.Methods[seed%4]
		want, now := p.run(t).Estimates, 24*20+p.random.IntN(24*45)
		for _, s := range p.series {
			for i := now + 1; i < len(s.Values); i++ {
				s.Values[i] *= 1 + p.random.Float64()
			}
		}
		for i, l := range p.labs {
			if l.ReportedAt.After(at(now)) {
				p.labs[i].Value *= 1.5
			} else if i%7 == 0 {
				l.ReportedAt, l.Value = at(now).Add(time.Second), l.Value+9
				p.labs = append(p.labs, l)
			}
		}
		got := p.run(t).Estimates
		same(t, got[:now+1], want[:now+1])
		if got[now+2].Value == want[now+2].Value {
			t.Fatal("the change had no effect at all")
		}
	}
}

func TestACorrectedLabLeavesNoTrace(t *testing.T) {
	p := newPlant(7, 100).sampleDaily(1)
	right := slices.Clone(p.labs)
	clean := p.run(t)
	// The lab that set off a refit is the hard case: the model has been tuned on it.
	refit := clean.Fits[len(clean.Fits)-2].Labs - 1
	for _, wrong := range []struct {
		lab    int
		factor float64
	}{{refit + 3, 1.3}, {refit + 3, 10}, {refit, 1.3}, {refit, 10}} {
		correction := right[wrong.lab]
		correction.ReportedAt = correction.ReportedAt.Add(2 * day)
		p.labs = append(slices.Clone(right), correction)
		p.labs[wrong.lab].Value *= wrong.factor
		got, corrected := p.run(t), int(correction.ReportedAt.Sub(start)/time.Hour)
		if got.Estimates[corrected-1].Value == clean.Estimates[corrected-1].Value {
			t.Fatalf("%+v: the wrong lab had no effect", wrong)
		}
		for i := corrected + 1; i < len(p.truth); i++ {
			if g, w := got.Estimates[i], clean.Estimates[i]; g.Value != w.Value || g.Model != w.Model || !is.Near(g.Upper, w.Upper, 1e-6) {
				t.Fatalf("%+v:\ngot  %+v\nwant %+v", wrong, g, w)
			}
		}
		if !slices.Equal(got.Members, clean.Members) {
			t.Errorf("%+v: members %v, want %v", wrong, got.Members, clean.Members)
		}
	}
}

func TestTheOrderOfAFilesLabsChangesNoEstimate(t *testing.T) {
	p := newPlant(9, 40).sampleDaily(1)
	want := p.run(t).Estimates
	slices.Reverse(p.labs)
	same(t, p.run(t).Estimates, want)
}

func TestARestartChangesNoEstimate(t *testing.T) {
	p := newPlant(8, 150).sampleDaily(1).withEarlyTarget(1)
	p.labs[200].Value *= 6
	for i := range p.labs {
		p.labs[i].ReportedAt = p.labs[i].ReportedAt.Add(time.Duration(p.random.IntN(3)) * day)
	}
	p.labs = append(p.labs, sensor.Lab{Target: "y", SampledAt: p.labs[40].SampledAt, ReportedAt: at(24 * 60), Action: sensor.Void})
	p.settings.Inputs[1].Delay, p.settings.Model.MaxRows = 2*time.Hour, 40
	b, err := Run(t.Context(), p.settings, p.series, p.labs, Options{})
	if err != nil {
		t.Fatal(err)
	}

	got := make([]sensor.Estimate, len(b.Frames))
	h, stored := &history{Recent: feature.Recent{Held: b.Frames}, estimates: map[string][]sensor.Estimate{"y": got}, models: map[string][]*estimator.Model{}}, estimator.Recovery{Labs: lab.Shared(p.labs)}
	var e *estimator.Estimator
	for i, f := range b.Frames {
		if i == 0 || p.random.IntN(20) == 0 {
			companions := estimator.NewCompanions(p.settings)
			companions.Restore(lab.Shared(p.labs))
			e = estimator.New(p.settings, "y", h).With(companions)
			if err := e.Restore(stored); err != nil {
				t.Fatal(err)
			}
		}
		// Fitting after the restart is the case of a kill between a frame and its fit.
		if request := e.DueFit(stored.LastFrame); request != nil {
			fit := request.Run(t.Context())
			e.Install(fit)
			if stored.LastFit = &fit.Record; fit.Record.Outcome == sensor.Promoted {
				stored.Model = reloaded(t, fit.Model)
				h.keep(stored.Model)
			}
		}
		got[i], stored.LastFrame = e.Step(f), f.Time
	}
	same(t, got, b.Targets[0].Estimates)
}

func reloaded(t *testing.T, m *estimator.Model) *estimator.Model {
	t.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	if m, err = estimator.LoadModel(data); err != nil {
		t.Fatal(err)
	}
	data[len(data)/2]++
	if _, err := estimator.LoadModel(data); err == nil {
		t.Fatal("a damaged model loads")
	}
	return m
}
