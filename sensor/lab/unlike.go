package lab

import "slices"

// Unlike tells of values that, as a batch, do not belong with a history: those of another place, or in another unit.
type Unlike struct {
	// Name is the target or the input.
	Name string
	// Low and High are the range of the batch, and UsualLow and UsualHigh that of the history.
	Low, High, UsualLow, UsualHigh float64
}

const (
	// Fewer values than a batch are left to the screening for typos.
	leastBatch, leastHistory = 3, 8
	// unlikeRatio lies above what seasons do to a plant, and below influent to effluent or one unit to the next.
	unlikeRatio = 2.5
)

// Compare finds a batch unlike a history if three quarters of it lie to one side
// of nearly all that history, and the medians are far apart. It sorts both.
func Compare(name string, batch, history []float64) (_ Unlike, unlike bool) {
	if len(batch) < leastBatch || len(history) < leastHistory {
		return Unlike{}, false
	}
	slices.Sort(batch)
	slices.Sort(history)
	at := func(values []float64, share float64) float64 { return values[int(share*float64(len(values)-1)+0.5)] }
	median, usual := at(batch, 0.5), at(history, 0.5)
	above := at(batch, 0.25) > at(history, 0.98) && median > usual*unlikeRatio
	below := at(batch, 0.75) < at(history, 0.02) && median < usual/unlikeRatio
	return Unlike{name, at(batch, 0), at(batch, 1), at(history, 0), at(history, 1)}, usual > 0 && (above || below)
}
