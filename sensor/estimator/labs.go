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

// labSet is one target's labs as far as they count by now, joined to their
// frames. A new result is appended; only a change to an earlier one costs a pass over all.
type labSet struct {
	settings sensor.Settings
	history  History

	waiting labQueue
	book    lab.Book
	// revision rises whenever an entry of the book changes.
	revision int
	// others is the other targets' labs.
	others companionView
	joins  map[feature.Window]*score.Join

	collection
	// results and score are made on demand.
	results []sensor.Result
	score   *sensor.Score
}

// collection is what follows from the book's first entries.
type collection struct {
	entries int
	// samples are the labs that teach and have sensor data, as they became known, and
	// teaching their results. counted also has those taken for typos, so that a typo does not shift the refits.
	samples, counted []sample
	teaching         []joinedLab
	// unjoined counts the labs without sensor data.
	unjoined int
	// mistaken lists the times when estimates rested on a result that has since been revised.
	mistaken []feature.Window
}

type joinedLab struct {
	*lab.Entry
	*score.Join
}

// admit lets the labs count that are known at now, and reports whether there were any.
func (ls *labSet) admit(now time.Time, lastFrame int64) (changed bool, err error) {
	if ls.others.refresh(now) {
		ls.collection = collection{}
	}
	// A lab waits until the frame of its sample is history.
	horizon := min(lastFrame, now.Add(-ls.settings.Step).UnixNano())
	if due := ls.waiting.takeDue(ls.settings, now, horizon); len(due) > 0 {
		before := len(ls.book.Entries())
		if before > 0 && ls.book.Entries()[before-1].Status == sensor.LabHeld {
			ls.collection = collection{} // the next result bears on how far a held one is believed
		}
		if ls.score = nil; ls.book.Add(due...) < before {
			ls.collection, ls.results, ls.revision = collection{}, nil, ls.revision+1
		} else if ls.results != nil {
			for _, entry := range ls.book.Entries()[before:] {
				ls.results = insertResult(ls.results, entry.Result)
			}
		}
	}
	if ls.entries == len(ls.book.Entries()) {
		return false, nil
	}
	return true, ls.collect()
}

// insertResult leaves the slice as it was for those who hold it.
func insertResult(results []sensor.Result, r sensor.Result) []sensor.Result {
	at := len(results)
	for at > 0 && results[at-1].SampledAt.After(r.SampledAt) {
		at--
	}
	if at < len(results) {
		results = slices.Clip(results)
	}
	return slices.Insert(results, at, r)
}

// collect takes in the entries that the book has gained.
func (ls *labSet) collect() error {
	type joinedSample struct {
		sample
		lab     joinedLab
		teaches bool
	}
	var fresh []joinedSample
	c, step := ls.collection, ls.settings.Step
	for _, entry := range ls.book.Entries()[c.entries:] {
		if c.entries++; !entry.Revised.IsZero() {
			c.mistaken = append(c.mistaken, feature.Window{From: entry.FirstReported.UnixNano() - 1, To: entry.Revised.Add(2 * step).UnixNano()})
		}
		if entry.Status == sensor.LabVoid {
			continue
		}
		join, err := ls.join(entry.Lab)
		if err != nil {
			return err
		}
		if !join.Trainable {
			c.unjoined++
			continue
		}
		s, teaches := sampleOf(ls.settings, entry), entry.Teaches()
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
		return ls.collect()
	}
	for _, j := range fresh {
		if c.counted = append(c.counted, j.sample); j.teaches {
			c.samples, c.teaching = append(c.samples, j.sample), append(c.teaching, j.lab)
		}
	}
	ls.collection = c
	return nil
}

// join reads what history holds for a lab, once.
func (ls *labSet) join(l sensor.Lab) (*score.Join, error) {
	w := feature.WindowOf(ls.settings, l)
	if join := ls.joins[w]; join != nil {
		return join, nil
	}
	join, err := score.JoinLab(ls.settings, ls.history, l)
	if err == nil {
		ls.joins[w] = join
	}
	return join, err
}

func (ls *labSet) byTime() []sensor.Result {
	if ls.results == nil {
		ls.results = ls.book.Results()
	}
	return ls.results
}

func (ls *labSet) scoreboard() sensor.Score {
	if ls.score == nil {
		board, err := score.Board(ls.byTime(), ls.join)
		if err != nil {
			return board // too few labs, until the history can be read again
		}
		ls.score = &board
	}
	return *ls.score
}

func (ls *labSet) countedBy(t time.Time) int { return knownBy(ls.counted, t.UnixNano()) }

func (ls *labSet) samplesBy(t time.Time) []sample {
	return ls.samples[:knownBy(ls.samples, t.UnixNano())]
}

func (c *collection) wasMistakenAt(t time.Time) bool {
	return slices.ContainsFunc(c.mistaken, func(w feature.Window) bool { return w.From < t.UnixNano() && t.UnixNano() <= w.To })
}

func (ls *labSet) tooFew() sensor.Reason {
	return sensor.Reason{Cause: sensor.NeedsLabs, Count: MinLabs - len(ls.samples), Unused: ls.unjoined}
}
