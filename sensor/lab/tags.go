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
	// sampledAt and value are those of the latest report under the ID, and samples how many samples it has named.
	sampledAt time.Time
	value     float64
	samples   int
	// first is the time of the first. A return to it names no further sample, though format 1 counted one.
	first time.Time
	// newest is the newest sample time that strip has seen.
	newest time.Time
}

// note takes the revisions in order, and reports whether this one shows a new tag.
// It counts a sample wherever both the time and the value change.
func (tags labTags) note(l *sensor.Lab) (found bool) {
	u := tags[l.ID]
	switch {
	case l.ID == "" || l.Action != sensor.Report || u != nil && u.samples == tagSamples:
	case u == nil || l.SampledAt.Sub(u.sampledAt).Abs() > sensor.IDSpan:
		tags[l.ID] = &idUse{sampledAt: l.SampledAt, value: l.Value, samples: 1, first: l.SampledAt}
	default:
		if !l.SampledAt.Equal(u.sampledAt) && l.Value != u.value && (!l.SampledAt.Equal(u.first) || l.By == sensor.ByUnknown) {
			u.samples++
		}
		u.sampledAt, u.value, found = l.SampledAt, l.Value, u.samples == tagSamples
	}
	return found
}

// strip makes a tagged revision name its sample by time. It takes the revisions in order.
func (tags labTags) strip(tagged *sensor.Lab) *sensor.Lab {
	l := tags.without(tagged)
	if l == tagged {
		return l
	}
	u := tags[tagged.ID]
	if l.SampledAt.IsZero() {
		l.SampledAt = u.newest
	} else if l.Action == sensor.Report && l.SampledAt.After(u.newest) {
		u.newest = l.SampledAt
	}
	return l
}

// without returns the revision, or if its ID is a tag a copy without that.
func (tags labTags) without(l *sensor.Lab) *sensor.Lab {
	if tags.plain(l.ID) != l.ID {
		l = new(*l)
		l.ID = ""
	}
	return l
}

// plain returns the ID, or nothing if it is a tag.
func (tags labTags) plain(id string) string {
	if u := tags[id]; u != nil && u.samples == tagSamples {
		return ""
	}
	return id
}
