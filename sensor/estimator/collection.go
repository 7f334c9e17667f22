package estimator

import (
	"cmp"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
	"softsensor/sensor/score"
)

// collection is a book's first entries as samples. It leaves out those too old to matter.
type collection struct {
	// entries counts those taken in, and older the labs among them that are left out.
	entries, older int
	// samples are the labs that teach and have sensor data, as they became known, and
	// teaching their results. counted also has those taken for typos, so that a typo does not shift the refits.
	samples, counted []sample
	teaching         []joinedLab
	// unjoined holds when the labs without sensor data became known.
	unjoined []int64
	// mistaken lists the times when estimates rested on a result, of any target, that has since been revised.
	mistaken []feature.Window
}

type joinedLab struct {
	*lab.Entry
	*score.Join
}

// depth asks for so many samples known before a time, and all later ones.
type depth struct {
	before  time.Time
	samples int
}

func appendMistake(times []feature.Window, e *lab.Entry, step time.Duration) []feature.Window {
	if e.Revised().IsZero() {
		return times
	}
	return append(times, feature.Window{From: e.FirstReported().UnixNano() - 1, To: e.Revised().Add(2 * step).UnixNano()})
}

// startCollection passes over the labs beyond the depth, whose frames then need not be read.
func (ls *labSet) startCollection(need depth) (c collection, err error) {
	entries := ls.book.Entries()
	for c.entries = len(entries); c.entries > 0 && need.samples > 0; c.entries-- {
		if e := entries[c.entries-1]; e.Teaches() && sampleOf(ls.settings, e).known <= need.before.UnixNano() {
			join, err := ls.join(*e.Lab)
			if err != nil {
				return c, err
			} else if join.Trainable {
				need.samples--
			}
		}
	}
	for _, e := range entries[:c.entries] {
		if e.Counts() {
			c.older++
		}
	}
	for _, other := range ls.others.series {
		c.mistaken = append(c.mistaken, other.mistaken...)
	}
	return c, nil
}

// collect takes in the entries that the book has gained, and reports whether the samples may have changed.
func (ls *labSet) collect(need depth) (changed bool, err error) {
	type joinedSample struct {
		sample
		lab     joinedLab
		teaches bool
	}
	var fresh []joinedSample
	c := ls.collection
	if changed = c.entries == 0; changed {
		if c, err = ls.startCollection(need); err != nil {
			return true, err
		}
	}
	for _, entry := range ls.book.Entries()[c.entries:] {
		c.entries, c.mistaken = c.entries+1, appendMistake(c.mistaken, entry, ls.settings.Step)
		if !entry.Counts() {
			continue
		}
		join, err := ls.join(*entry.Lab)
		if err != nil {
			return true, err
		}
		s, teaches := sampleOf(ls.settings, entry), entry.Teaches()
		if !join.Trainable {
			c.unjoined = append(c.unjoined, s.known)
			continue
		}
		if entry.Status == sensor.LabHeld {
			support := lab.Support{Estimate: join.Published.Value, Others: ls.others.surprisedAt(s.To)}
			if c.wasMistakenAt(join.Published.Time) {
				support.Estimate = math.NaN()
			}
			s.y, teaches = lab.Believe(ls.book.Entries(), c.entries-1, support)
		}
		fresh = append(fresh, joinedSample{s, joinedLab{entry, join}, teaches})
	}
	slices.SortStableFunc(fresh, func(a, b joinedSample) int { return cmp.Compare(a.known, b.known) })
	if len(fresh) > 0 && knownBy(c.counted, fresh[0].known) < len(c.counted) {
		ls.collection = collection{} // a running fit still reads the old samples
		return ls.collect(need)
	}
	for _, j := range fresh {
		if c.counted = append(c.counted, j.sample); j.teaches {
			c.samples, c.teaching = append(c.samples, j.sample), append(c.teaching, j.lab)
		}
	}
	ls.collection = c
	return changed || len(fresh) > 0, nil
}

// countBy counts all the labs known by t, so it is the same wherever the collection starts.
func (c *collection) countBy(t time.Time) int {
	n := c.older + knownBy(c.counted, t.UnixNano())
	for _, known := range c.unjoined {
		if known <= t.UnixNano() {
			n++
		}
	}
	return n
}

// freshSince counts the labs with sensor data that have become known after t.
func (c *collection) freshSince(t time.Time) int {
	return len(c.counted) - knownBy(c.counted, t.UnixNano())
}

func (c *collection) samplesBy(t time.Time) []sample {
	return c.samples[:knownBy(c.samples, t.UnixNano())]
}

func (c *collection) wasMistakenAt(t time.Time) bool {
	return slices.ContainsFunc(c.mistaken, func(w feature.Window) bool { return w.From < t.UnixNano() && t.UnixNano() <= w.To })
}

func (c *collection) tooFew() sensor.Reason {
	return sensor.Reason{Cause: sensor.NeedsLabs, Count: MinLabs - len(c.samples), Unused: len(c.unjoined)}
}
