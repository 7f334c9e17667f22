package forecast

import (
	"cmp"
	"math"
	"time"

	"softsensor/sensor"
)

// How hard each kind of feature is held to zero, beside the change of an input.
const (
	changePenalty   = 1
	levelPenalty    = 10
	ownPenalty      = 1
	calendarPenalty = 0.1
	productPenalty  = 3
)

const (
	// Each filter smooths the one before. The first has a time constant of two ticks, and each next is slower by filterRatio.
	filterRatio            = 3
	minFilters, maxFilters = 3, 6
	// inputFeatures is how many features the inputs may have together before neighbouring filters are merged.
	inputFeatures = 120
	// usualTicks is the memory of a signal's mean and variance.
	usualTicks     = 2000
	dailyHarmonics = 3
	day, week      = 24 * time.Hour, 7 * 24 * time.Hour
	// A profile has a slot for each quarter of an hour at most, and remembers about profileCycles days or weeks.
	profileSlot   = 15 * time.Minute
	profileCycles = 10
)

// signal follows one input, or the estimate.
type signal struct {
	// levels holds the value and then its filters.
	levels                [maxFilters + 1]float64
	count, mean, variance float64
}

// advance moves on by a tick. A missing value is taken to be as it has lately been.
func (s *signal) advance(value float64, filters int) {
	switch {
	case math.IsNaN(value):
		value = s.levels[2]
	case s.count == 0:
		s.count, s.mean = 1, value
		for k := range s.levels {
			s.levels[k] = value
		}
	default:
		s.count = min(s.count+1, usualTicks)
		away := value - s.mean
		s.mean += away / s.count
		s.variance += (away*(value-s.mean) - s.variance) / s.count
	}
	s.levels[0] = value
	for k, rate := 1, 0.5; k <= filters; k, rate = k+1, rate*(1.0/filterRatio) {
		s.levels[k] += rate * (s.levels[k-1] - s.levels[k])
	}
}

// profile is the estimate's usual course over a day or a week.
type profile struct {
	slot          time.Duration
	means, counts []float64
}

func newProfile(cycle, tick time.Duration) profile {
	slots := max(cycle/max(tick, profileSlot), 1)
	return profile{cycle / slots, make([]float64, slots), make([]float64, slots)}
}

func (p profile) at(clock time.Duration) int { return int(clock/p.slot) % len(p.means) }

// features turns frames and estimates into rows. A row starts with what the
// frames alone give: the inputs, one after another, and then the calendar.
type features struct {
	horizons []time.Duration
	tick     time.Duration
	zone     *time.Location
	// Of the filters, an input's features use every skip-th.
	filters, skip int
	// signals holds the inputs and then the estimate as of the last tick, and next as of the row being made.
	signals, next []signal
	profiles      []profile
	// clock is the local time of the row being made, since the epoch.
	clock time.Duration

	row, penalties []float64
	// inputOf gives each feature's input, or -1.
	inputOf []int
	// fromFrames counts the features that need no estimate.
	fromFrames int
}

func newFeatures(s sensor.Settings, g grid) *features {
	n := len(s.Inputs)
	x := &features{horizons: s.Horizons, tick: g.tick, zone: cmp.Or(s.Location, time.UTC), filters: minFilters, skip: 1,
		signals: make([]signal, n+1), next: make([]signal, n+1), profiles: []profile{newProfile(week, g.tick)}}
	for x.filters < maxFilters && 4*math.Pow(filterRatio, float64(x.filters-1)) < float64(g.reach) {
		x.filters++
	}
	for x.skip < x.filters && n*(x.filters/x.skip+2) > inputFeatures {
		x.skip++
	}
	if g.tick < day {
		x.profiles = append(x.profiles, newProfile(day, g.tick))
	}
	x.ofFrame(sensor.Frame{Values: make([]float64, n), States: make([]sensor.InputState, n)})
	x.fromFrames = len(x.row)
	x.clock = 0
	x.withEstimate(0)
	return x
}

// put appends a feature. The first row also lays down what each feature is.
func (x *features) put(value, penalty float64, input int) {
	if x.row = append(x.row, value); len(x.row) > len(x.penalties) {
		x.penalties, x.inputOf = append(x.penalties, penalty), append(x.inputOf, input)
	}
}

// ofFrame begins a row, as if the frame were the next tick, and returns what there is of it.
func (x *features) ofFrame(f sensor.Frame) []float64 {
	x.row = x.row[:0]
	copy(x.next, x.signals)
	for i, value := range f.Values {
		if !f.States[i].Sound() {
			value = math.NaN()
		}
		s := &x.next[i]
		s.advance(value, x.filters)
		for k := 0; k < x.filters; k += x.skip {
			x.put(s.levels[k]-s.levels[min(k+x.skip, x.filters)], changePenalty, i)
		}
		x.put(s.levels[x.filters]-s.mean, levelPenalty, i)
	}
	_, offset := f.Time.In(x.zone).Zone()
	x.clock = time.Duration(f.Time.Unix()+int64(offset)) * time.Second
	x.harmonics(week, 1)
	if x.tick < day {
		x.harmonics(day, dailyHarmonics)
	}
	return x.row
}

func (x *features) harmonics(cycle time.Duration, n int) {
	sin, cos := math.Sincos(2 * math.Pi * float64(x.clock%cycle) / float64(cycle))
	for k, wave := 1, complex(cos, sin); k <= n; k, wave = k+1, wave*complex(cos, sin) {
		x.put(real(wave), calendarPenalty*float64(k), -1)
		x.put(imag(wave), calendarPenalty*float64(k), -1)
	}
}

// withEstimate completes the row.
func (x *features) withEstimate(estimate float64) []float64 {
	inputs, own := x.next[:len(x.next)-1], &x.next[len(x.next)-1]
	own.advance(estimate, maxFilters)
	for k := range maxFilters {
		x.put(own.levels[k]-own.levels[k+1], ownPenalty, -1)
	}
	raised := estimate - own.mean
	x.put(raised, ownPenalty, -1)
	// A peak passes sooner than a dip, and an input acts more strongly on a high level.
	x.put(max(raised, 0), ownPenalty, -1)
	x.put(max(estimate-own.levels[2], 0), ownPenalty, -1)
	for i := range inputs {
		product := 0.0
		if s := &inputs[i]; s.variance > 0 {
			product = raised * (s.levels[0] - s.mean) / math.Sqrt(s.variance)
		}
		x.put(product, productPenalty, i)
	}
	for _, p := range x.profiles {
		x.put(p.means[p.at(x.clock)], ownPenalty, -1)
		for _, horizon := range x.horizons {
			x.put(p.means[p.at(x.clock+horizon)], ownPenalty, -1)
		}
	}
	return x.row
}

// keep makes the row just made the last tick.
func (x *features) keep() {
	x.signals, x.next = x.next, x.signals
	if len(x.row) == x.fromFrames {
		return
	}
	own := &x.signals[len(x.signals)-1]
	for _, p := range x.profiles {
		i := p.at(x.clock)
		p.counts[i] = min(p.counts[i]+1, profileCycles*max(float64(p.slot/x.tick), 1))
		p.means[i] += (own.levels[0] - own.mean - p.means[i]) / p.counts[i]
	}
}
