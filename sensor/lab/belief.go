package lab

import (
	"math"

	"softsensor/sensor"
)

const (
	// slipShare of all results have a slipped decimal point. Other mistakes have
	// the density strayDensity, on the logarithm of the result.
	slipShare, strayDensity = 0.005, 0.0002
	// minChange is the least usual change from one result to the next, as a logarithm.
	minChange = 0.05
	// othersOdds is how much likelier another target is to be surprising too when an upset is real.
	othersOdds = 10
	// lasting is the share of real upsets that still show in the next result.
	lasting = 0.5
	// A result believed less than minBelief is not used at all.
	minBelief = 0.25
)

// Support is what speaks for a held result from outside its own series.
type Support struct {
	// Estimate is what was published for its sample time, from the inputs, or NaN.
	Estimate float64
	// Others is set if another target's result of that time was surprisingly high too.
	Others bool
}

// Believe returns the number to learn from the held entries[i], if any. A high
// one is real if changes that large are likelier in this series than a slip is.
// It is used as far as that is believed, counting from the result before it.
func Believe(entries []*Entry, i int, support Support) (value float64, used bool) {
	var last, later, squares, changes float64
	for j := i - 1; j >= 0 && changes < typoWindow; j-- {
		if v := entries[j].Working(); entries[j].Usable() && v > 0 {
			if last == 0 {
				last = v
			} else {
				squares, changes = squares+math.Pow(math.Log(later/v), 2), changes+1
			}
			later = v
		}
	}
	v := entries[i].Working()
	if changes < typoEvidence-1 || v <= last {
		return v, false
	}
	// The logarithm of a result changes as Student's t with four degrees of freedom.
	scale := max(math.Sqrt(squares/changes), minChange)
	density := func(from, to float64) float64 {
		return 0.375 / scale * math.Pow(1+math.Pow(math.Log(to/from)/scale, 2)/4, -2.5)
	}
	expected := last
	if support.Estimate > last {
		expected = min(support.Estimate, v)
	}
	odds := density(expected, v) / (slipShare*(density(expected, v/10)+density(expected, v/100)) + strayDensity)
	if support.Others {
		odds *= othersOdds
	}
	if i+1 < len(entries) && entries[i+1].Status != sensor.LabVoid && entries[i+1].Working() > 0 {
		next := entries[i+1].Working()
		odds *= 1 - lasting + lasting*density(v, next)/density(last, next)
	}
	belief := odds / (1 + odds)
	// Square roots lie between the mean, which one slip would carry away, and the median.
	return math.Pow(belief*math.Sqrt(v)+(1-belief)*math.Sqrt(last), 2), belief >= minBelief
}
