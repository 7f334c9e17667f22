package lab

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"softsensor/sensor"
)

// Ledger holds a plant's revisions, and is the one door by which new ones come.
// It is not safe for concurrent use.
type Ledger struct {
	// Tags follows the values that came with only a gateway's timestamp. Their echoes leave no revision, so a daemon stores it.
	Tags Tags

	plant    sensor.Settings
	keys     map[int64]bool
	accounts map[string]*account
}

// account is one target's part of a Ledger.
type account struct {
	Book
	target sensor.Target
	// bare holds the positions of the values that came alone.
	bare []int
}

// NewLedger returns a ledger that holds the stored revisions, given in order of arrival. They must not change from then on.
func NewLedger(plant sensor.Settings, stored ...sensor.Lab) *Ledger {
	g := &Ledger{Tags: Tags{}, plant: plant, accounts: map[string]*account{}}
	for _, t := range plant.Analytes() {
		g.accounts[t.Name] = &account{Book: Book{timed: true}, target: t}
	}
	g.Add(stored...)
	return g
}

// Add takes stored revisions as NewLedger does.
func (g *Ledger) Add(stored ...sensor.Lab) { g.Enter(g.News(stored)) }

// News is the quick half of Add. It returns those that the ledger does not have, which must then be given to Enter.
func (g *Ledger) News(stored []sensor.Lab) []*sensor.Lab {
	if len(g.keys) == 0 {
		g.keys = make(map[int64]bool, len(stored))
	}
	news := make([]*sensor.Lab, 0, len(stored))
	for i := range stored {
		l := &stored[i]
		if l.Key == 0 {
			l = new(*l)
			l.Key = KeyOf(*l)
		}
		if g.accounts[l.Target] != nil && !g.keys[l.Key] {
			news, g.keys[l.Key] = append(news, l), true
		}
	}
	return news
}

// Enter puts what News has returned in the books.
func (g *Ledger) Enter(news []*sensor.Lab) {
	for name, a := range g.accounts {
		if own := of(news, name); len(own) > 0 {
			a.enter(own...)
		}
	}
}

func (a *account) enter(labs ...*sensor.Lab) {
	for i, l := range labs {
		if l.SampledAs == sensor.OnArrival && l.Action == sensor.Report && l.By == sensor.ByMessage {
			a.bare = append(a.bare, len(a.revisions)+i)
		}
	}
	a.put(labs...)
}

// KeyOf returns a revision's key. A new one follows from what it says, so that two processes which take the same one store it once.
func KeyOf(l sensor.Lab) int64 {
	if l.Key != 0 {
		return l.Key
	}
	return digest(fmt.Sprint(l.Target, "/", l.ID, "/", l.SampledFrom.UnixNano(), l.SampledAt.UnixNano(), l.ReportedAt.UnixNano(), l.Value, l.Bound, l.Action, l.Undoes))
}

// digest lies above the keys of format 1, which count from 1, and is exact as a JSON number.
func digest(text string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // a hash never fails
	return int64(h.Sum64()%(1<<52-1<<32) + 1<<32)
}

// keyed gives a new revision a key of its own.
func (g *Ledger) keyed(l sensor.Lab) sensor.Lab {
	l.Key = 0
	for l.Key = KeyOf(l); g.keys[l.Key]; {
		l.Key++
	}
	return l
}

// All returns the revisions, each target's in order of arrival.
func (g *Ledger) All() (all []*sensor.Lab) {
	for _, t := range g.plant.Analytes() {
		all = append(all, g.accounts[t.Name].revisions...)
	}
	return all
}

// Book returns an analyte's book, which is empty for an unknown name. The caller must add nothing to it.
func (g *Ledger) Book(analyte string) *Book {
	if a := g.accounts[analyte]; a != nil {
		return &a.Book
	}
	return &Book{}
}

// Take decides what each offer does, enters the revisions for that, and returns the plan.
// To see a plan without carrying it out, use a ledger that can be thrown away.
// Nobody reads the plan of a message, so it goes without the screening for typos.
func (g *Ledger) Take(offers []Offer, terms Terms) Plan {
	if terms.Door == sensor.ByMessage {
		return g.take(offers, terms)
	}
	before := g.review()
	plan := g.take(offers, terms)
	before.finish(g, &plan)
	plan.Unlike = before.unlike(g.plant, plan.Rows)
	return plan
}

// FromFiles returns the revisions that files would leave in an empty store, or their first fault.
func FromFiles(plant sensor.Settings, offers []Offer) ([]sensor.Lab, error) {
	plan := NewLedger(plant).take(offers, Terms{Door: sensor.ByFile, Replay: true})
	return plan.Revisions, plan.Err()
}

// Undo takes revisions back, as if they had never come. It passes over those that are undone already.
func (g *Ledger) Undo(revisions []sensor.Lab, door sensor.Door) Plan {
	before, plan := g.review(), Plan{zone: g.plant.Location}
	old := map[int64]sensor.Result{}
	for _, t := range g.plant.Analytes() {
		for r := range g.Book(t.Name).All() {
			old[r.Sample] = r
		}
	}
	for _, l := range revisions {
		if a := g.accounts[l.Target]; a != nil && !a.undone[l.Key] {
			l.Action, l.By, l.Undoes = sensor.Undo, door, l.Key
			plan.Revisions = append(plan.Revisions, g.keyed(l))
		}
	}
	g.Add(plan.Revisions...)
	for _, t := range g.plant.Analytes() {
		for _, e := range g.Book(t.Name).ByTime() {
			if was, known := old[e.Sample]; !known {
				plan.Rows = append(plan.Rows, Row{Outcome: New, Offered: *e.Lab, New: new(e.Result())})
			} else if was.Revision != e.Revision {
				plan.Rows = append(plan.Rows, Row{Outcome: Replaced, Offered: *e.Lab, Old: &was, New: new(e.Result())})
			}
			delete(old, e.Sample)
		}
	}
	for _, was := range old {
		plan.Rows = append(plan.Rows, Row{Outcome: Removed, Offered: was.Lab, Old: &was})
	}
	slices.SortFunc(plan.Rows, func(a, b Row) int {
		return cmp.Or(a.Offered.SampledAt.Compare(b.Offered.SampledAt), cmp.Compare(a.Offered.Target, b.Offered.Target), cmp.Compare(a.Offered.ID, b.Offered.ID))
	})
	before.finish(g, &plan)
	return plan
}

// redeliveryWindow is how long after a bare value its redelivery is recognised.
const redeliveryWindow = time.Hour

// repeatsBare reports whether a bare value has come before. A tag that holds the
// last result sends it over and over, each time stamped with its own arrival.
func (a *account) repeatsBare(o Offer) bool {
	for n, i := range slices.Backward(a.bare) {
		known := a.revisions[i]
		if n < len(a.bare)-1 && (!o.Redelivered || o.SampledAt.Sub(known.SampledAt).Abs() >= redeliveryWindow) {
			break
		}
		if sameValue(*known, o.Lab) {
			return true
		}
	}
	return false
}
