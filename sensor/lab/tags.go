package lab

import (
	"time"

	"softsensor/sensor"
)

// tagSamples is how many different samples under one ID show it to be a tag.
// Two could be a result and its correction.
const tagSamples = 3

// labTags finds the IDs that name a sampling point or a bottle and not one
// sample. Taken as IDs, they would make each result replace the one before.
type labTags map[string]*idUse

type idUse struct {
	// last is the latest report under the ID, and samples how many samples it has named.
	last    sensor.Lab
	samples int
	// newest is the newest sample time that strip has seen.
	newest time.Time
}

// note takes revisions in order, and reports whether they show a new tag.
// It counts a sample wherever both the time and the value change.
func (tags labTags) note(revisions []sensor.Lab) (found bool) {
	for _, l := range revisions {
		u := tags[l.ID]
		switch {
		case l.ID == "" || l.Action != sensor.Report || u != nil && u.samples == tagSamples:
		case u == nil || !u.last.SameSample(l):
			tags[l.ID] = &idUse{last: l, samples: 1}
		default:
			if !l.SampledAt.Equal(u.last.SampledAt) && l.Value != u.last.Value {
				u.samples++
			}
			u.last, found = l, found || u.samples == tagSamples
		}
	}
	return found
}

// strip makes a tagged revision name its sample by time. It takes the revisions in order.
func (tags labTags) strip(l sensor.Lab) sensor.Lab {
	u := tags[l.ID]
	if u == nil || u.samples < tagSamples {
		return l
	}
	if l.SampledAt.IsZero() {
		l.SampledAt = u.newest
	} else if l.Action == sensor.Report && l.SampledAt.After(u.newest) {
		u.newest = l.SampledAt
	}
	l.ID = ""
	return l
}
