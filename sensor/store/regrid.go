package store

import (
	"math"
	"time"

	"softsensor/sensor"
)

// regridder puts frames stored under any step onto one grid. Shorter frames are
// averaged over their sound values, and a longer one is repeated.
type regridder struct {
	step time.Duration
	// after and until bound the stamps of the frames to emit.
	after, until int64
	emit         func(sensor.Frame)
	// foreign tells whether any frame had another step.
	foreign bool

	open           sensor.Frame // its Time is zero while nothing is being averaged
	means, weights []float64
}

func gridEnd(step time.Duration, ns int64) int64 {
	return sensor.Settings{Step: step}.FrameEnd(time.Unix(0, ns)).UnixNano()
}

// add takes the next stored frame, and reports whether later ones can matter.
func (r *regridder) add(step time.Duration, f sensor.Frame) bool {
	end := f.Time.UnixNano()
	start := end - int64(step)
	if start >= r.until {
		return false
	}
	if step == r.step && r.open.Time.IsZero() {
		if end > r.after && end <= r.until {
			r.after = end
			r.emit(f)
		}
		return true
	}
	for stamp := gridEnd(r.step, max(start, r.after)+1); stamp-int64(r.step) < end && stamp <= r.until; stamp += int64(r.step) {
		if !r.open.Time.IsZero() && stamp > r.open.Time.UnixNano() {
			r.flush()
		}
		r.foreign = r.foreign || step != r.step
		r.open.Time = timeAt(stamp)
		r.average(f, float64(min(end, stamp)-max(start, stamp-int64(r.step)))/float64(r.step))
		if stamp <= end {
			r.flush()
		}
	}
	return true
}

func (r *regridder) average(f sensor.Frame, weight float64) {
	pad(&r.open, len(f.Values))
	for len(r.means) < len(f.Values) {
		r.means, r.weights = append(r.means, 0), append(r.weights, 0)
	}
	for i, value := range f.Values {
		if f.States[i].Sound() {
			r.weights[i] += weight
			r.means[i] += weight / r.weights[i] * (value - r.means[i])
		}
		if worth(value, f.States[i]) >= worth(r.open.Values[i], r.open.States[i]) {
			r.open.Values[i], r.open.States[i] = value, f.States[i]
		}
	}
}

func (r *regridder) flush() {
	if r.open.Time.IsZero() {
		return
	}
	for i, weight := range r.weights {
		if weight > 0 {
			r.open.Values[i] = r.means[i]
		}
	}
	r.after = r.open.Time.UnixNano()
	r.emit(r.open)
	r.open.Time = time.Time{}
	for i := range r.means {
		r.means[i], r.weights[i], r.open.Values[i], r.open.States[i] = 0, 0, math.NaN(), sensor.Missing
	}
}
