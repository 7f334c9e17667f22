package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	designFlow = 800.0 // m³/h
	// At the design flow the water spends channelSteps in the primary channel,
	// then basinHours in each of two mixed basins.
	channelSteps = 6
	basinHours   = 3.0
)

// process is the plant's hidden state. Its zero value needs a warm-up.
type process struct {
	// Each cause wanders around zero with a standard deviation of one.
	production, water, strength, fibre, acidity, heat, aeration, salts wander
	activity, settling                                                 wander
	// spill is the extra strength left by a loss of liquor, and gradeChange that of fibre.
	spill, gradeChange float64
	// overloads holds the start of each staged overload, and overload its extra strength.
	overloads []time.Time
	overload  float64
	// channel delays the influent COD, newest first.
	channel [channelSteps]float64
	basins  [2]float64
	// solids, surge and shock are the clarifier's memory of load, flow and pH.
	solids, surge, shock float64
}

// wander is a smooth random signal: two first-order lags in a row, fed with noise.
type wander struct{ rough, smooth float64 }

func (w *wander) next(hours float64, random *rand.Rand) float64 {
	keep := math.Exp(-Step.Hours() / hours)
	w.rough = keep*w.rough + math.Sqrt(1-keep*keep)*random.NormFloat64()
	lag(&w.smooth, w.rough, hours/8)
	return w.smooth
}

// lag moves a state one Step towards its input, with a time constant in hours.
func lag(state *float64, input, hours float64) float64 {
	*state += (input - *state) * -math.Expm1(-Step.Hours()/hours)
	return *state
}

// upset lets an event die away over some hours, and starts a new one every so many days.
func upset(state *float64, days, hours float64, random *rand.Rand) float64 {
	if random.Float64() < Step.Hours()/(24*days) {
		*state += 0.5 + random.Float64()
	}
	return lag(state, 0, hours)
}

func (p *process) advance(now time.Time, random *rand.Rand) (in [inputs]float64, out [targets]float64) {
	in = p.influent(now, random)
	return in, [targets]float64{COD: p.effluentCOD(in, random), SS: p.effluentSS(in, random)}
}

func (p *process) influent(now time.Time, random *rand.Rand) (in [inputs]float64) {
	days := float64(now.Unix()) / 86400
	shift := math.Sin(2 * math.Pi * (days - 0.3))
	season := math.Sin(2 * math.Pi * (days/365.25 - 0.3))
	production := p.production.next(30, random)

	in[FlowIn] = designFlow * math.Exp(0.06*production+0.05*shift+0.08*p.water.next(10, random))
	in[CODIn] = 1400 * math.Exp(0.06*production+0.12*p.strength.next(14, random)) * (1 + 0.35*upset(&p.spill, 8, 6, random))
	in[CODIn] += lag(&p.overload, p.stagedOverload(now), 0.75)
	in[SSIn] = 450 * math.Exp(0.06*production+0.18*p.fibre.next(10, random)) * (1 + 0.4*upset(&p.gradeChange, 6, 4, random))
	in[PHIn] = 7.4 + 0.35*p.acidity.next(12, random)
	in[Temperature] = 31 + 2.5*season + 0.4*shift + 0.4*production + 1.2*p.heat.next(48, random)
	// The blowers do not quite keep up with the load.
	load := in[FlowIn] * in[CODIn] / (designFlow * 1400)
	in[DOBasin] = 2.2 * math.Exp(0.25*p.aeration.next(12, random)) / math.Sqrt(load)
	in[ConductivityIn] = 2100 * math.Exp(0.08*p.salts.next(16, random))
	return in
}

func (p *process) stagedOverload(now time.Time) float64 {
	const strength, length = 2200.0, 12 * time.Hour // mg/L
	if slices.ContainsFunc(p.overloads, func(start time.Time) bool { return now.After(start) && now.Sub(start) < length }) {
		return strength
	}
	return 0
}

// effluentCOD passes the influent through the basins, where the sludge removes
// the degradable part at a rate set by oxygen and temperature.
func (p *process) effluentCOD(in [inputs]float64, random *rand.Rand) float64 {
	const inert = 0.02
	cod := p.channel[channelSteps-1]
	copy(p.channel[1:], p.channel[:])
	p.channel[0] = in[CODIn]

	oxygen := in[DOBasin] / (0.7 + in[DOBasin])
	removal := 2.1 * oxygen * math.Pow(1.025, in[Temperature]-31) * math.Exp(0.04*p.activity.next(500, random))
	dilution := in[FlowIn] / designFlow / basinHours
	// What is left is that of two mixed basins at steady state; their volume then delays it.
	mixed := lag(&p.basins[0], cod, 1/dilution)
	reduction := 1 + removal/dilution
	left := inert + (1-inert)/(reduction*reduction)
	return lag(&p.basins[1], mixed*left, 1/dilution)
}

// effluentSS is what the clarifier lets over: more under a hydraulic surge or a
// load of fibre, and when a pH shock has broken up the flocs.
func (p *process) effluentSS(in [inputs]float64, random *rand.Rand) float64 {
	solids := lag(&p.solids, in[SSIn]/450, 5)
	surge := lag(&p.surge, in[FlowIn]/designFlow, 1.5)
	shock := lag(&p.shock, (in[PHIn]-7)*(in[PHIn]-7), 6)
	return 20.5 * math.Pow(solids, 0.7) * math.Pow(surge, 1.2) * (1 + 0.25*shock) * math.Exp(0.05*p.settling.next(400, random))
}
