package sensor

// Repair folds a late reading into the stored frame that holds its time, and
// reports whether the frame changed. It only fills in for an input that was
// held or missing: a frame does not know which readings made its mean, so a
// repeated one would otherwise count twice.
func (s Settings) Repair(f Frame, late Reading) bool {
	if !s.wellFormed(late) || late.Kind != Measured || !s.FrameEnd(late.Time).Equal(f.Time) {
		return false
	}
	i, value := late.Input, late.Value
	if low, high := s.Inputs[i].validRange(); value < low || value > high {
		return false
	}
	if f.States[i] != Held && f.States[i] != Missing {
		return false
	}
	if s.Inputs[i].ByException && f.States[i] == Held {
		share := float64(f.Time.Sub(late.Time)) / float64(s.Step)
		value = f.Values[i] + share*(value-f.Values[i])
	}
	f.Values[i], f.States[i] = value, Fresh
	return true
}
