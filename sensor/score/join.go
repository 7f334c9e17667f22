package score

import (
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
)

// History is the stored frames and what was published for them.
type History interface {
	feature.History
	// Estimates visits a target's published estimates in (after, until] in time order.
	Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error
}

// Join is what history holds for a lab's window.
type Join struct {
	// Trainable is set when the plant was running and some input was measured.
	Trainable bool
	// Published is the flow-weighted mean of the estimates; its Value is NaN without any.
	Published sensor.Estimate
}

// JoinLab reads what history holds for the lab.
func JoinLab(s sensor.Settings, h History, l sensor.Lab) (*Join, error) {
	w, flow := feature.WindowOf(s, l), slices.IndexFunc(s.Inputs, func(in sensor.Input) bool { return in.Flow })
	flows, fit := map[int64]float64{}, 0
	var totalFlow float64
	err := w.Frames(h, func(f sensor.Frame) {
		if s.Trainable(f) {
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
	err = h.Estimates(l.Target, w.Start(), w.End(), func(e sensor.Estimate) {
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
		mean = sensor.NoEstimate(w.End(), l.Target)
	} else {
		mean.Value, mean.Lower, mean.Upper, mean.Spread = mean.Value/total, mean.Lower/total, mean.Upper/total, mean.Spread/total
	}
	return &Join{Trainable: 2*fit > frames, Published: mean}, err
}
