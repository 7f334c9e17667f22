package estimator

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// window is the frames (From, To] that a lab's sample covers, in Unix nanoseconds.
type window struct {
	From, To int64
}

func windowOf(s sensor.Settings, l sensor.Lab) window {
	to := s.FrameEnd(l.SampledAt).UnixNano()
	from := to - int64(s.Step)
	if !l.SampledFrom.IsZero() {
		from = min(from, s.FrameEnd(l.SampledFrom.Add(1)).UnixNano()-int64(s.Step))
	}
	return window{from, to}
}

func instant(ns int64) time.Time { return time.Unix(0, ns).UTC() }

func (w window) frames(h History, visit func(sensor.Frame)) error {
	return h.Frames(instant(w.From), instant(w.To), visit)
}

// sample is a usable lab, as the learners see it.
type sample struct {
	window
	// known is the first frame that may use it. That is never the frame of the
	// sample itself, whose estimate the lab has to score.
	known int64
	y     float64
}

// knownBy counts the leading samples that a frame at t may use.
func knownBy(samples []sample, t int64) int {
	n, _ := slices.BinarySearchFunc(samples, t, func(s sample, t int64) int {
		if s.known <= t {
			return -1
		}
		return 1
	})
	return n
}

func digestSamples(samples []sample) string {
	var b []byte
	for _, s := range samples {
		for _, word := range [...]uint64{uint64(s.From), uint64(s.To), math.Float64bits(s.y)} {
			b = binary.LittleEndian.AppendUint64(b, word)
		}
	}
	return digest(b)
}

func digest(b []byte) string {
	h := fnv.New64a()
	_, _ = h.Write(b) // a hash never fails
	return fmt.Sprintf("%016x", h.Sum64())
}

// labJoin is what history holds for a lab's window.
type labJoin struct {
	window window
	// trainable is set when the plant was running and some input was measured.
	trainable bool
	// published is the flow-weighted mean of the estimates; its Value is NaN without any.
	published sensor.Estimate
}

func joinLab(s sensor.Settings, h History, l sensor.Lab) (*labJoin, error) {
	w, flow := windowOf(s, l), slices.IndexFunc(s.Inputs, func(in sensor.Input) bool { return in.Flow })
	flows, fit := map[int64]float64{}, 0
	var totalFlow float64
	err := w.frames(h, func(f sensor.Frame) {
		if trainable(s, f) {
			fit++
		}
		if flow >= 0 && f.Values[flow] >= 0 {
			flows[f.Time.UnixNano()] = f.Values[flow]
			totalFlow += f.Values[flow]
		}
	})
	if err != nil {
		return nil, err
	}
	frames := int((w.To - w.From) / int64(s.Step))
	mean := sensor.Estimate{Target: l.Target}
	total, count := 0.0, 0
	err = h.Estimates(l.Target, instant(w.From), instant(w.To), func(e sensor.Estimate) {
		if math.IsNaN(e.Value) {
			return
		}
		weight := 1.0
		if q, ok := flows[e.Time.UnixNano()]; ok && totalFlow > 0 {
			weight = q * float64(len(flows)) / totalFlow
		}
		total, count = total+weight, count+1
		e.Value, e.Lower, e.Upper = mean.Value+weight*e.Value, mean.Lower+weight*e.Lower, mean.Upper+weight*e.Upper
		e.Spread = mean.Spread + weight*e.Spread
		mean = e
	})
	if 2*count <= frames || total == 0 {
		mean = sensor.NoEstimate(instant(w.To), l.Target)
	} else {
		mean.Value, mean.Lower, mean.Upper, mean.Spread = mean.Value/total, mean.Lower/total, mean.Upper/total, mean.Spread/total
	}
	return &labJoin{window: w, trainable: 2*fit > frames, published: mean}, err
}

func trainable(s sensor.Settings, f sensor.Frame) bool {
	operating, _ := s.Operating(f)
	return operating && slices.ContainsFunc(f.States, sensor.InputState.Sound)
}
