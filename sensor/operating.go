package sensor

import "slices"

// Operating reports whether the frame shows the plant in normal operation, and
// if not, why. A running condition whose input has failed is taken to hold:
// one broken probe must not stop the model from learning.
func (s Settings) Operating(f Frame) (ok bool, why Reason) {
	for _, p := range s.Maintenance {
		if !f.Time.Before(p.From) && f.Time.Add(-s.Step).Before(p.To) {
			return false, Reason{Cause: InMaintenance, Time: p.To}
		}
	}
	c := s.Running
	if c == nil {
		return true, Reason{}
	}
	i := s.InputIndex(c.Input)
	switch {
	case i < 0 || !f.States[i].Sound():
	case c.Above != nil && f.Values[i] <= *c.Above:
		return false, Reason{Cause: StoppedLow, Input: c.Input, Value: *c.Above}
	case c.Below != nil && f.Values[i] >= *c.Below:
		return false, Reason{Cause: StoppedHigh, Input: c.Input, Value: *c.Below}
	}
	return true, Reason{}
}

// Trainable reports whether the frame may teach a model: the plant is running and some input is measured.
func (s Settings) Trainable(f Frame) bool {
	operating, _ := s.Operating(f)
	return operating && slices.ContainsFunc(f.States, InputState.Sound) && !s.allZero(f)
}

// allZero reports whether every sensor that is measured reads zero, as behind a stopped controller.
// The aligner marks such frames as frozen, but those of an earlier release are stored as sound.
func (s Settings) allZero(f Frame) bool {
	zeros, checked := 0, false
	for i := range s.Inputs {
		if in := &s.Inputs[i]; in.Sensed() && f.States[i].Sound() {
			if f.Values[i] != 0 {
				return false
			}
			zeros, checked = zeros+1, checked || in.FrozenAfter >= 0
		}
	}
	return zeros >= 2 && checked
}
