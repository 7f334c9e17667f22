package align

import "softsensor/sensor"

// Repair folds a late reading into the stored frame that holds its time, and
// reports whether the frame changed. It only fills in for an input that was
// carried or missing: a frame does not know which readings made its mean, so a
// repeated one would otherwise count twice.
func Repair(s sensor.Settings, f sensor.Frame, late sensor.Reading) bool {
	if !wellFormed(s, late) || late.Kind != sensor.Measured || !s.FrameEnd(late.Time).Equal(f.Time) {
		return false
	}
	i, value := late.Input, late.Value
	if low, high := validRange(s.Inputs[i]); value < low || value > high {
		return false
	}
	if f.States[i] != sensor.Carried && f.States[i] != sensor.Missing {
		return false
	}
	if s.Inputs[i].ByException && f.States[i] == sensor.Carried {
		share := float64(f.Time.Sub(late.Time)) / float64(s.Step)
		value = f.Values[i] + share*(value-f.Values[i])
	}
	f.Values[i], f.States[i] = value, sensor.Fresh
	return true
}
