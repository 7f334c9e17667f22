package sensor

// Formula computes an input from others in the same frame.
type Formula struct {
	// Text is the formula in a standard spelling.
	Text string
	// Operands holds the positions of the inputs that it names.
	Operands []int
	// Of takes a frame's values. It gives NaN where there is no finite answer.
	Of func(values []float64) float64
}

// Sensed reports whether the input's values are a sensor's readings, and not a formula's or the lab's.
func (in Input) Sensed() bool { return in.Formula == nil && in.LabDelay == 0 }

// Analytes lists all that the lab reports: the targets, in their order, and then
// the inputs that it measures. Whatever takes in lab results takes them for these.
func (s Settings) Analytes() []Target {
	analytes := s.Targets[:len(s.Targets):len(s.Targets)]
	for _, in := range s.Inputs {
		if in.LabDelay > 0 {
			analytes = append(analytes, Target{Name: in.Name, Was: in.Was, Unit: in.Unit, LabDelay: in.LabDelay})
		}
	}
	return analytes
}

// Allows reports whether a value is a number within the input's valid range.
func (in Input) Allows(value float64) bool {
	return value > -MaxValue && value < MaxValue && (in.Min == nil || value >= *in.Min) && (in.Max == nil || value <= *in.Max)
}

// Derivation tells apart the ways in which an input of one name and unit may be made. It is empty for a sensor's.
func (in Input) Derivation() string {
	switch {
	case in.Formula != nil:
		return "= " + in.Formula.Text
	case in.LabDelay > 0:
		return "lab"
	}
	return ""
}
