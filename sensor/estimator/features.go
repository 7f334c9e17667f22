package estimator

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// bankState is the memory of a cascade of exponential filters per input. Each
// filter smooths the one before, so together they span every dead time.
type bankState struct {
	// Time is the last frame taken in; zero before the first.
	Time int64
	// Levels holds each input's value and filters, input by input.
	Levels []float64
	// Queues holds the values that wait out each input's known delay.
	Queues [][]float64
	// Unsettled counts the frames until a gap in the history has faded.
	Unsettled int
}

func (b bankState) clone() bankState {
	b.Levels, b.Queues = slices.Clone(b.Levels), slices.Clone(b.Queues)
	for i, q := range b.Queues {
		b.Queues[i] = slices.Clone(q)
	}
	return b
}

// flowPower is below one because not all of a plant's memory is hydraulic.
const flowPower = 0.75

// bank turns frames into one recipe's features.
type bank struct {
	bankState
	recipe *recipe
	// source gives each recipe input's position in today's frames.
	source []int
	zone   *time.Location
	// rebuilt lets rebuilt values in. Training never does.
	rebuilt bool
	// flow is the last frame's flow, relative to the usual.
	flow  float64
	rates []float64
}

func newBank(s sensor.Settings, r *recipe, state bankState) *bank {
	b := &bank{bankState: state.clone(), recipe: r, zone: cmp.Or(s.Location, time.UTC), rates: make([]float64, r.Filters)}
	if r.Zone != b.zone.String() {
		if zone, err := time.LoadLocation(r.Zone); err == nil {
			b.zone = zone
		}
	}
	for _, in := range r.Inputs {
		b.source = append(b.source, s.InputIndex(in.Name))
	}
	return b
}

func (b *bank) value(f sensor.Frame, input int) float64 {
	if i := b.source[input]; f.States != nil && (b.rebuilt || f.States[i].Sound()) {
		return f.Values[i]
	}
	return math.NaN()
}

func (b *bank) push(f sensor.Frame) {
	t, step := f.Time.UnixNano(), int64(b.recipe.Step)
	if gap := t - b.Time; b.Time == 0 || gap <= 0 || gap > b.recipe.warmUp() {
		b.restart(f)
	} else {
		for range gap/step - 1 {
			b.advance(sensor.Frame{})
		}
	}
	b.advance(f)
	b.Time = t
}

func (b *bank) restart(f sensor.Frame) {
	b.Levels, b.Queues, b.Unsettled = b.Levels[:0], nil, b.settling()
	for i, in := range b.recipe.Inputs {
		v := b.value(f, i)
		if math.IsNaN(v) {
			v = in.Usual
		}
		b.Levels = append(b.Levels, slices.Repeat([]float64{v}, b.recipe.Filters+1)...)
		b.Queues = append(b.Queues, slices.Repeat([]float64{v}, in.Delay))
	}
}

// settling is the most frames for which a gap casts doubt.
func (b *bank) settling() int {
	return int(min(int64(b.recipe.LabInterval), b.recipe.warmUp()/2) / int64(b.recipe.Step))
}

func (b *bank) advance(f sensor.Frame) {
	r := b.recipe
	b.flow = 1
	if r.Flow >= 0 {
		if q := b.value(f, r.Flow); q >= 0 {
			b.flow = q / r.Inputs[r.Flow].Usual
		}
	}
	// Memory is measured in volume: the filters run faster when more flows.
	pace := math.Pow(min(max(b.flow, 0.1), 10), flowPower)
	for k := range b.rates {
		b.rates[k] = pace / (pace + timeConstants[k] - 1)
	}
	n, present := r.Filters+1, false
	for i := range r.Inputs {
		levels, v := b.Levels[i*n:(i+1)*n], b.value(f, i)
		if math.IsNaN(v) {
			v = levels[n-1] // the recent mean is the best guess
		} else {
			present = true
		}
		if q := b.Queues[i]; len(q) > 0 {
			v, b.Queues[i] = q[0], append(q[1:], v)
		}
		levels[0] = v
		for k, rate := range b.rates {
			v = levels[k+1] + rate*(v-levels[k+1])
			levels[k+1] = v
		}
	}
	if present {
		b.Unsettled = max(b.Unsettled-1, 0)
	} else {
		b.Unsettled = min(b.Unsettled+1, b.settling())
	}
}

// features writes the unstandardised features into x.
func (b *bank) features(x []float64) []float64 {
	r, j := b.recipe, 0
	for i := range r.Inputs {
		for k := 0; k <= r.Filters; k, j = k+r.Stride, j+1 {
			x[j] = b.Levels[i*(r.Filters+1)+k]
		}
	}
	calendar := x[j:]
	_, offset := instant(b.Time).In(b.zone).Zone()
	local := b.Time/1e9 + int64(offset)
	const day = 24 * 60 * 60
	calendar[0], calendar[1] = math.Sincos(2 * math.Pi * float64(local%day) / day)
	calendar[2], calendar[3] = math.Sincos(2 * math.Pi * float64(local%(7*day)) / (7 * day))
	return x
}

// gather runs the bank on through (after, until] and returns each window's
// flow-weighted mean features, unstandardised. It calls seen after each frame.
func (b *bank) gather(h History, after, until int64, windows []window, seen func(sensor.Frame)) ([][]float64, error) {
	order := make([]int, len(windows))
	rows, weights := make([][]float64, len(windows)), make([]float64, len(windows))
	for i := range windows {
		order[i], rows[i] = i, make([]float64, b.recipe.width())
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(windows[i].From, windows[j].From) })
	x := make([]float64, b.recipe.width())
	var open []int
	err := window{after, until}.frames(h, func(f sensor.Frame) {
		b.push(f)
		seen(f)
		for ; len(order) > 0 && windows[order[0]].From < b.Time; order = order[1:] {
			open = append(open, order[0])
		}
		open = slices.DeleteFunc(open, func(i int) bool { return windows[i].To < b.Time })
		for _, i := range open {
			weight := b.flow + 1e-9
			weights[i] += weight
			for j, v := range b.features(x) {
				rows[i][j] += (v - rows[i][j]) * (weight / weights[i])
			}
		}
	})
	if err == nil && slices.Contains(weights, 0) {
		err = errFramesGone
	}
	return rows, err
}

// current is the input's value in the frame just pushed, or its recent mean if it has none.
func (b *bank) current(f sensor.Frame, input int) float64 {
	if v := b.value(f, input); !math.IsNaN(v) {
		return v
	}
	return b.Levels[(input+1)*(b.recipe.Filters+1)-1]
}
