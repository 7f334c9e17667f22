package lab

import (
	"slices"
	"time"

	"softsensor/sensor"
)

// nearby is how far an ID alone may move a sample. Further off, it is another
// sample under a reused ID, even with the same value: equal results are common.
const nearby = 3 * time.Hour

// mostAtOnce is how many samples of one target may share a sample time.
const mostAtOnce = 100

// matcher finds the samples that a batch of one target's offers are about.
type matcher struct {
	*account
	Terms
	zone *time.Location
	// claims has the first offer of the batch for each sample.
	claims map[int64]*claim
	// reused holds the IDs that the batch gives to more than one sample time.
	reused map[string]bool
	// listed holds the batch's sample times. A sample that it lists where it is does not move.
	listed map[int64]bool
}

// match is the sample that an offer is about, or with a nil entry a new one.
type match struct {
	entry *Entry
	why   Why
	// blocked means that the offer cannot be taken. The entry is then the result in its way, if one is.
	blocked bool
	// moves marks a match by ID alone, which puts the sample at another time.
	moves bool
	// sameDay marks a match by date, which leaves the sample's time as it is.
	sameDay bool
}

func (m *matcher) match(o Offer) match {
	switch {
	case !o.Revises.IsZero():
		return m.picked(o)
	case o.SampledAt.IsZero():
		return m.named(o)
	}
	found := m.atTime(o)
	for _, next := range [...]func(Offer) match{m.formerly, m.onDay, m.withID} {
		if found.entry == nil && !found.blocked {
			found = next(o)
		}
	}
	switch e := found.entry; {
	case found.blocked:
	case e == nil && o.Action != sensor.Report:
		return match{why: NoSuchSample, blocked: true}
	// A new entry on the page must not replace a result unasked.
	case e != nil && m.Door == sensor.ByPage && o.Action == sensor.Report && !e.voided && (found.moves || !sameValue(*e.Lab, o.Lab)):
		return match{entry: e, why: Taken, blocked: true}
	}
	return found
}

// picked finds the result that a person has opened to change it.
func (m *matcher) picked(o Offer) match {
	candidates := m.byTime[o.Revises.UnixNano()]
	i := slices.IndexFunc(candidates, func(e *Entry) bool {
		return o.Seen != 0 && slices.ContainsFunc(e.history, func(i int32) bool { return m.revisions[i].Key == o.Seen })
	})
	asNamed := o
	if asNamed.SampledFrom, asNamed.SampledAt = (time.Time{}), o.Revises; o.IsComposite() {
		asNamed.SampledFrom = o.Revises.Add(o.SampledFrom.Sub(o.SampledAt))
	}
	found := m.atTime(asNamed)
	switch {
	case i >= 0:
		found = match{entry: candidates[i]}
	case o.Seen == 0 && found.entry == nil && !found.blocked:
		return match{why: NoSuchSample, blocked: true}
	}
	if o.Seen != 0 && (found.entry == nil || found.entry.Revision != o.Seen) {
		return match{entry: found.entry, why: ChangedSince, blocked: true}
	}
	if e := found.entry; e != nil && o.Action == sensor.Report && (!o.SampledAt.Equal(e.SampledAt) || o.ID != e.ID || o.IsComposite() != e.IsComposite()) {
		for _, other := range slices.Concat(m.byTime[o.SampledAt.UnixNano()], m.byID[o.ID]) {
			if other != e && !other.voided && other.SameSample(o.Lab) && (other.IsComposite() == o.IsComposite() || o.ID != "" && o.ID == other.ID) {
				return match{entry: other, why: Taken, blocked: true}
			}
		}
	}
	return found
}

// named finds the sample of an offer that has only an ID: the newest, if the laboratory has used it before.
func (m *matcher) named(o Offer) match {
	var fitting []*Entry
	if m.tags.plain(o.ID) == "" {
		fitting = m.byTime[m.tags[o.ID].newest.UnixNano()]
	} else {
		fitting = slices.DeleteFunc(slices.Clone(m.byID[o.ID]), func(e *Entry) bool { return e.ID != o.ID })
	}
	switch {
	case len(fitting) == 0:
		return match{why: NoSuchSample, blocked: true}
	case len(fitting) > 1 && m.Door.Typed():
		return match{why: Ambiguous, blocked: true}
	}
	return match{entry: slices.MaxFunc(fitting, func(a, b *Entry) int { return a.SampledAt.Compare(b.SampledAt) })}
}

// fits reports whether nothing but their times tells a sample from an offer's.
func (m *matcher) fits(e *Entry, o Offer) bool {
	id, known := m.tags.plain(o.ID), e.ID
	c := m.claims[e.Sample]
	if c != nil && known == "" {
		known = m.tags.plain(c.words[0].ID)
	}
	if id != "" && known != "" {
		return id == known
	}
	// A grab sample may be drawn as a composite ends. Elsewhere, an offer without a start has only left it out.
	deliberate := c != nil || m.Door == sensor.ByPage && o.Revises.IsZero() || o.SampledFrom.Equal(o.SampledAt)
	return o.Action != sensor.Report || !deliberate || e.IsComposite() == o.IsComposite()
}

func (m *matcher) atTime(o Offer) (best match) {
	most := -1
	for _, e := range m.byTime[o.SampledAt.UnixNano()] {
		if !e.SampledAt.Equal(o.SampledAt) || !m.fits(e, o) {
			continue
		}
		likeness := 0
		for _, like := range [...]bool{o.ID != "" && e.ID == o.ID, e.IsComposite() == o.IsComposite(), o.Action == sensor.Report && sameValue(*e.Lab, o.Lab)} {
			if likeness *= 2; like {
				likeness++
			}
		}
		if likeness == most && m.Door.Typed() {
			best = match{why: Ambiguous, blocked: true}
		} else if likeness > most || likeness == most && m.byFirstReport(e, best.entry) > 0 {
			best, most = match{entry: e}, likeness
		}
	}
	return best
}

// formerly finds the sample of a repeat, when its time has since been corrected.
func (m *matcher) formerly(o Offer) match {
	for _, e := range m.byTime[o.SampledAt.UnixNano()] {
		if m.reused[o.ID] && !e.decided.Typed() {
			continue // the batch shows that two samples were taken for one
		}
		if !m.Door.Typed() && o.Action == sensor.Report && m.claims[e.Sample] == nil && m.said(e, o.Lab) {
			return match{entry: e}
		}
	}
	return match{}
}

// onDay matches a date without a time of day with a result of that day that has one, and the other way round.
func (m *matcher) onDay(o Offer) match {
	if o.SampledAs != sensor.DateOnly {
		year, month, day := o.SampledAt.In(m.zone).Date()
		for _, e := range m.byTime[time.Date(year, month, day, 0, 0, 0, 0, m.zone).UnixNano()] {
			repeats := m.hasHad(e, o) && (!m.Door.Typed() || !e.voided && sameValue(*e.Lab, o.Lab))
			if repeats && e.SampledAs == sensor.DateOnly && !o.Bare && m.claims[e.Sample] == nil && m.fits(e, o) {
				return match{entry: e, sameDay: true}
			}
		}
		return match{}
	}
	var standing []*Entry
	for _, e := range m.between(o.SampledAt, o.SampledAt.AddDate(0, 0, 1)) {
		if m.claims[e.Sample] != nil || !m.fits(e, o) {
			continue
		}
		if m.hasHad(e, o) || o.ID != "" && o.ID == e.ID {
			return match{entry: e, sameDay: true}
		}
		if !e.voided || o.Action != sensor.Report {
			standing = append(standing, e)
		}
	}
	switch len(standing) {
	case 0:
		return match{}
	case 1:
		return match{entry: standing[0], sameDay: true}
	}
	return match{why: Ambiguous, blocked: true}
}

// hasHad reports whether a sample has ever had an offer's value.
func (m *matcher) hasHad(e *Entry, o Offer) bool {
	return slices.ContainsFunc(e.history, func(i int32) bool {
		return o.Action == sensor.Report && m.revisions[i].Action == sensor.Report && sameValue(*m.revisions[i], o.Lab)
	})
}

// withID tells a correction of a sample's time from another sample under the same ID.
func (m *matcher) withID(o Offer) match {
	others := m.byID[o.ID]
	others = slices.DeleteFunc(slices.Clone(others[max(0, len(others)-mostAtOnce):]), func(e *Entry) bool {
		return e.ID != o.ID || !e.SameSample(o.Lab) || e.voided && o.Action == sensor.Report
	})
	if len(others) == 0 {
		return match{}
	}
	e := others[len(others)-1]
	only, near := len(others) == 1 && !m.reused[o.ID] && !m.listed[e.SampledAt.UnixNano()], e.SampledAt.Sub(o.SampledAt).Abs() <= nearby
	switch typed := m.Door.Typed(); {
	case o.Action != sensor.Report && only && (near || slices.Contains(m.byTime[o.SampledAt.UnixNano()], e)):
		return match{entry: e}
	case o.Action != sensor.Report:
		return match{}
	case only && (near || typed && m.Replace):
		return match{entry: e, moves: true}
	case typed:
		return match{entry: e, why: ReusedID, blocked: true}
	}
	return match{why: ReusedID}
}

// said reports whether a revision repeats one that its sample has had. With a nil entry it asks only the undone ones.
func (m *matcher) said(e *Entry, l sensor.Lab) bool {
	repeats := func(known sensor.Lab) bool {
		if l.SampledFrom.IsZero() || l.FromAs == sensor.Assumed {
			known.SampledFrom = l.SampledFrom
		}
		return sameWord(known, l) && (l.ID == "" || known.ID == "" || l.ID == known.ID)
	}
	// A lab system sends what was undone again by itself; a file comes again because somebody means it to.
	if m.Door == sensor.ByMessage && slices.ContainsFunc(m.retracted[l.SampledAt.UnixNano()], repeats) {
		return true
	}
	return e != nil && slices.ContainsFunc(e.history, func(i int32) bool { return repeats(*m.revisions[i]) })
}

// between returns the samples taken in [from, to), in order of first report.
func (b *Book) between(from, to time.Time) (found []*Entry) {
	for day := dayOf(from); day <= dayOf(to); day++ {
		for _, e := range b.byDay[day] {
			if dayOf(e.SampledAt) == day && !e.SampledAt.Before(from) && e.SampledAt.Before(to) {
				found = append(found, e)
			}
		}
	}
	slices.SortFunc(found, b.byFirstReport)
	return slices.Compact(found)
}

func dayOf(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }
