// Package lab holds every rule about a lab result: which sample it is for, what revises it, and whether it is believed.
package lab

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"softsensor/sensor"
)

// Book resolves one target's revisions into results. Its content depends
// only on the set of revisions, so a restart or a correction leaves no trace.
type Book struct {
	// revisions is in order of arrival, and newest is the one reported last.
	revisions []*sensor.Lab
	newest    sensor.Lab
	// undone holds the keys of the revisions that have been taken back.
	undone map[int64]bool
	// retracted holds those revisions by sample time.
	retracted map[int64][]sensor.Lab

	// entries is in order of first report unless unsorted is set, and the first so many are screened.
	entries  []*Entry
	unsorted bool
	screened int
	order    timeOrder

	bySample map[int64]*Entry
	// These also list an entry under the IDs and times that it once had. Times are listed only once
	// timed is set, which a book whose revisions all name their samples can do without.
	timed         bool
	byID          map[string][]*Entry
	byTime, byDay map[int64][]*Entry
	tags          labTags
}

func byReport(a, b *sensor.Lab) int {
	return cmp.Or(a.ReportedAt.Compare(b.ReportedAt), a.SampledAt.Compare(b.SampledAt))
}

// Add takes revisions in order of arrival. It returns the position of the first entry that is new or has changed.
func (b *Book) Add(labs ...*sensor.Lab) (changed int) {
	b.put(labs...)
	return b.screen()
}

// put is Add without the screening. A revision that names its sample, or is the newest, takes constant time.
func (b *Book) put(labs ...*sensor.Lab) {
	first, afresh := len(b.revisions), b.byID == nil
	b.revisions = append(b.revisions, labs...)
	for _, l := range labs {
		late := byReport(l, &b.newest) < 0
		if afresh = afresh || l.Action == sensor.Undo || l.Sample == 0 && (late || !b.timed); !late {
			b.newest = *l
		}
		b.timed = b.timed || l.Sample == 0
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
func (b *Book) untag(l *sensor.Lab) bool {
	for _, e := range b.byID[l.ID] {
		if e.Lab = b.tags.without(e.Lab); slices.ContainsFunc(e.history, func(i int32) bool { return b.revisions[i].Sample == 0 }) {
			return false
		}
	}
	delete(b.byID, l.ID)
	b.order.results = nil
	return l.Sample != 0
}

func (b *Book) rebuild() {
	*b = Book{
		revisions: b.revisions, newest: b.newest, timed: b.timed, undone: map[int64]bool{}, retracted: map[int64][]sensor.Lab{}, tags: labTags{},
		bySample: make(map[int64]*Entry, len(b.revisions)), byID: map[string][]*Entry{}, byTime: map[int64][]*Entry{}, byDay: map[int64][]*Entry{},
	}
	var order []int32
	for i, l := range slices.Backward(b.revisions) {
		switch {
		case b.undone[l.Key]:
			b.retracted[l.SampledAt.UnixNano()] = append(b.retracted[l.SampledAt.UnixNano()], *l)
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

func (b *Book) find(l *sensor.Lab) *Entry {
	if l.Sample != 0 {
		return b.bySample[l.Sample]
	}
	// A revision of format 1 cannot have meant a sample that was only told apart later.
	format1 := func(i int32) bool { return b.revisions[i].By == sensor.ByUnknown }
	for _, entries := range [...][]*Entry{b.byID[l.ID], b.byTime[l.SampledAt.UnixNano()]} {
		for _, e := range slices.Backward(entries) {
			if e.SameSample(*l) && (l.By != sensor.ByUnknown || e.Sample == l.Key || slices.ContainsFunc(e.history, format1)) {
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
		*e = Entry{Lab: &sensor.Lab{Sample: e.Sample}, history: e.history}
		for _, i := range e.history {
			e.revise(b.tags.without(b.revisions[i]))
		}
		b.screened, b.unsorted = 0, true
	case e.revise(l):
		b.screened, e.told = 0, 0
	default:
		b.order.results = nil // only its Revision has changed
	}
	b.index(e, l)
}

// open begins a sample with its first result.
func (b *Book) open(position int32, l *sensor.Lab) {
	e := &Entry{Lab: l, history: []int32{position}}
	if l.Sample == 0 {
		e.Lab = &sensor.Lab{Sample: l.Key}
	}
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
func (b *Book) index(e *Entry, l *sensor.Lab) {
	if l.Action != sensor.Report {
		return
	}
	fresh := len(e.history) == 1
	if l.ID != "" && (fresh || !slices.Contains(b.byID[l.ID], e)) {
		b.byID[l.ID] = append(b.byID[l.ID], e)
	}
	if at, day := l.SampledAt.UnixNano(), dayOf(l.SampledAt); b.timed && (fresh || !slices.Contains(b.byTime[at], e)) {
		b.byTime[at], b.byDay[day] = append(b.byTime[at], e), append(b.byDay[day], e)
	}
}

// screen brings every status up to date, and returns the position of the first entry that is new or has changed.
func (b *Book) screen() (changed int) {
	if changed = len(b.entries); b.screened == changed {
		return changed
	}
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
		if now := e.standing(); now != e.told {
			e.told, changed = now, min(changed, i)
		} else if i < first && e.informs() {
			judges++
		}
	}
	if changed < len(b.order.entries) {
		b.order = timeOrder{}
	}
	return changed
}

// Entries returns the samples in order of first report. The caller must not change them.
func (b *Book) Entries() []*Entry { return b.entries }

// ByTime returns the samples by sample time. The caller must not change them, nor keep them past the next revision.
func (b *Book) ByTime() []*Entry {
	b.screen()
	return b.order.follow(b.entries)
}

// ResultsAfter returns the results sampled after a time, in order. It returns the same slice for as long as they
// are the same, and never changes one that it has returned.
func (b *Book) ResultsAfter(t time.Time) []sensor.Result {
	b.ByTime()
	return b.order.resultsAfter(t)
}

// All yields the results by sample time.
func (b *Book) All() iter.Seq[sensor.Result] {
	return func(yield func(sensor.Result) bool) {
		for _, e := range b.ByTime() {
			if !yield(e.Result()) {
				return
			}
		}
	}
}

// Results returns a copy of all results, by sample time.
func (b *Book) Results() []sensor.Result { return appendResults(nil, b.ByTime()) }

// Results resolves the target's revisions, given in order of arrival, and returns its results by sample time.
func Results(labs []sensor.Lab, target string) []sensor.Result {
	var b Book
	b.put(of(Shared(labs), target)...)
	return b.Results()
}
