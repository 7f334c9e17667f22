// Package lab holds every rule about a lab result: which sample it is for, what revises it, and whether it is believed.
package lab

import (
	"cmp"
	"slices"
	"time"

	"softsensor/sensor"
)

// Book resolves one target's revisions into results. Its content depends
// only on the set of revisions, so a restart or a correction leaves no trace.
type Book struct {
	revisions []sensor.Lab
	// applied counts the revisions that entries reflects.
	applied int
	// entries is in order of first report.
	entries []*Entry
	byID    map[string][]*Entry
	byTime  map[int64][]*Entry
	tags    labTags
}

// Entry is one sample in a Book.
type Entry struct {
	sensor.Result
	voided, accepted bool
	// vague marks a bound that every usual result meets, as a diluted sample gives. It says nothing.
	vague bool
	// Revised is when the result last changed after its first report.
	Revised time.Time
}

// Teaches reports whether a model may learn from the result.
func (e *Entry) Teaches() bool { return e.Usable() && !e.vague }

func byReport(a, b sensor.Lab) int {
	return cmp.Or(a.ReportedAt.Compare(b.ReportedAt), a.SampledAt.Compare(b.SampledAt))
}

// Add takes revisions in order of arrival.
func (b *Book) Add(labs ...sensor.Lab) {
	b.revisions = append(b.revisions, labs...)
	if b.byID == nil || !slices.IsSortedFunc(b.revisions[max(b.applied-1, 0):], byReport) || b.tags.note(labs) {
		slices.SortStableFunc(b.revisions, byReport)
		*b = Book{revisions: b.revisions, byID: map[string][]*Entry{}, byTime: map[int64][]*Entry{}, tags: labTags{}}
		b.tags.note(b.revisions)
	}
	screened := len(b.entries)
	for _, l := range b.revisions[b.applied:] {
		if revised := b.apply(b.tags.strip(l)); revised {
			screened = 0
		}
	}
	b.applied = len(b.revisions)
	for i := screened; i < len(b.entries); i++ {
		screenLab(b.entries[:i+1])
	}
}

func (b *Book) find(l sensor.Lab) *Entry {
	for _, entries := range [...][]*Entry{b.byID[l.ID], b.byTime[l.SampledAt.UnixNano()]} {
		for _, e := range slices.Backward(entries) {
			if e.SameSample(l) {
				return e
			}
		}
	}
	return nil
}

// apply reports whether the revision changed an earlier result.
func (b *Book) apply(l sensor.Lab) bool {
	e := b.find(l)
	switch {
	case e == nil && l.Action == sensor.Report:
		e = &Entry{Result: sensor.Result{Lab: l, FirstReported: l.ReportedAt}}
		b.entries = append(b.entries, e)
		b.index(e)
		return false
	case e == nil:
		return false
	case l.Action == sensor.Void:
		e.voided = true
	case l.Action == sensor.Accept:
		e.voided, e.accepted = false, true
	case !e.voided && l.Value == e.Value && l.Bound == e.Bound && l.SampledAt.Equal(e.SampledAt) && l.SampledFrom.Equal(e.SampledFrom):
		return false
	default:
		l.ID = cmp.Or(l.ID, e.ID)
		*e = Entry{Result: sensor.Result{Lab: l, FirstReported: e.FirstReported}}
		b.index(e)
	}
	e.Revised = l.ReportedAt
	return true
}

func (b *Book) index(e *Entry) {
	if e.ID != "" && !slices.Contains(b.byID[e.ID], e) {
		b.byID[e.ID] = append(b.byID[e.ID], e)
	}
	at := e.SampledAt.UnixNano()
	b.byTime[at] = append(b.byTime[at], e)
}

// Entries returns the samples in order of first report. The caller must not change them.
func (b *Book) Entries() []*Entry { return b.entries }

// Results returns the results by sample time.
func (b *Book) Results() []sensor.Result {
	results := make([]sensor.Result, len(b.entries))
	for i, e := range b.entries {
		results[i] = e.Result
	}
	slices.SortStableFunc(results, func(a, b sensor.Result) int { return a.SampledAt.Compare(b.SampledAt) })
	return results
}

// Results resolves the target's revisions, given in order of arrival, and returns its results by sample time.
func Results(labs []sensor.Lab, target string) []sensor.Result {
	var b Book
	b.Add(slices.DeleteFunc(slices.Clone(labs), func(l sensor.Lab) bool { return l.Target != target })...)
	return b.Results()
}

// Revised returns the results that a revision could be for: those with its ID, if there are any.
func Revised(results []sensor.Result, l sensor.Lab) (same []sensor.Result) {
	for _, r := range results {
		if r.SameSample(l) {
			same = append(same, r)
		}
	}
	if l.ID != "" && slices.ContainsFunc(same, func(r sensor.Result) bool { return r.ID != "" }) {
		return slices.DeleteFunc(same, func(r sensor.Result) bool { return r.ID == "" })
	}
	return same
}
