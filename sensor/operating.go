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
	return operating && slices.ContainsFunc(f.States, InputState.Sound)
}
