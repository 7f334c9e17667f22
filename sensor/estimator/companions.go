package estimator

import (
	"slices"
	"sort"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
)

// Companions keeps every target's labs for the others to learn from. It is safe
// for concurrent use, by estimators that have not all got to the same frame.
type Companions struct {
	settings sensor.Settings
	mutex    sync.Mutex
	targets  []companion
	// asked is the time that each target's estimator has got to, and reached the latest of those.
	asked   []int64
	reached int64
	// editions is in time order. A new one starts whenever more than an append has happened.
	editions []*edition
}

type companion struct {
	waiting lab.Queue
	book    lab.Book
}

// edition is every target's series as it stood from some time on.
type edition struct {
	from   int64
	series []series
}

// series is one target's labs in order of both sampling and report. Those that came out of order are left out.
type series struct {
	samples []sample
	// surprises holds the last frames of the samples that are held as too high.
	surprises []int64
	mistaken  []feature.Window
}

// NewCompanions returns nil, which is valid, for a plant of one target.
func NewCompanions(s sensor.Settings) *Companions {
	if len(s.Targets) < 2 {
		return nil
	}
	c := &Companions{settings: s, asked: make([]int64, len(s.Targets))}
	c.Restore(nil)
	return c
}

// Restore replaces the labs by these revisions, in order of arrival.
func (c *Companions) Restore(labs []*sensor.Lab) {
	if c == nil {
		return
	}
	n := len(c.settings.Targets)
	c.targets, c.reached, c.editions = make([]companion, n), 0, []*edition{{series: make([]series, n)}}
	for i, t := range c.settings.Targets {
		c.targets[i].waiting = lab.QueueOf(labs, t.Name)
	}
}

// AddLab takes a revision, which counts from its ReportedAt.
func (c *Companions) AddLab(l *sensor.Lab) {
	if c == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i := c.settings.TargetIndex(l.Target); i >= 0 {
		c.targets[i].waiting.Add(l)
	}
}

// advance lets the revisions count that are reported by now.
func (c *Companions) advance(now time.Time) {
	for i := range c.targets {
		t := &c.targets[i]
		due := t.waiting.TakeDue(now, nil)
		if len(due) == 0 {
			continue
		}
		current, from := c.editions[len(c.editions)-1], len(t.book.Entries())
		changed := t.book.Add(due...)
		entries := t.book.Entries()
		// A held result bears on its neighbours in every series, and a backdated one on what has been learnt since.
		if from > 0 && changed < from || c.reached > 0 && due[0].ReportedAt.UnixNano() <= c.reached ||
			slices.ContainsFunc(entries[max(min(from, changed)-1, 0):], func(e *lab.Entry) bool { return e.Status == sensor.LabHeld }) {
			current, from = &edition{max(now.UnixNano(), current.from), slices.Clone(current.series)}, 0
			if current.series[i] = (series{}); c.reached == 0 {
				current.from = 0 // nobody has seen an earlier one
			}
			c.editions = append(c.editions, current)
		}
		for j := from; j < len(entries); j++ {
			current.series[i].add(c.settings, entries, j)
		}
	}
	c.reached = max(c.reached, now.UnixNano())
}

func (s *series) add(settings sensor.Settings, entries []*lab.Entry, i int) {
	if s.mistaken = appendMistake(s.mistaken, entries[i], settings.Step); entries[i].Thinned {
		return
	}
	next, teaches, n := sampleOf(settings, entries[i]), entries[i].Teaches(), len(s.samples)
	if entries[i].Status == sensor.LabHeld {
		if n > 0 && next.y > s.samples[n-1].y {
			s.surprises = append(s.surprises, next.To)
		}
		next.y, teaches = lab.Believe(entries, i, lab.Support{})
	}
	if teaches && (n == 0 || next.To >= s.samples[n-1].To && next.known >= s.samples[n-1].known) {
		s.samples = append(s.samples, next)
	}
}

// at returns the newest of the first known samples that was taken by t, and false if there is none.
func (s series) at(t int64, known int) (float64, bool) {
	if n := sort.Search(known, func(i int) bool { return s.samples[i].To > t }); n > 0 {
		return s.samples[n-1].y, true
	}
	return 0, false
}

// companionView is the other targets' labs as one estimator sees them.
type companionView struct {
	shared  *Companions
	own     int
	edition *edition
	series  []series
}

// refresh moves on to now, and reports whether labs that were in view have changed.
func (v *companionView) refresh(now time.Time) (revised bool) {
	c := v.shared
	if c == nil {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.advance(now)
	c.asked[v.own] = max(c.asked[v.own], now.UnixNano())
	for len(c.editions) > 1 && c.editions[1].from <= slices.Min(c.asked) {
		c.editions = c.editions[1:]
	}
	was := v.edition
	for i, e := range c.editions {
		if i == 0 || e.from <= c.asked[v.own] {
			v.edition = e
		}
	}
	v.series = append(append(v.series[:0], v.edition.series[:v.own]...), v.edition.series[v.own+1:]...)
	return v.edition != was
}

func (v *companionView) surprisedAt(t int64) bool {
	return slices.ContainsFunc(v.series, func(s series) bool { return slices.Contains(s.surprises, t) })
}
