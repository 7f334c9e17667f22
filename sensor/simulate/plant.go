// Package simulate is a small, seeded, dynamic simulation of a paper mill's
// activated sludge plant, for the demo and for tests. Its numbers are plausible
// but describe no real plant.
//
// What truly drives the effluent:
//
//	cod  rises with cod_in and flow_in, and falls with do_basin and temperature
//	ss   rises with flow_in and ss_in, and as ph_in leaves neutral
//
// conductivity_in drives nothing and is independent of every other input. Each
// target also follows a slow drift of the sludge that no input shows.
package simulate

import (
	"math"
	"math/rand/v2"
	"time"

	"softsensor/sensor"
)

// Step is the time between readings.
const Step = 15 * time.Minute

// The positions of the inputs in Settings.
const (
	FlowIn = iota
	CODIn
	SSIn
	PHIn
	Temperature
	DOBasin
	ConductivityIn
	inputs
)

// The positions of the targets in Settings.
const (
	COD = iota
	SS
	targets
)

const (
	// A grab sample is taken every labSteps, on the UTC grid, and reported labDelay
	// later, give or take labJitter.
	labSteps  = 32
	labDelay  = 4 * time.Hour
	labJitter = time.Hour
	labNoise  = 0.03
	// warmUpSteps lets the basins forget their starting values.
	warmUpSteps = 200
)

var (
	targetNames = [targets]string{"cod", "ss"}
	// probeNoise is each probe's standard deviation, in its own unit.
	probeNoise = [inputs]float64{6, 15, 8, 0.02, 0.05, 0.04, 10}
)

// Settings describes the plant. The effluent exceeds each limit now and then.
func Settings() sensor.Settings {
	return sensor.Settings{
		Step: Step, Lateness: Step, Model: sensor.DefaultModel,
		Inputs: []sensor.Input{
			{Name: "flow_in", Unit: "m³/h", Flow: true, Min: new(0.0)},
			{Name: "cod_in", Unit: "mg/L", Min: new(0.0)},
			{Name: "ss_in", Unit: "mg/L", Min: new(0.0)},
			{Name: "ph_in", Unit: "pH", Min: new(0.0), Max: new(14.0)},
			{Name: "temperature", Unit: "°C"},
			{Name: "do_basin", Unit: "mg/L", Min: new(0.0)},
			{Name: "conductivity_in", Unit: "µS/cm", Min: new(0.0)},
		},
		Targets: []sensor.Target{
			{Name: targetNames[COD], Unit: "mg/L", Limit: new(90.0), LabDelay: labDelay},
			{Name: targetNames[SS], Unit: "mg/L", Limit: new(30.0), LabDelay: labDelay},
		},
	}
}

// Tick is what happened in one step.
type Tick struct {
	Time time.Time
	// Readings has one reading of each input, stamped Time.
	Readings []sensor.Reading
	// Labs holds the results reported in this step, hours after their samples.
	Labs []sensor.Lab
	// Effluent is the true value of each target.
	Effluent [targets]float64
}

// Plant is a running simulation.
type Plant struct {
	random  *rand.Rand
	now     time.Time
	process process
	// unreported holds the samples that are still in the laboratory, oldest first.
	unreported []sensor.Lab
}

// New returns a plant whose first Tick ends the step that holds start. The same
// seed and start give the same history.
func New(seed uint64, start time.Time) *Plant {
	p := &Plant{random: rand.New(rand.NewPCG(seed, 0))}
	p.now = Settings().FrameEnd(start).Add(-(warmUpSteps + 1) * Step)
	for range warmUpSteps {
		p.now = p.now.Add(Step)
		p.process.advance(p.now, p.random)
	}
	return p
}

// Next moves the plant on by one Step.
func (p *Plant) Next() Tick {
	p.now = p.now.Add(Step)
	influent, effluent := p.process.advance(p.now, p.random)
	tick := Tick{Time: p.now, Effluent: effluent, Readings: make([]sensor.Reading, inputs)}
	for i, value := range influent {
		tick.Readings[i] = sensor.Reading{Input: i, Time: p.now, Value: displayed(value + probeNoise[i]*p.random.NormFloat64())}
	}
	if p.now.Unix()%int64((labSteps*Step).Seconds()) == 0 {
		reported := p.now.Add(labDelay - labJitter + time.Duration(p.random.Int64N(int64(2*labJitter)))).Truncate(time.Minute)
		for i, value := range effluent {
			p.unreported = append(p.unreported, sensor.Lab{
				Target: targetNames[i], SampledAt: p.now, ReportedAt: reported,
				Value: displayed(value * (1 + labNoise*p.random.NormFloat64())),
			})
		}
	}
	for len(p.unreported) > 0 && !p.unreported[0].ReportedAt.After(p.now) {
		tick.Labs, p.unreported = append(tick.Labs, p.unreported[0]), p.unreported[1:]
	}
	return tick
}

// Overload makes the influent much stronger for most of a day, as when an evaporator
// is down. It starts after a while, and reaches the effluent some hours later still.
func (p *Plant) Overload(after time.Duration) {
	p.process.overloads = append(p.process.overloads, p.now.Add(after))
}

// displayed rounds as an instrument would, and never shows less than zero.
func displayed(value float64) float64 { return max(0, math.Round(value*100)/100) }

// History is a stretch of a plant's life.
type History struct {
	// Series holds the readings by input, and Effluent the truth by target. All share their times.
	Series, Effluent []sensor.Series
	// Labs holds the results reported within it, in that order.
	Labs []sensor.Lab
}

// Run moves the plant on by a length of time and returns what happened.
func (p *Plant) Run(length time.Duration) History {
	times := make([]int64, max(0, length/Step))
	all := make([]sensor.Series, inputs+targets)
	for i := range all {
		all[i] = sensor.Series{Times: times, Values: make([]float64, len(times))}
	}
	h := History{Series: all[:inputs:inputs], Effluent: all[inputs:]}
	for at := range times {
		tick := p.Next()
		times[at] = tick.Time.UnixNano()
		for _, r := range tick.Readings {
			h.Series[r.Input].Values[at] = r.Value
		}
		for i, value := range tick.Effluent {
			h.Effluent[i].Values[at] = value
		}
		h.Labs = append(h.Labs, tick.Labs...)
	}
	return h
}
