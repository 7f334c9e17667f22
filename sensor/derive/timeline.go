package derive

import (
	"math"
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// A result stands for three of the usual gaps between reports, and over a long weekend at least.
const (
	usualGaps, gapsSeen = 3, 8
	leastStanding       = 4 * 24 * time.Hour
	// firstStanding holds until there are gaps to go by.
	firstStanding = 14 * 24 * time.Hour
)

// timeline is what was known of one lab-measured input at each moment.
type timeline struct {
	position int
	input    sensor.Input
	step     time.Duration

	// revisions is in order of report unless unsorted is set, and known has an entry for each of them that is in the book.
	revisions []*sensor.Lab
	unsorted  bool
	book      lab.Book
	known     []knowledge
}

// knowledge is the newest sample's result, once a revision had been reported.
type knowledge struct {
	from, until time.Time
	value       float64
	state       sensor.InputState
}

func (t *timeline) add(l *sensor.Lab) {
	n := len(t.revisions)
	t.unsorted = t.unsorted || n > 0 && t.revisions[n-1].ReportedAt.After(l.ReportedAt)
	t.revisions = append(t.revisions, l)
}

// at returns the input's value and state in the frame that ends then.
func (t *timeline) at(end time.Time) (float64, sensor.InputState) {
	if t.unsorted {
		slices.SortStableFunc(t.revisions, func(a, b *sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		t.unsorted, t.book, t.known = false, lab.Book{}, nil
	}
	for _, l := range t.revisions[len(t.known):] {
		t.book.Add(l)
		t.known = append(t.known, t.newest(l.ReportedAt))
	}
	n := sort.Search(len(t.known), func(i int) bool { return t.known[i].from.After(end) })
	if n == 0 || end.After(t.known[n-1].until) {
		return math.NaN(), sensor.Missing
	}
	k := t.known[n-1]
	if k.state == sensor.Carried && end.Sub(k.from) < t.step {
		k.state = sensor.Fresh
	}
	return k.value, k.state
}

func (t *timeline) newest(now time.Time) knowledge {
	var newest *lab.Entry
	entries := t.book.Entries()
	for _, e := range slices.Backward(entries) {
		if newest != nil && e.FirstReported().Before(newest.SampledAt) {
			break
		}
		if e.Status != sensor.LabVoid && (newest == nil || e.SampledAt.After(newest.SampledAt)) {
			newest = e
		}
	}
	if newest == nil {
		return knowledge{from: now}
	}
	k := knowledge{from: now, until: newest.FirstReported().Add(t.standing(entries)), value: math.NaN()}
	switch {
	case !t.input.Allows(newest.Working()):
		k.state = sensor.OutOfRange
	case newest.Status == sensor.LabHeld && !t.input.KeepSpikes:
		k.state = sensor.Spike
	default:
		k.value, k.state = newest.Working(), sensor.Carried
	}
	return k
}

func (t *timeline) standing(entries []*lab.Entry) time.Duration {
	if t.input.StaleAfter > 0 {
		return t.input.StaleAfter
	}
	var samples []time.Time
	for _, e := range entries[max(len(entries)-gapsSeen-1, 0):] {
		samples = append(samples, e.SampledAt)
	}
	slices.SortFunc(samples, time.Time.Compare)
	var gaps []time.Duration
	for i := 1; i < len(samples); i++ {
		gaps = append(gaps, samples[i].Sub(samples[i-1]))
	}
	if len(gaps) < 2 {
		return max(firstStanding, usualGaps*t.step)
	}
	slices.Sort(gaps)
	return max(usualGaps*gaps[len(gaps)-2], leastStanding, usualGaps*t.step) // the second longest passes over one holiday
}
