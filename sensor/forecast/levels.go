package forecast

// labGains smooth the labs to the levels of labLevels: the last, the recent, the lasting and the usual.
var labGains = [...]float64{1, recentGain, 0.1, 0.02}

// labLevels sums up the labs so far.
type labLevels struct {
	count  float64
	levels [len(labGains)]float64
	// negative is set once a lab has been. Until then no forecast is.
	negative bool
}

func (l *labLevels) add(value float64) {
	l.count++
	l.negative = l.negative || value < 0
	for i, gain := range labGains {
		l.levels[i] += max(gain, 1/l.count) * (value - l.levels[i])
	}
}

func (l *labLevels) recent() float64 { return l.levels[1] }

// levelsOr returns the lasting and the usual level, or before any lab the estimate for both.
func (l *labLevels) levelsOr(estimate float64) (lasting, usual float64) {
	if l.count == 0 {
		return estimate, estimate
	}
	return l.levels[2], l.levels[3]
}

func (l *labLevels) possible(value float64) float64 {
	if value < 0 && !l.negative {
		return 0
	}
	return value
}
