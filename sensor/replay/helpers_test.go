package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"softsensor/sensor"
)

var start = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

// site is a simulated hourly plant with one target, y, that a test shapes as it needs.
type site struct {
	settings sensor.Settings
	series   []sensor.Series
	truth    []float64
	labs     []sensor.Lab
	random   *rand.Rand
}

// newPlant makes the inputs flow, load, echo (which follows load) and idle. The truth rises with the first two.
func newPlant(seed uint64, days int) *site {
	limit := 60.0
	p := &site{random: rand.New(rand.NewPCG(seed, 0)), series: make([]sensor.Series, 4), settings: sensor.Settings{
		Step: time.Hour, Model: sensor.DefaultModel, Targets: []sensor.Target{{Name: "y", Limit: &limit}},
		Inputs: []sensor.Input{{Name: "flow", Flow: true}, {Name: "load"}, {Name: "echo"}, {Name: "idle"}},
	}}
	var flow, load, idle, basin float64
	for i := range 24 * days {
		flow, load, idle = 0.9*flow+0.44*p.noise(), 0.9*load+0.44*p.noise(), 0.9*idle+0.44*p.noise()
		basin += (load - basin) / 4
		for k, v := range []float64{100 + 15*flow, 300 + 40*load, 30 + 4*load + 0.2*p.noise(), 7 + idle} {
			p.series[k].Times = append(p.series[k].Times, at(i).UnixNano())
			p.series[k].Values = append(p.series[k].Values, v)
		}
		p.truth = append(p.truth, 50+3*flow+7*basin)
	}
	return p
}

func at(hour int) time.Time { return start.Add(time.Duration(hour) * time.Hour) }

func (p *site) noise() float64 { return p.random.NormFloat64() }

// sampleDaily takes a grab sample each morning, reported six hours later.
func (p *site) sampleDaily(noise float64) *site {
	for morning := 7; morning < len(p.truth); morning += 24 {
		hour := morning + p.random.IntN(4)
		p.labs = append(p.labs, sensor.Lab{Target: "y", SampledAt: at(hour), ReportedAt: at(hour + 6), Value: p.truth[hour] + noise*p.noise()})
	}
	return p
}

func (p *site) run(t testing.TB) Target {
	t.Helper()
	b, err := Run(t.Context(), p.settings, p.series, p.labs, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return b.Targets[0]
}

// rmse compares the estimates with the truth over a range of hours.
func (p *site) rmse(result Target, from, to int) float64 {
	squares := 0.0
	for i := from; i < to; i++ {
		miss := result.Estimates[i].Value - p.truth[i]
		squares += miss * miss
	}
	return math.Sqrt(squares / float64(to-from))
}

// same compares through text, since NaN is not equal to itself.
func same(t *testing.T, got, want []sensor.Estimate) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d estimates, want %d", len(got), len(want))
	}
	for i := range want {
		if fmt.Sprint(got[i]) != fmt.Sprint(want[i]) {
			t.Fatalf("got  %+v\nwant %+v", got[i], want[i])
		}
	}
}
