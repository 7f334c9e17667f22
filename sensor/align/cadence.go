package align

import "math"

// cadence learns how often something is heard, in whole frames. Its fields are
// exported, like those of every part of the Aligner's state, for encoding/binary.
type cadence struct {
	// Last stamps the last frame in which it was heard, if Count is not zero.
	Last int64
	// Gaps is a ring of the latest distances between such frames.
	Gaps [8]uint16
	// Count counts those frames, wrapping so as to stay above len(Gaps).
	Count uint8
}

// cadenceGaps is how many of its usual gaps a source may stay silent, so that
// two lost messages in a row pass unremarked.
const cadenceGaps = 3

func (c *cadence) note(end, step int64) {
	const ring = uint8(len(c.Gaps))
	if c.Count > 0 {
		gap := int64(1)
		if end-c.Last != step { // spares the usual case a division
			gap = min((end-c.Last)/step, math.MaxUint16)
		}
		c.Gaps[c.Count%ring] = uint16(gap)
	}
	c.Last = end
	if c.Count++; c.Count > 2*ring {
		c.Count -= ring
	}
}

// established reports whether it has been heard often enough to have a habit.
func (c *cadence) established() bool { return int(c.Count) > len(c.Gaps) }

// usual returns the second longest recent gap: that ignores one outage, and
// is not fooled by readings that come in bursts.
func (c *cadence) usual() int64 {
	var longest, second uint16
	for _, gap := range c.Gaps {
		longest, second = max(longest, gap), max(second, min(longest, gap))
	}
	switch {
	case second > 0:
		return int64(second)
	case longest > 0:
		return int64(longest)
	}
	return 2 // nothing is known yet, so allow a little more than one frame
}

// expects reports whether the silence up to end is still an ordinary one, or
// at least no longer than patience.
func (c *cadence) expects(end, step, patience int64) bool {
	silence := end - c.Last
	return c.Count > 0 && (silence <= patience || silence/step <= cadenceGaps*c.usual())
}
