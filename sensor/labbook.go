package sensor

import (
	"cmp"
	"slices"
	"time"
)

// labBook resolves one target's revisions into results. Its content depends
// only on the set of revisions, so a restart or a correction leaves no trace.
type labBook struct {
	revisions []Lab
	// applied counts the revisions that entries reflects.
	applied int
	// entries is in order of first report.
	entries []*labEntry
	byID    map[string][]*labEntry
	byTime  map[int64][]*labEntry
	tags    labTags
}

type labEntry struct {
	Result
	voided, accepted bool
	// vague marks a bound that every usual result meets, as a diluted sample gives. It says nothing.
	vague bool
	// revised is when the result last changed after its first report.
	revised time.Time
	// join is filled in by the Estimator, on first use.
	join *labJoin
}

func (e *labEntry) teaches() bool { return e.Usable() && !e.vague }

func byReport(a, b Lab) int {
	return cmp.Or(a.ReportedAt.Compare(b.ReportedAt), a.SampledAt.Compare(b.SampledAt))
}

// add takes revisions in order of arrival.
func (b *labBook) add(labs ...Lab) {
	b.revisions = append(b.revisions, labs...)
	if b.byID == nil || !slices.IsSortedFunc(b.revisions[max(b.applied-1, 0):], byReport) || b.tags.note(labs) {
		slices.SortStableFunc(b.revisions, byReport)
		*b = labBook{revisions: b.revisions, byID: map[string][]*labEntry{}, byTime: map[int64][]*labEntry{}, tags: labTags{}}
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

func (b *labBook) find(l Lab) *labEntry {
	for _, entries := range [...][]*labEntry{b.byID[l.ID], b.byTime[l.SampledAt.UnixNano()]} {
		for _, e := range slices.Backward(entries) {
			if e.SameSample(l) {
				return e
			}
		}
	}
	return nil
}

// apply reports whether the revision changed an earlier result.
func (b *labBook) apply(l Lab) bool {
	e := b.find(l)
	switch {
	case e == nil && l.Action == Report:
		e = &labEntry{Result: Result{Lab: l, FirstReported: l.ReportedAt}}
		b.entries = append(b.entries, e)
		b.index(e)
		return false
	case e == nil:
		return false
	case l.Action == Void:
		e.voided = true
	case l.Action == Accept:
		e.voided, e.accepted = false, true
	case !e.voided && l.Value == e.Value && l.Bound == e.Bound && l.SampledAt.Equal(e.SampledAt) && l.SampledFrom.Equal(e.SampledFrom):
		return false
	default:
		l.ID = cmp.Or(l.ID, e.ID)
		*e = labEntry{Result: Result{Lab: l, FirstReported: e.FirstReported}}
		b.index(e)
	}
	e.revised = l.ReportedAt
	return true
}

func (b *labBook) index(e *labEntry) {
	if e.ID != "" && !slices.Contains(b.byID[e.ID], e) {
		b.byID[e.ID] = append(b.byID[e.ID], e)
	}
	at := e.SampledAt.UnixNano()
	b.byTime[at] = append(b.byTime[at], e)
}

func (b *labBook) results() []Result {
	results := make([]Result, len(b.entries))
	for i, e := range b.entries {
		results[i] = e.Result
	}
	slices.SortStableFunc(results, func(a, b Result) int { return a.SampledAt.Compare(b.SampledAt) })
	return results
}

// Results resolves the target's revisions, given in order of arrival, and returns its results by sample time.
func Results(labs []Lab, target string) []Result {
	var b labBook
	b.add(slices.DeleteFunc(slices.Clone(labs), func(l Lab) bool { return l.Target != target })...)
	return b.results()
}

// Revised returns the results that a revision could be for: those with its ID, if there are any.
func Revised(results []Result, l Lab) (same []Result) {
	for _, r := range results {
		if r.SameSample(l) {
			same = append(same, r)
		}
	}
	if l.ID != "" && slices.ContainsFunc(same, func(r Result) bool { return r.ID != "" }) {
		return slices.DeleteFunc(same, func(r Result) bool { return r.ID == "" })
	}
	return same
}
