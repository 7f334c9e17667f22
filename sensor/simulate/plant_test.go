package simulate

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
	"softsensor/sensor/align"
)

const year = 365 * 24 * time.Hour

var start = time.Date(2026, 3, 1, 0, 7, 0, 0, time.UTC)

func TestSeedDecidesTheHistory(t *testing.T) {
	history := func(seed uint64) History { return New(seed, start).Run(100 * Step) }
	if !reflect.DeepEqual(history(1), history(1)) || reflect.DeepEqual(history(1), history(2)) {
		t.Error("the history must depend on the seed, and on nothing else")
	}
	if first := New(1, start).Next().Time; !first.Equal(start.Add(8 * time.Minute)) {
		t.Errorf("the first tick is at %s", first)
	}
}

func TestLimitsAreExceededNowAndThen(t *testing.T) {
	for seed := range uint64(3) {
		h := New(seed, start).Run(year)
		for i, target := range Settings().Targets {
			above := 0.0
			for _, value := range h.Effluent[i].Values {
				if value > *target.Limit {
					above++
				}
			}
			if share := above / float64(year/Step); !is.AtLeast(share, 0.02) || !is.AtMost(share, 0.2) {
				t.Errorf("seed %d: %s is above its limit %.1f%% of the time", seed, target.Name, 100*share)
			}
		}
	}
}

func TestLabsComeLateAndNearTheTruth(t *testing.T) {
	p, truth, labs := New(1, start), map[time.Time][targets]float64{}, 0
	for range 10 * 96 {
		tick := p.Next()
		truth[tick.Time] = tick.Effluent
		for _, lab := range tick.Labs {
			labs++
			want := truth[lab.SampledAt][Settings().TargetIndex(lab.Target)]
			if lab.SampledAt.IsZero() || lab.ReportedAt.Sub(lab.SampledAt) < 3*time.Hour ||
				!Settings().FrameEnd(lab.ReportedAt).Equal(tick.Time) || !is.Near(lab.Value/want, 1, 0.15) {
				t.Errorf("at %s got %+v, where the truth was %g", tick.Time, lab, want)
			}
		}
	}
	if labs != 58 {
		t.Errorf("got %d labs, want 29 samples of two targets", labs)
	}
}

func TestDriversAreAsDocumented(t *testing.T) {
	settled := func(in [inputs]float64) (out [targets]float64) {
		var p process
		random := rand.New(rand.NewPCG(1, 1))
		for range warmUpSteps {
			out = [targets]float64{p.effluentCOD(in, random), p.effluentSS(in, random)}
		}
		return out
	}
	usual := [inputs]float64{800, 1400, 450, 7.4, 31, 2.2, 2100}
	signs := [inputs][targets]float64{FlowIn: {1, 1}, CODIn: {1, 0}, SSIn: {0, 1}, PHIn: {0, 1}, Temperature: {-1, 0}, DOBasin: {-1, 0}}
	for i, want := range signs {
		raised := usual
		raised[i] *= 1.1
		for target, sign := range want {
			change := settled(raised)[target] - settled(usual)[target]
			if sign == 0 && change != 0 || sign != 0 && !is.AtLeast(change*sign, 0.5) {
				t.Errorf("input %d moves target %d by %g", i, target, change)
			}
		}
	}
}

func TestProbesFindNoFault(t *testing.T) {
	align.History(Settings(), New(1, start).Run(year).Series, func(f sensor.Frame) {
		for i, state := range f.States {
			if state != sensor.Fresh {
				t.Errorf("input %d is %s at %s", i, state, f.Time)
			}
		}
	})
}
