package feature

import (
	"math"
	"slices"
	"time"

	"softsensor/model/drift"
	"softsensor/sensor"
)

// Recipe says how frames become a model's features.
type Recipe struct {
	Step   time.Duration
	Inputs []Input
	// Flow is the position of the input that paces the filters, or -1.
	Flow int
	// Filters is the length of each input's cascade.
	Filters int
	// Stride is 1 if every filter is a feature, 2 if every second one is, and so on.
	Stride int
	// LabInterval is the usual time between labs.
	LabInterval time.Duration
	// Zone is the time zone of the calendar features.
	Zone string
	// A feature is standardised as (x - Mean) * Gain; a Gain of zero drops it.
	Mean, Gain []float64
}

// Input is an input as a model knows it.
type Input struct {
	Name, Unit string
	// Delay is the known dead time, in steps.
	Delay int
	// Usual stands in for the input until it is first measured.
	Usual float64
	// Derivation is that of the input when the recipe was made.
	Derivation string
}

const (
	maxFilters = 14
	// filterRatio is how much slower each filter is than the one before.
	filterRatio = 1.8
	// clip bounds a standardised feature, so that a wild input cannot drag the estimate with it.
	clip = 6.0
	// wideFeatures is the width from which filters are left out: labs are too few to tell so many apart.
	wideFeatures = 250
	// calendarFeatures are the sine and cosine of the time of day and of the week.
	calendarFeatures = 4
)

// timeConstants holds each filter's memory in steps, at the usual flow. Stored models depend on it.
var timeConstants = func() (steps [maxFilters]float64) {
	for k := range steps {
		steps[k] = math.Pow(filterRatio, float64(k+1))
	}
	return steps
}()

// Age is the mean age, in steps, of the values in an input's feature.
func (r *Recipe) Age(level int) (steps float64) {
	for _, memory := range timeConstants[:level*r.Stride] {
		steps += memory - 1
	}
	return steps
}

// newRecipe chooses the features from the labs' rhythm and the inputs' level at their times.
func newRecipe(s sensor.Settings, h History, windows []Window, parent *Recipe) (*Recipe, error) {
	r := &Recipe{Step: s.Step, Flow: -1, LabInterval: usualInterval(windows, s.Step), Zone: s.Location.String()}
	// Memory reaches about four lab intervals, and at least 16 steps.
	filters := math.Log2(max(4*float64(r.LabInterval)/float64(s.Step), 16)) / math.Log2(filterRatio)
	r.Filters = min(int(math.Round(filters)), maxFilters)
	if parent != nil && math.Abs(filters-float64(parent.Filters)) < 1 {
		r.Filters = parent.Filters // the same shape lets tuning go on where it stopped
	}

	r.Stride = min(len(s.Inputs)*(r.Filters+1)/wideFeatures+1, 3)

	sums, counts := make([]float64, len(s.Inputs)), make([]float64, len(s.Inputs))
	for _, w := range windows {
		err := Window{w.To - int64(s.Step), w.To}.Frames(h, func(f sensor.Frame) {
			for i, state := range f.States {
				if state.Sound() {
					sums[i], counts[i] = sums[i]+f.Values[i], counts[i]+1
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for i, in := range s.Inputs {
		usual := sums[i] / max(counts[i], 1)
		r.Inputs = append(r.Inputs, Input{in.Name, in.Unit, int((in.Delay + s.Step/2) / s.Step), usual, in.Derivation()})
		if in.Flow && usual > 0 {
			r.Flow = i
		}
	}
	return r, nil
}

// usualInterval is the mean time between samples, with long breaks cut short.
func usualInterval(windows []Window, step time.Duration) time.Duration {
	times := make([]int64, len(windows))
	for i, w := range windows {
		times[i] = w.To
	}
	slices.Sort(times)
	times = slices.Compact(times)
	if len(times) < 2 {
		return step
	}
	gaps := times[:len(times)-1]
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	var total int64
	for _, gap := range gaps {
		total += min(gap, gaps[len(gaps)*9/10])
	}
	return time.Duration(total / int64(len(gaps)))
}

// Levels counts an input's features: its value and some of its filters.
func (r *Recipe) Levels() int { return r.Filters/r.Stride + 1 }

// Width counts the features.
func (r *Recipe) Width() int { return len(r.Inputs)*r.Levels() + calendarFeatures }

// Columns says which input and time scale each feature belongs to.
func (r *Recipe) Columns() []drift.Column {
	columns := make([]drift.Column, 0, r.Width())
	for i := range r.Inputs {
		for k := range r.Levels() {
			columns = append(columns, drift.Column{Input: i, Scale: k})
		}
	}
	for j := range calendarFeatures {
		columns = append(columns, drift.Column{Input: len(r.Inputs) + j/2, Scale: r.Levels()})
	}
	return columns
}

// warmUp is how long the slowest filter takes to forget its start.
func (r *Recipe) warmUp() int64 {
	delay := 0
	for _, in := range r.Inputs {
		delay = max(delay, in.Delay)
	}
	steps := 8*int(timeConstants[r.Filters-1]) + delay
	return int64(min(float64(steps)*float64(r.Step), float64(10*365*24*time.Hour)))
}

// standardise works in place.
func (r *Recipe) standardise(x []float64) {
	for j, v := range x {
		x[j] = min(max((v-r.Mean[j])*r.Gain[j], -clip), clip)
	}
}

// LabTime is the middle of the window, in lab intervals.
func (r *Recipe) LabTime(w Window) float64 {
	return float64(w.To-(w.To-w.From-int64(r.Step))/2) / float64(r.LabInterval)
}
