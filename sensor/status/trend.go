package status

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"softsensor/sensor"
)

// Trend is a target's estimates over a period, in columns for a chart. Each
// row is an estimate as it was published or replayed, or marks a gap with no value.
type Trend struct {
	// Times is in Unix seconds, ascending.
	Times  []float64 `json:"times"`
	Values Column    `json:"values"`
	Lower  Column    `json:"lower"`
	Upper  Column    `json:"upper"`
	// Doubts gives the reason for each row that is not good, by row.
	Doubts map[int]string `json:"doubts"`
	// Models lists the moments at which another model began to serve.
	Models []ModelChange `json:"models"`
	// Replayed has the first and the last time of the estimates that were made afterwards, if there are any.
	Replayed [][2]float64 `json:"replayed,omitempty"`
	// Estimates counts the estimates that the rows stand for.
	Estimates int `json:"estimates"`
}

// ModelChange is the first estimate of a model.
type ModelChange struct {
	Time  float64 `json:"time"`
	Model string  `json:"model"`
}

// Column is a chart's series. In JSON it has the precision of a float32, and null for NaN.
type Column []float64

// MarshalJSON implements json.Marshaler.
func (c Column) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 10*len(c)+2), '[')
	for i, v := range c {
		if i > 0 {
			out = append(out, ',')
		}
		if math.Abs(v) <= math.MaxFloat32 {
			out = strconv.AppendFloat(out, v, 'g', -1, 32)
		} else {
			out = append(out, "null"...)
		}
	}
	return append(out, ']'), nil
}

// Seconds returns t as the charts take it.
func Seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

// Downsampler thins a stream of estimates of any length to a Trend, in bounded
// memory. It cuts time into equal slices, and of each it keeps the lowest
// estimate, the highest, and the longest gap with the estimates at its edges.
type Downsampler struct {
	step, width int64 // ns
	maxSlices   int
	slices      []slice
	// start and end are the outermost estimates, and first and last those with a value.
	start, end, first, last point
	// pause is the time between the last two estimates.
	pause int64
	// hole is the reason of the first estimate without a value since last.
	hole     string
	model    string
	models   []ModelChange
	count    int
	replayed [][2]float64
}

type point struct {
	time                int64
	value, lower, upper float64
	doubt               string
}

type gap struct {
	before, after point
	reason        string
}

func (g gap) length() int64 { return g.after.time - g.before.time }

type slice struct {
	low, high point
	gap       gap
}

func (s *slice) merge(later slice) {
	if later.low.value < s.low.value {
		s.low = later.low
	}
	if later.high.value > s.high.value {
		s.high = later.high
	}
	if later.gap.length() > s.gap.length() {
		s.gap = later.gap
	}
}

// NewDownsampler thins estimates made every step to at most maxSlices slices.
func NewDownsampler(step time.Duration, maxSlices int) *Downsampler {
	step = max(step, time.Millisecond)
	return &Downsampler{step: int64(step), width: int64(step), maxSlices: max(maxSlices, 2)}
}

// Add takes the next estimate in time order.
func (d *Downsampler) Add(e sensor.Estimate) {
	d.count++
	if e.Replayed { // they all come before the first published one
		if d.replayed == nil {
			d.replayed = [][2]float64{{Seconds(e.Time)}}
		}
		d.replayed[0][1], e.Model = Seconds(e.Time), ""
	}
	if e.Model != "" && e.Model != d.model {
		if d.model != "" {
			d.models = append(d.models, ModelChange{Seconds(e.Time), e.Model})
		}
		d.model = e.Model
	}
	p := point{time: e.Time.UnixNano(), value: e.Value, lower: e.Lower, upper: e.Upper}
	if e.Quality != sensor.Good || math.IsNaN(e.Value) {
		p.doubt = cmp.Or(e.Reasons.String(), "no reason was given")
	}
	// History made on a longer step than today's has even pauses, which are no gaps.
	pause := p.time - d.end.time
	skipped := pause > d.step && pause != d.pause
	if d.end, d.pause = p, pause; d.count == 1 {
		d.start = p
	}
	if math.IsNaN(p.value) {
		d.hole = cmp.Or(d.hole, p.doubt)
		return
	}
	next := slice{low: p, high: p}
	if len(d.slices) == 0 {
		d.first = p
	} else if d.hole != "" || skipped {
		next.gap = gap{d.last, p, cmp.Or(d.hole, "no estimate was made")}
	}
	d.last, d.hole = p, ""
	d.slices = d.extend(d.slices, next)
	for len(d.slices) > d.maxSlices {
		d.coarsen()
	}
}

// extend merges next into the last slice if both lie in the same stretch of time.
func (d *Downsampler) extend(kept []slice, next slice) []slice {
	if n := len(kept); n > 0 && kept[n-1].low.time/d.width == next.low.time/d.width {
		kept[n-1].merge(next)
		return kept
	}
	return append(kept, next)
}

func (d *Downsampler) coarsen() {
	d.width *= 2
	merged := d.slices[:0]
	for _, s := range d.slices {
		merged = d.extend(merged, s)
	}
	d.slices = merged
}

// Trend returns what has been added so far.
func (d *Downsampler) Trend() Trend {
	t := Trend{Times: []float64{}, Doubts: map[int]string{}, Models: append([]ModelChange{}, d.models...), Replayed: d.replayed, Estimates: d.count}
	if d.count == 0 {
		return t
	}
	points := []point{d.start, d.end}
	if len(d.slices) > 0 {
		points = append(points, d.first, d.last)
	}
	for _, s := range d.slices {
		points = append(points, s.low, s.high)
		if g := s.gap; g.length() > 0 {
			none := math.NaN()
			points = append(points, g.before, g.after, point{g.before.time + g.length()/2, none, none, none, g.reason})
		}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.time, b.time) })
	for row, p := range slices.CompactFunc(points, func(a, b point) bool { return a.time == b.time }) {
		t.Times = append(t.Times, Seconds(time.Unix(0, p.time)))
		t.Values, t.Lower, t.Upper = append(t.Values, p.value), append(t.Lower, p.lower), append(t.Upper, p.upper)
		if p.doubt != "" {
			t.Doubts[row] = p.doubt
		}
	}
	return t
}
