package estimator

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/model"
	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// waves is a history of one input that swings, and goes on for ever.
type waves struct{}

func wave(t time.Time) float64 { return math.Sin(float64(t.Unix()) / 50_000) }

func (waves) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	for t := after.Truncate(time.Hour).Add(time.Hour); !t.After(until); t = t.Add(time.Hour) {
		visit(sensor.Frame{Time: t, Values: []float64{wave(t)}, States: []sensor.InputState{sensor.Fresh}})
	}
	return nil
}
func (waves) Estimates(string, time.Time, time.Time, func(sensor.Estimate)) error { return nil }
func (waves) Model(string) (*Model, error)                                        { return nil, nil }

// rogue is a learner that multiplies the first feature, or panics.
type rogue float64

func (r rogue) Fit(context.Context, model.Data) (model.Predictor, error) {
	if r == 0 {
		panic("a bug")
	}
	return r, nil
}
func (r rogue) Predict(x []float64) float64 { return float64(r) * x[0] }
func (r rogue) Tuned() model.Learner        { return r }

func TestFitsThatGoWrong(t *testing.T) {
	s := sensor.Settings{Step: time.Hour, Inputs: []sensor.Input{{Name: "x"}}, Targets: []sensor.Target{{Name: "cod"}}, Model: sensor.DefaultModel}
	labs := make([]sensor.Lab, 60)
	for i := range labs {
		at := time.Date(2024, 1, 1+i, 8, 0, 0, 0, time.UTC)
		labs[i] = sensor.Lab{Target: "cod", SampledAt: at, ReportedAt: at.Add(6 * time.Hour), Value: 50 + 10*wave(at)}
	}
	end, sound := labs[59].ReportedAt, stackMembers[0]
	saved := stackMembers
	t.Cleanup(func() { stackMembers = saved })
	fit := func(e *Estimator, at time.Time, members ...memberSpec) Fit {
		stackMembers = members
		request, err := e.ForceFit(at)
		if err != nil {
			t.Fatal(err)
		}
		return request.Run(t.Context())
	}
	e := New(s, "cod", waves{})
	if err := e.Restore(Recovery{LastFrame: end, Labs: lab.Shared(labs)}); err != nil {
		t.Fatal(err)
	}
	first := fit(e, labs[44].ReportedAt, sound, memberSpec{name: "buggy", learner: rogue(0), prior: 1})
	if r := first.Record; r.Outcome != sensor.Promoted || len(r.Dropped) != 1 || r.Dropped[0] != "buggy: panic: a bug" {
		t.Fatalf("a member that fails must be dropped and named: %+v", r)
	}
	e.Install(first)
	for _, c := range []struct {
		learner rogue
		outcome sensor.Outcome
		reason  string
	}{{0, sensor.Failed, "every learner failed"}, {-5, sensor.Rejected, "clearly worse"}, {1e4, sensor.Rejected, "on a recent frame"}} {
		bad := fit(e, end, memberSpec{name: "rogue", learner: c.learner, prior: 1})
		if e.Install(bad); bad.Record.Outcome != c.outcome || !strings.Contains(bad.Record.Reason, c.reason) || e.Model() != first.Model {
			t.Errorf("%+v gives %+v", c, bad.Record)
		}
	}
}

// broken is a member that has come to give no number.
type broken struct{}

func (broken) Absorb()                            {}
func (broken) Predict([]float64, float64) float64 { return math.NaN() }
func (broken) Forecast(int, int) float64          { return math.Inf(1) }

func TestOneMembersNaNCostsNoEstimate(t *testing.T) {
	s := sensor.Settings{Step: time.Hour, Inputs: []sensor.Input{{Name: "x"}}, Targets: []sensor.Target{{Name: "cod"}}, Model: sensor.DefaultModel}
	e, now := New(s, "cod", waves{}), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for hour := range 400 {
		if now = now.Add(time.Hour); hour%7 == 0 {
			e.AddLab(&sensor.Lab{Target: "cod", SampledAt: now, ReportedAt: now, Value: 50 + 10*wave(now)})
		}
		got := e.Step(sensor.Frame{Time: now, Values: []float64{wave(now)}, States: []sensor.InputState{sensor.Fresh}})
		if hour > 300 && !(math.Abs(got.Value-50-10*wave(now)) < 2 && got.Upper > got.Lower) {
			t.Fatalf("hour %d: %+v", hour, got)
		}
		if hour == 300 {
			e.Install(e.DueFit(now).Run(t.Context()))
			weights := e.serving.ensemble.now().mix.Weights
			e.serving.ensemble.members[slices.Index(weights, slices.Max(weights))] = broken{}
		}
	}
}
