package status

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"softsensor/model/is"
	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/simulate"
)

// frames is a History of a plant whose estimates are not kept.
type frames []sensor.Frame

func (h *frames) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	for _, f := range *h {
		if f.Time.After(after) && !f.Time.After(until) {
			visit(f)
		}
	}
	return nil
}

func (*frames) Estimates(string, time.Time, time.Time, func(sensor.Estimate)) error { return nil }
func (*frames) Model(string) (*estimator.Model, error)                              { return nil, nil }

// The simulated effluent COD rises with cod_in and flow_in, falls with
// do_basin, and has nothing to do with conductivity_in.
func TestDriversOfAPlantWhoseDriversAreKnown(t *testing.T) {
	const taught = 60 * 96
	for seed := range uint64(3) {
		plant, run := simulate.Settings(), simulate.New(seed, start).Run(80*24*time.Hour)
		var history frames
		align.History(plant, run.Series, func(f sensor.Frame) {
			history = append(history, f.Clone())
		})
		e, now := estimator.New(plant, "cod", &history), history[taught].Time
		if err := e.Restore(estimator.Recovery{LastFrame: now, Labs: lab.Shared(run.Labs)}); err != nil {
			t.Fatal(err)
		}
		request, err := e.ForceFit(now)
		if err != nil {
			t.Fatal(err)
		}
		e.Install(request.Run(t.Context()))

		effects, levels, leads := map[string][]float64{}, map[string][]float64{}, map[string]int{}
		for i, frame := range history[taught+1:] {
			e.Step(frame)
			if i%16 != 0 {
				continue
			}
			drivers := DriversOf(e.Drivers())
			leads[drivers[0].Input]++
			for _, d := range drivers {
				// The effluent answers to about the last half day of each input.
				level := stat.Mean(run.Series[plant.InputIndex(d.Input)].Values[taught+i-48:taught+i], nil)
				effects[d.Input], levels[d.Input] = append(effects[d.Input], d.Effect), append(levels[d.Input], level)
			}
		}
		for input, sign := range map[string]float64{"cod_in": 1, "flow_in": 1, "do_basin": -1} {
			if r := stat.Correlation(levels[input], effects[input], nil); !(sign*r > 0.6) {
				t.Errorf("seed %d: the effect of %s follows its level with r = %.2f", seed, input, r)
			}
		}
		idle := stat.StdDev(effects["conductivity_in"], nil) / stat.StdDev(effects["cod_in"], nil)
		if math.IsNaN(idle) || !is.AtMost(idle, 0.25) || leads["conductivity_in"] > 5 {
			t.Errorf("seed %d: conductivity_in has %.2f of the effect of cod_in; the leading drivers were %v", seed, idle, leads)
		}
	}
}
