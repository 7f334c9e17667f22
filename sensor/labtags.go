package sensor

import "time"

// tagSamples is how many different samples under one ID show it to be a tag.
// Two could be a result and its correction.
const tagSamples = 3

// labTags holds the IDs that name a sampling point or a bottle and not one
// sample. Taken as IDs, they would make each result replace the one before.
// Each maps to the time of its latest sample so far.
type labTags map[string]time.Time

// findTags counts a new sample wherever both the time and the value change.
func findTags(revisions []Lab) labTags {
	type use struct {
		last    *Lab
		samples int
	}
	tags, uses := labTags{}, map[string]use{}
	for i := range revisions {
		l := &revisions[i]
		if l.ID == "" || l.Action != Report {
			continue
		}
		u := uses[l.ID]
		if u.last == nil || !u.last.SameSample(*l) {
			u.samples = 1
		} else if !l.SampledAt.Equal(u.last.SampledAt) && l.Value != u.last.Value {
			u.samples++
		}
		if uses[l.ID] = (use{l, u.samples}); u.samples == tagSamples {
			tags[l.ID] = time.Time{}
		}
	}
	return tags
}

// strip makes a tagged revision name its sample by time. It takes the revisions in order.
func (tags labTags) strip(l Lab) Lab {
	latest, tagged := tags[l.ID]
	if !tagged {
		return l
	}
	if l.SampledAt.IsZero() {
		l.SampledAt = latest
	} else if l.Action == Report && l.SampledAt.After(latest) {
		tags[l.ID] = l.SampledAt
	}
	l.ID = ""
	return l
}
