package feature

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// FilterState is the memory of a cascade of exponential filters per input. Each
// filter smooths the one before, so together they span every dead time.
type FilterState struct {
	// Time is the last frame taken in; zero before the first.
	Time int64
	// Levels holds each input's value and filters, input by input.
	Levels []float64
	// Queues holds the values that wait out each input's known delay.
	Queues [][]float64
	// Unsettled counts the frames until a gap in the history has faded.
	Unsettled int
}

func (b FilterState) clone() FilterState {
	b.Levels, b.Queues = slices.Clone(b.Levels), slices.Clone(b.Queues)
	for i, q := range b.Queues {
		b.Queues[i] = slices.Clone(q)
	}
	return b
}

var errFramesGone = errors.New("the frames of a lab's sample time are no longer stored")

// catchUpFrames is the most frames replayed to continue from a state. From further behind it is quicker to start afresh.
const catchUpFrames = 100_000

// FilterBank turns frames into one recipe's features.
type FilterBank struct {
	FilterState
	recipe *Recipe
	// source gives each recipe input's position in today's frames.
	source []int
	zone   *time.Location
	// Impute lets imputed values in. Training never does.
	Impute bool
	// flow is the last frame's flow, relative to the usual.
	flow  float64
	rates []float64
}

// NewFilterBank resumes from a state, which may be zero.
func NewFilterBank(s sensor.Settings, r *Recipe, state FilterState) *FilterBank {
	b := &FilterBank{FilterState: state.clone(), recipe: r, zone: cmp.Or(s.Location, time.UTC), rates: make([]float64, r.Filters)}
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

func (b *FilterBank) value(f sensor.Frame, input int) float64 {
	if i := b.source[input]; f.States != nil && (b.Impute || f.States[i].Sound()) {
		return f.Values[i]
	}
	return math.NaN()
}

// Push takes in the next frame.
func (b *FilterBank) Push(f sensor.Frame) {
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

func (b *FilterBank) restart(f sensor.Frame) {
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
func (b *FilterBank) settling() int {
	return int(min(int64(b.recipe.LabInterval), b.recipe.warmUp()/2) / int64(b.recipe.Step))
}

func (b *FilterBank) advance(f sensor.Frame) {
	r := b.recipe
	b.flow = 1
	if r.Flow >= 0 {
		if q := b.value(f, r.Flow); q >= 0 {
			b.flow = q / r.Inputs[r.Flow].Usual
		}
	}
	// Memory is measured in volume: the filters run faster when more flows.
	// They follow it to the power 3/4, because not all of a plant's memory is hydraulic.
	flow := min(max(b.flow, 0.1), 10)
	pace := math.Sqrt(flow * math.Sqrt(flow))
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

// Row writes the standardised features of the last frame into x.
func (b *FilterBank) Row(x []float64) { b.recipe.standardise(b.features(x)) }

// features writes the unstandardised features into x.
func (b *FilterBank) features(x []float64) []float64 {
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

// gather runs the filter bank on through (after, until] and returns each window's
// flow-weighted mean features, unstandardised. It calls seen after each frame.
func (b *FilterBank) gather(h History, after, until int64, windows []Window, seen func(sensor.Frame)) ([][]float64, error) {
	order := make([]int, len(windows))
	rows, weights := make([][]float64, len(windows)), make([]float64, len(windows))
	for i := range windows {
		order[i], rows[i] = i, make([]float64, b.recipe.Width())
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(windows[i].From, windows[j].From) })
	x := make([]float64, b.recipe.Width())
	var open []int
	err := Window{after, until}.Frames(h, func(f sensor.Frame) {
		b.Push(f)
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

// Current writes each input's value in the frame just pushed, or its recent mean if it has none.
func (b *FilterBank) Current(f sensor.Frame, values []float64) []float64 {
	for i := range b.recipe.Inputs {
		if values[i] = b.value(f, i); math.IsNaN(values[i]) {
			values[i] = b.Levels[(i+1)*(b.recipe.Filters+1)-1]
		}
	}
	return values[:len(b.recipe.Inputs)]
}

// Measured counts the inputs that the recipe makes use of, and those of them that the frame measures.
func (b *FilterBank) Measured(f sensor.Frame) (measured, used int) {
	for i, source := range b.source {
		if b.recipe.Gain[i*b.recipe.Levels()] > 0 {
			if used++; f.States[source].Sound() {
				measured++
			}
		}
	}
	return measured, used
}

func (b *FilterBank) continuesTo(t int64) bool {
	return b.Time <= t && (t-b.Time)/int64(b.recipe.Step) <= catchUpFrames
}

// CatchUp takes in the stored frames up to until.
func (b *FilterBank) CatchUp(h History, until int64) error {
	after := b.Time
	if after == until {
		return nil
	}
	if !b.continuesTo(until) {
		b.Time, after = 0, until-b.recipe.warmUp()
	}
	return Window{after, until}.Frames(h, b.Push)
}

// RowOf returns a window's standardised features, and its inputs' plain values.
// The filter bank moves on to the window's end, unless it cannot continue to there.
func (b *FilterBank) RowOf(h History, w Window) (row, values []float64, err error) {
	r, after := b.recipe, b.Time
	if !b.continuesTo(w.From) {
		afresh := *b
		afresh.FilterState = FilterState{}
		b, after = &afresh, w.From-r.warmUp()
	}
	rows, err := b.gather(h, after, w.To, []Window{w}, func(sensor.Frame) {})
	if err != nil {
		return nil, nil, err
	}
	for i := range r.Inputs {
		values = append(values, rows[0][i*r.Levels()])
	}
	r.standardise(rows[0])
	return rows[0], values, nil
}
