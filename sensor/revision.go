package sensor

import "slices"

// FrameChange is one change to frames that had closed. Each has the next number.
type FrameChange struct {
	Revision int64
	Period
	// Imported tells an import or an erasure from a repair by late readings.
	Imported bool
}

// FrameChanges is the revision history of the frames, oldest first.
type FrameChanges []FrameChange

// Revision is the number of the latest change, or zero.
func (c FrameChanges) Revision() int64 {
	if len(c) == 0 {
		return 0
	}
	return c[len(c)-1].Revision
}

// Outdate reports whether an import has since changed frames that a fit read.
// Late readings wait for the next fit, or a slow gateway would bring one at every step.
func (c FrameChanges) Outdate(fit *FitRecord) bool {
	return slices.ContainsFunc(c, func(change FrameChange) bool {
		return change.Imported && change.Revision > fit.Revision && !change.From.After(fit.Time)
	})
}
