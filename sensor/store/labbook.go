package store

import (
	"slices"
	"time"

	"softsensor/sensor"
)

// Dating says where a revision's ReportedAt came from, which decides what counts as a repeat.
type Dating int

const (
	// Stated by the sender: a repeat has the same ReportedAt too.
	Stated Dating = iota
	// Assumed on redelivery or from the lab delay: anything said before is a
	// repeat, so that an old message or file cannot undo a correction.
	Assumed
	// Typed by a person, or sent for the first time, just now: only the sample's latest word is a repeat.
	Typed
)

// LabBook holds every revision, and tells news from repeats.
type LabBook struct {
	all []sensor.Lab
	// bySample lists positions in all, under a sample's time and under its ID.
	bySample map[sampleKey][]int
}

type sampleKey struct {
	target, id string
	sampledAt  int64
}

func keysOf(l sensor.Lab) []sampleKey {
	var keys []sampleKey
	if !l.SampledAt.IsZero() {
		keys = append(keys, sampleKey{target: l.Target, sampledAt: nanos(l.SampledAt)})
	}
	if l.ID != "" {
		keys = append(keys, sampleKey{target: l.Target, id: l.ID})
	}
	return keys
}

// All returns the revisions in order of arrival.
func (b *LabBook) All() []sensor.Lab { return slices.Clip(b.all) }

// Admit adds a revision unless it is a repeat. One whose ReportedAt was not
// stated is dated after its sample's other revisions, so that it counts.
func (b *LabBook) Admit(l sensor.Lab, dating Dating) (admitted sensor.Lab, ok bool) {
	if l.Action != sensor.Report {
		l.Value, l.Bound = 0, sensor.Exact
	}
	var last *sensor.Lab
	for _, i := range b.revisions(l) {
		known := &b.all[i]
		if sameWord(*known, l) && (dating == Assumed || dating == Stated && known.ReportedAt.Equal(l.ReportedAt)) {
			return l, false
		}
		if last == nil || !known.ReportedAt.Before(last.ReportedAt) {
			last = known
		}
	}
	if last != nil && dating == Typed && sameWord(*last, l) {
		return l, false
	}
	if last != nil && dating != Stated && !l.ReportedAt.After(last.ReportedAt) {
		l.ReportedAt = last.ReportedAt.Add(time.Microsecond)
	}
	b.add(l)
	return l, true
}

func (b *LabBook) add(l sensor.Lab) {
	if b.bySample == nil {
		b.bySample = map[sampleKey][]int{}
	}
	for _, key := range keysOf(l) {
		b.bySample[key] = append(b.bySample[key], len(b.all))
	}
	b.all = append(b.all, l)
}

// revisions returns, in order of arrival, the positions of the revisions of l's sample.
func (b *LabBook) revisions(l sensor.Lab) []int {
	var found []int
	for _, key := range keysOf(l) {
		for _, i := range b.bySample[key] {
			if b.all[i].SameSample(l) {
				found = append(found, i)
			}
		}
	}
	slices.Sort(found)
	return found
}

func sameWord(a, b sensor.Lab) bool {
	return a.Action == b.Action && (a.Action != sensor.Report ||
		a.Value == b.Value && a.Bound == b.Bound && a.SampledAt.Equal(b.SampledAt) && a.SampledFrom.Equal(b.SampledFrom))
}
