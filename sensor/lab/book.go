// Package lab holds every rule about a lab result: which sample it is for, what revises it, and whether it is believed.
package lab

import (
	"cmp"
	"slices"

	"softsensor/sensor"
)

// Book resolves one target's revisions into results. Its content depends
// only on the set of revisions, so a restart or a correction leaves no trace.
type Book struct {
	// revisions is in order of arrival, and newest is the one reported last.
	revisions []sensor.Lab
	newest    sensor.Lab
	// undone holds the keys of the revisions that have been taken back.
	undone map[int64]bool
	// retracted holds those revisions by sample time.
	retracted map[int64][]sensor.Lab

	// entries is in order of first report unless unsorted is set, and the first so many are screened.
	entries  []*Entry
	unsorted bool
	screened int
	// results is by sample time, and reflects the first so many entries.
	results []sensor.Result

	bySample map[int64]*Entry
	// These also list an entry under the IDs and times that it once had.
	byID          map[string][]*Entry
	byTime, byDay map[int64][]*Entry
	tags          labTags
}

func byReport(a, b sensor.Lab) int {
	return cmp.Or(a.ReportedAt.Compare(b.ReportedAt), a.SampledAt.Compare(b.SampledAt))
}

// Add takes revisions in order of arrival. It returns the position of the first entry that is new or has changed.
func (b *Book) Add(labs ...sensor.Lab) (changed int) {
	b.put(labs...)
	return b.screen()
}

// put is Add without the screening. A revision that names its sample, or is the newest, takes constant time.
func (b *Book) put(labs ...sensor.Lab) {
	first, afresh := len(b.revisions), b.byID == nil
	b.revisions = append(b.revisions, labs...)
	for _, l := range labs {
		late := byReport(l, b.newest) < 0
		if afresh = afresh || l.Action == sensor.Undo || late && l.Sample == 0; !late {
			b.newest = l
		}
	}
	for i := first; i < len(b.revisions) && !afresh; i++ {
		if l := b.revisions[i]; b.tags.note(l) && !b.untag(l) {
			afresh = true
		} else {
			b.apply(int32(i))
		}
	}
	if afresh {
		b.rebuild()
	}
}

// untag drops an ID that a revision has shown to be a tag. It reports false if any revision has found its sample by that ID.
func (b *Book) untag(l sensor.Lab) bool {
	for _, e := range b.byID[l.ID] {
		if e.ID = b.tags.plain(e.ID); slices.ContainsFunc(e.history, func(i int32) bool { return b.revisions[i].Sample == 0 }) {
			return false
		}
	}
	delete(b.byID, l.ID)
	return l.Sample != 0
}

func (b *Book) rebuild() {
	*b = Book{
		revisions: b.revisions, newest: b.newest, undone: map[int64]bool{}, retracted: map[int64][]sensor.Lab{}, tags: labTags{},
		bySample: map[int64]*Entry{}, byID: map[string][]*Entry{}, byTime: map[int64][]*Entry{}, byDay: map[int64][]*Entry{},
	}
	var order []int32
	for i, l := range slices.Backward(b.revisions) {
		switch {
		case b.undone[l.Key]:
			b.retracted[l.SampledAt.UnixNano()] = append(b.retracted[l.SampledAt.UnixNano()], l)
		case l.Action == sensor.Undo:
			b.undone[l.Undoes] = true
		default:
			order = append(order, int32(i))
		}
	}
	slices.Reverse(order)
	inOrder := func(i, j int32) int { return byReport(b.revisions[i], b.revisions[j]) }
	// Tags are found in order of arrival, as the plans found them. Format 1, whose revisions come first, went by report.
	format1 := slices.IndexFunc(order, func(i int32) bool { return b.revisions[i].By != sensor.ByUnknown })
	if format1 < 0 {
		format1 = len(order)
	}
	slices.SortStableFunc(order[:format1], inOrder)
	for _, i := range order {
		b.tags.note(b.revisions[i])
	}
	slices.SortStableFunc(order, inOrder)
	for _, i := range order {
		b.apply(i)
	}
}

func (b *Book) find(l sensor.Lab) *Entry {
	if l.Sample != 0 {
		return b.bySample[l.Sample]
	}
	// A revision of format 1 cannot have meant a sample that was only told apart later.
	format1 := func(i int32) bool { return b.revisions[i].By == sensor.ByUnknown }
	for _, entries := range [...][]*Entry{b.byID[l.ID], b.byTime[l.SampledAt.UnixNano()]} {
		for _, e := range slices.Backward(entries) {
			if e.SameSample(l) && (l.By != sensor.ByUnknown || e.Sample == l.Key || slices.ContainsFunc(e.history, format1)) {
				return e
			}
		}
	}
	return nil
}

func (b *Book) apply(position int32) {
	l := b.tags.strip(b.revisions[position])
	e := b.find(l)
	if e == nil {
		if l.Action == sensor.Report {
			b.open(position, l)
		}
		return
	}
	at, _ := slices.BinarySearchFunc(e.history, position, func(i, j int32) int {
		return cmp.Or(b.revisions[i].ReportedAt.Compare(b.revisions[j].ReportedAt), cmp.Compare(i, j))
	})
	e.history = slices.Insert(e.history, at, position)
	switch {
	case at < len(e.history)-1:
		*e = Entry{Result: sensor.Result{Lab: sensor.Lab{Sample: e.Sample}}, history: e.history}
		for _, i := range e.history {
			earlier := b.revisions[i]
			earlier.ID = b.tags.plain(earlier.ID)
			e.revise(earlier)
		}
		b.screened, b.unsorted = 0, true
	case e.revise(l):
		b.screened, e.told = 0, standing{}
	default:
		b.results = nil // only its Revision has changed
	}
	b.index(e, l)
}

// open begins a sample with its first result.
func (b *Book) open(position int32, l sensor.Lab) {
	e := &Entry{history: []int32{position}}
	e.Sample = cmp.Or(l.Sample, l.Key)
	e.revise(l)
	if n := len(b.entries); n > 0 && b.byFirstReport(b.entries[n-1], e) > 0 {
		b.screened, b.unsorted = 0, true
	}
	b.entries, b.bySample[e.Sample] = append(b.entries, e), e
	b.index(e, l)
}

func (b *Book) byFirstReport(x, y *Entry) int {
	i, j := x.history[0], y.history[0]
	return cmp.Or(byReport(b.revisions[i], b.revisions[j]), cmp.Compare(i, j))
}

// index lists an entry under what one of its revisions says, whether or not that is the one which counts.
func (b *Book) index(e *Entry, l sensor.Lab) {
	if l.Action != sensor.Report {
		return
	}
	fresh := len(e.history) == 1
	if l.ID != "" && (fresh || !slices.Contains(b.byID[l.ID], e)) {
		b.byID[l.ID] = append(b.byID[l.ID], e)
	}
	if at, day := l.SampledAt.UnixNano(), dayOf(l.SampledAt); fresh || !slices.Contains(b.byTime[at], e) {
		b.byTime[at], b.byDay[day] = append(b.byTime[at], e), append(b.byDay[day], e)
	}
}

// screen brings every status up to date, and returns the position of the first entry that is new or has changed.
func (b *Book) screen() (changed int) {
	changed = len(b.entries)
	if b.unsorted {
		slices.SortFunc(b.entries, b.byFirstReport)
		b.unsorted, changed = false, 0
	}
	first := b.screened
	for ; b.screened < len(b.entries); b.screened++ {
		screenLab(b.entries[:b.screened+1])
	}
	// Screening one result reaches back over those that it is judged by.
	for i, judges := len(b.entries)-1, 0; i >= 0 && judges <= 2*typoWindow; i-- {
		e := b.entries[i]
		if now := (standing{e.Status, e.vague, e.Thinned}); now != e.told {
			e.told, changed = now, min(changed, i)
		} else if i < first && e.informs() {
			judges++
		}
	}
	if changed < len(b.results) {
		b.results = nil
	}
	return changed
}

// Entries returns the samples in order of first report. The caller must not change them.
func (b *Book) Entries() []*Entry { return b.entries }

// Results returns the results by sample time. The caller must not change them, and the Book never does.
func (b *Book) Results() []sensor.Result {
	b.screen()
	bySample := func(x, y sensor.Result) int { return x.SampledAt.Compare(y.SampledAt) }
	known := len(b.results)
	b.results = slices.Grow(b.results, len(b.entries)-known)
	for _, e := range b.entries[known:] {
		b.results = append(b.results, e.Result)
	}
	if !slices.IsSortedFunc(b.results[max(known-1, 0):], bySample) {
		if known > 0 {
			b.results = slices.Clone(b.results)
		}
		// Only the results from the earliest new sample on are out of order.
		first := slices.MinFunc(b.results[known:], bySample)
		from, _ := slices.BinarySearchFunc(b.results[:known], first, bySample)
		slices.SortStableFunc(b.results[from:], bySample)
	}
	return slices.Clip(b.results)
}

// Results resolves the target's revisions, given in order of arrival, and returns its results by sample time.
func Results(labs []sensor.Lab, target string) []sensor.Result {
	var b Book
	b.put(Of(labs, target)...)
	return b.Results()
}

// Of returns a copy of one target's revisions, with no room to spare.
func Of(labs []sensor.Lab, target string) []sensor.Lab {
	n := 0
	for i := range labs {
		if labs[i].Target == target {
			n++
		}
	}
	own := make([]sensor.Lab, 0, n)
	for i := range labs {
		if labs[i].Target == target {
			own = append(own, labs[i])
		}
	}
	return own
}
