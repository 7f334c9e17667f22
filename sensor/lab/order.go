package lab

import (
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
)

// timeOrder keeps a Book's first so many entries by sample time.
type timeOrder struct {
	entries []*Entry
	// results copies those sampled after a time, or the first of them.
	results []sensor.Result
	after   time.Time
}

func bySampleTime(a, b *Entry) int { return a.SampledAt.Compare(b.SampledAt) }

// follow takes in the entries that the book has gained.
func (o *timeOrder) follow(entries []*Entry) []*Entry {
	known := len(o.entries)
	o.entries = append(o.entries, entries[known:]...)
	if !slices.IsSortedFunc(o.entries[max(known-1, 0):], bySampleTime) {
		// Only those from the earliest new sample on are out of order.
		from, _ := slices.BinarySearchFunc(o.entries[:known], slices.MinFunc(o.entries[known:], bySampleTime), bySampleTime)
		slices.SortStableFunc(o.entries[from:], bySampleTime)
		o.results = nil
	}
	return o.entries
}

func (o *timeOrder) resultsAfter(t time.Time) []sensor.Result {
	if !t.Equal(o.after) {
		o.results, o.after = nil, t
	}
	first := sort.Search(len(o.entries), func(i int) bool { return o.entries[i].SampledAt.After(t) })
	o.results = appendResults(o.results, o.entries[first+len(o.results):])
	return slices.Clip(o.results)
}

func appendResults(results []sensor.Result, entries []*Entry) []sensor.Result {
	results = slices.Grow(results, len(entries))
	for _, e := range entries {
		results = append(results, e.Result())
	}
	return results
}
