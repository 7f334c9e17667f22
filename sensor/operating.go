package sensor

import (
	"fmt"
	"time"
)

// Operating reports whether the frame shows the plant in normal operation, and
// if not, why. A running condition whose input has failed is taken to hold:
// one broken probe must not stop the model from learning.
func (s Settings) Operating(f Frame) (ok bool, reason string) {
	for _, p := range s.Maintenance {
		if !f.Time.Before(p.From) && f.Time.Add(-s.Step).Before(p.To) {
			return false, "maintenance until " + p.To.UTC().Format(time.RFC3339)
		}
	}
	c := s.Running
	if c == nil {
		return true, ""
	}
	i := s.InputIndex(c.Input)
	switch {
	case i < 0 || !f.States[i].Sound():
	case c.Above != nil && f.Values[i] <= *c.Above:
		return false, fmt.Sprintf("the plant is not running: %s is not above %g", c.Input, *c.Above)
	case c.Below != nil && f.Values[i] >= *c.Below:
		return false, fmt.Sprintf("the plant is not running: %s is not below %g", c.Input, *c.Below)
	}
	return true, ""
}
