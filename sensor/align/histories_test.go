package align_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/replay"
	"softsensor/sensor/testbed/histories"
)

type probeCase struct{ histories.History }

func forProbeCases(t *testing.T, test func(*testing.T, probeCase)) {
	for _, name := range histories.Cases {
		t.Run(name, func(t *testing.T) { test(t, probeCase{histories.Load(t, name)}) })
	}
}

func seriesValue(s sensor.Series, at time.Time) float64 {
	if i, found := slices.BinarySearch(s.Times, at.UnixNano()); found {
		return s.Values[i]
	}
	return math.NaN()
}

// inOutage picks 96 steps in every 768: at 15 minutes, a day in eight, so that each weekday has its turn.
func (c probeCase) inOutage(at time.Time) bool {
	return at.Sub(time.Unix(0, c.Series[0].Times[0]))/c.Settings.Step/96%8 == 7
}

// losing returns the case with outages of one input, through which it is either held or imputed.
func (c probeCase) losing(input int, hold bool) probeCase {
	c.Series, c.Settings.Inputs = slices.Clone(c.Series), slices.Clone(c.Settings.Inputs)
	lost := &c.Series[input]
	lost.Values = slices.Clone(lost.Values)
	for i, at := range lost.Times {
		if c.inOutage(time.Unix(0, at)) {
			lost.Values[i] = math.NaN()
		}
	}
	if hold {
		c.Settings.Inputs[input].StaleAfter = 200 * c.Settings.Step
	}
	return c
}

// outageError gathers the error of numbers given during outages.
type outageError struct{ norm, count float64 }

func (e *outageError) add(c probeCase, at time.Time, value float64, truth sensor.Series) {
	if want := seriesValue(truth, at); c.inOutage(at) && !math.IsNaN(want+value) {
		e.norm, e.count = math.Hypot(e.norm, value-want), e.count+1
	}
}

func (e outageError) rmse() float64 { return e.norm / math.Sqrt(e.count) }

func TestDefaultsLeaveGoodReadingsAlone(t *testing.T) {
	forProbeCases(t, func(t *testing.T, c probeCase) {
		states := map[sensor.InputState]int{}
		align.History(c.Settings, c.Series, func(f sensor.Frame) {
			for i, state := range f.States {
				if states[state]++; state == sensor.Frozen && filepath.Base(c.Dir) == "turbine" && states[state] <= 4*len(f.States) {
					continue // its record has two runs of copied rows
				}
				if want := seriesValue(c.Series[i], f.Time); !math.IsNaN(want) && (state != sensor.Fresh || f.Values[i] != want) {
					t.Fatalf("%s at %s is %g (%s), want %g", c.Settings.Inputs[i].Name, f.Time, f.Values[i], state, want)
				}
			}
		})
		t.Log(states)
	})
}

func TestImputingBeatsHolding(t *testing.T) {
	forProbeCases(t, func(t *testing.T, c probeCase) {
		if 96*c.Settings.Step > 2*align.MaxImpute {
			t.Skip("the step is too long for outages of 96 steps")
		}
		mean := 1.0
		for i, in := range c.Settings.Inputs {
			var imputed, held outageError
			given := map[time.Time]bool{}
			lost := c.losing(i, false)
			align.History(lost.Settings, lost.Series, func(f sensor.Frame) {
				imputed.add(c, f.Time, f.Values[i], c.Series[i])
				if c.inOutage(f.Time) && !math.IsNaN(f.Values[i]) {
					given[f.Time] = true
				}
			})
			lost = c.losing(i, true)
			align.History(lost.Settings, lost.Series, func(f sensor.Frame) {
				if given[f.Time] {
					held.add(c, f.Time, f.Values[i], c.Series[i])
				}
			})
			ratio := imputed.rmse() / held.rmse()
			mean *= math.Pow(ratio, 1/float64(len(c.Series)))
			t.Logf("%s: imputed %.3g, held %.3g, ratio %.2f over %g frames", in.Name, imputed.rmse(), held.rmse(), ratio, imputed.count)
			if filepath.Base(c.Dir) == "bsm1" && !(ratio < 1) {
				t.Errorf("%s is better held than imputed", in.Name)
			}
		}
		if t.Logf("geometric mean %.2f", mean); !(mean < 1) {
			t.Error("on the whole, holding is better")
		}
	})
}

// BenchmarkEffluentCostOfALostInput reports the RMSE of the estimates during
// outages over that with no outage, as a geometric mean over the targets.
func BenchmarkEffluentCostOfALostInput(b *testing.B) {
	c := probeCase{histories.Load(b, "bsm1")}
	var effluent sensor.Settings
	for _, target := range c.Settings.Targets {
		effluent.Inputs = append(effluent.Inputs, sensor.Input{Name: target.Name})
	}
	truth := c.Read(b, "truth.csv", effluent)
	cost := func(b *testing.B, c probeCase) float64 {
		backtest, err := replay.Run(b.Context(), c.Settings, c.Series, c.Labs, replay.Options{})
		if err != nil {
			b.Fatal(err)
		}
		mean := 1.0
		for i, target := range backtest.Targets {
			var e outageError
			for _, estimate := range target.Estimates {
				e.add(c, estimate.Time, estimate.Value, truth[i])
			}
			mean *= math.Pow(e.rmse(), 1/float64(len(truth)))
		}
		return mean
	}
	intact := cost(b, c)
	for i, in := range c.Settings.Inputs {
		b.Run(in.Name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(cost(b, c.losing(i, false))/intact, "imputed/intact")
				b.ReportMetric(cost(b, c.losing(i, true))/intact, "held/intact")
			}
		})
	}
}
