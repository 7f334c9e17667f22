package lab

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
)

// taking is one batch of offers on its way into a Ledger.
type taking struct {
	Terms
	ledger   *Ledger
	matchers map[string]*matcher
	claims   []*claim
	plan     Plan
}

// claim is all that a batch says about one sample. Its rows are weighed
// together, so that a file which holds a result and its correction is a repeat the second time.
type claim struct {
	*matcher
	row    int
	sample int64
	words  []sensor.Lab
	// fresh marks a new sample, whose first word is entered at once.
	fresh bool
}

func (g *Ledger) take(offers []Offer, terms Terms) Plan {
	t := taking{Terms: terms, ledger: g, matchers: map[string]*matcher{}, plan: Plan{Rows: make([]Row, 0, len(offers)), zone: g.plant.Location}}
	t.plan.Revisions = make([]sensor.Lab, 0, len(offers))
	type sampleID struct{ target, id string }
	times := map[sampleID]time.Time{}
	for _, o := range offers {
		a := g.accounts[o.Target]
		if a == nil {
			continue
		}
		if t.matchers[o.Target] == nil {
			t.matchers[o.Target] = &matcher{a, terms, cmp.Or(g.plant.Location, time.UTC), map[int64]*claim{}, map[string]bool{}, map[int64]bool{}}
		}
		t.matchers[o.Target].listed[o.SampledAt.UnixNano()] = true
		if id := (sampleID{o.Target, o.ID}); o.ID != "" && o.Action == sensor.Report {
			if at, known := times[id]; known && !at.Equal(o.SampledAt) {
				t.matchers[o.Target].reused[o.ID] = true
			}
			times[id] = o.SampledAt
		}
	}
	// A date alone goes last, lest it take a sample that another offer names by its time.
	for _, vague := range [...]bool{false, true} {
		for _, o := range offers {
			if vague == (o.SampledAs == sensor.DateOnly) {
				t.place(o)
			}
		}
	}
	for _, c := range t.claims {
		t.decide(c)
	}
	for _, c := range t.claims { // last, since entering a revision may rebuild the entries
		if terms.Door != sensor.ByMessage {
			c.screen()
		}
		if e := c.bySample[c.sample]; e != nil {
			t.plan.Rows[c.row].New = new(e.Result())
		}
	}
	return t.plan
}

// place finds the sample of an offer, and adds the offer to the claim on it.
func (t *taking) place(o Offer) {
	m := t.matchers[o.Target]
	if m == nil {
		t.addRow(o, Refused, NoTarget, nil)
		return
	}
	if why := t.tidy(&o, m.target); why != Plain {
		t.addRow(o, Refused, why, nil)
		return
	}
	if o.Bare && m.repeatsBare(o) || o.Stamped && t.ledger.Tags.Of(o.Target).echoes(o.Lab, stampGap) {
		t.addRow(o, Unchanged, Plain, nil)
		return
	}
	if !o.SampledAt.IsZero() {
		o.Lab = m.target.Complete(o.Lab)
	}
	found := m.match(o)
	e := found.entry
	if found.blocked {
		outcome := Overruled
		if t.Door.Typed() {
			outcome = Refused
		} else if found.why == NoSuchSample {
			outcome = Unchanged
		}
		t.addRow(o, outcome, found.why, e)
		return
	}
	if e != nil {
		inherit(&o, found)
	}
	if why := t.date(&o.Lab, m.target); why != Plain {
		t.addRow(o, Refused, why, e)
		return
	}
	if e == nil && len(m.byTime[o.SampledAt.UnixNano()]) >= mostAtOnce {
		t.addRow(o, Refused, Crowded, nil)
		return
	}
	if e == nil && m.said(nil, o.Lab) {
		t.addRow(o, Overruled, Undone, nil)
		return
	}
	var c *claim
	if e != nil {
		c = m.claims[e.Sample]
	}
	if c == nil {
		c = t.claim(m, o, found)
	}
	// Left to its ID, a second move with a new value shows the ID to be a tag, and then each result counts.
	if !found.moves || sameValue(*e.Lab, o.Lab) || t.Door.Typed() || m.find(&o.Lab) != e || byReport(&o.Lab, &m.newest) < 0 {
		o.Sample = c.sample
	}
	if c.words = append(c.words, o.Lab); e == nil {
		t.enter(o.Lab)
	}
	t.plan.Rows[c.row].Offered, t.plan.Rows[c.row].Place = o.Lab, o.Place
	if o.Then != sensor.Report {
		o.Action, o.Value, o.Bound, o.Sample = o.Then, 0, sensor.Exact, c.sample
		c.words = append(c.words, o.Lab)
	}
}

// inherit fills in what an offer does not mention from the result that it revises.
func inherit(o *Offer, found match) {
	e, edited := found.entry, !o.Revises.IsZero() && o.Action == sensor.Report
	if !edited || o.Seen == 0 {
		o.ID = cmp.Or(o.ID, e.ID)
	}
	unstated := o.SampledFrom.IsZero() || o.FromAs == sensor.Assumed
	if o.SampledAt.IsZero() || o.Action != sensor.Report || found.sameDay || o.SampledAt.Equal(e.SampledAt) && !o.Bare && e.SampledAs != sensor.OnArrival {
		o.SampledAt, o.SampledAs = e.SampledAt, e.SampledAs
	}
	if !edited && unstated && !e.SampledFrom.IsZero() {
		o.SampledFrom, o.FromAs = e.SampledFrom.Add(o.SampledAt.Sub(e.SampledAt)), e.FromAs
	}
}

func (t *taking) addRow(o Offer, outcome Outcome, why Why, e *Entry) {
	row := Row{Outcome: outcome, Why: why, Offered: o.Lab, Unit: o.Unit, Place: o.Place}
	if e != nil {
		row.Old = new(e.Result())
		row.New = row.Old
	}
	t.plan.Rows = append(t.plan.Rows, row)
}

func (t *taking) claim(m *matcher, o Offer, found match) *claim {
	c := &claim{matcher: m, row: len(t.plan.Rows), fresh: found.entry == nil}
	if c.fresh {
		// Two processes that take the same sample at once give it the same name.
		for c.sample = digest(fmt.Sprint(o.Target, "/", o.ID, "/", o.SampledAt.UnixNano(), o.IsComposite())); m.bySample[c.sample] != nil; {
			c.sample++
		}
	} else {
		c.sample = found.entry.Sample
	}
	t.addRow(o, New, found.why, found.entry)
	m.claims[c.sample], t.claims = c, append(t.claims, c)
	return c
}

func (t *taking) enter(l sensor.Lab) sensor.Lab {
	l = t.ledger.keyed(l)
	t.plan.Revisions = append(t.plan.Revisions, l)
	t.ledger.keys[l.Key] = true
	t.ledger.accounts[l.Target].enter(&l)
	return l
}

// decide enters what a claim says, unless it is a repeat, and settles its row.
func (t *taking) decide(c *claim) {
	row, e := &t.plan.Rows[c.row], c.bySample[c.sample]
	for i := 1; i < len(c.words); i++ {
		if w := &c.words[i]; w.ReportedAs != sensor.Stated {
			w.ReportedAt = sensor.Later(w.ReportedAt, c.words[i-1].ReportedAt)
		}
	}
	if c.fresh || e == nil {
		for i, w := range c.words[1:] {
			if !sameWord(w, c.words[i]) || !w.ReportedAt.Equal(c.words[i].ReportedAt) {
				t.enter(w)
			}
		}
		return
	}
	slices.SortStableFunc(c.words, func(a, b sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
	wanted := *e
	for _, w := range c.words {
		wanted.revise(&w)
	}
	stands := func(e *Entry) bool {
		return sameWord(*e.Lab, *wanted.Lab) && e.voided == wanted.voided && (e.accepted || e.voided || !wanted.accepted) && (e.ID == wanted.ID || !t.Door.Typed())
	}
	if row.Outcome = Unchanged; stands(e) {
		return
	}
	last, byFile := c.revisions[e.history[len(e.history)-1]].ReportedAt, t.Door == sensor.ByFile && e.decided == sensor.ByFile
	news, forced := c.words, byFile && t.Replace
	if !t.Door.Typed() && !forced {
		news = c.news(e, last)
	}
	for _, w := range news {
		if w.ReportedAt.Before(last) && (forced || w.ReportedAs == sensor.Assumed || w.ReportedAs == sensor.OnArrival) {
			w.ReportedAt, w.ReportedAs = last, sensor.Assumed // so that it counts
		}
		if w.Action != sensor.Report && w.ReportedAt.Before(c.bySample[c.sample].FirstReported()) {
			continue // there was nothing yet to void or accept
		}
		if w = t.enter(w); c.bySample[w.Key] != nil { // its ID has turned out to be a tag
			c.sample, row.Outcome, row.Old = w.Key, New, nil
			return
		}
	}
	switch {
	case stands(c.bySample[c.sample]):
		row.Outcome = Replaced
	case byFile:
		row.Outcome, row.Why = Overruled, Superseded
	case len(news) > 0:
		row.Outcome, row.Why = Overruled, Outdated
	default:
		row.Outcome, row.Why = Overruled, Decided
	}
}

// news leaves out the words that the sample has had before, since a repeat must never undo a later
// decision. To go back to an earlier value, a laboratory states a new report time; a person's decision outlasts even that.
func (c *claim) news(e *Entry, last time.Time) []sensor.Lab {
	fresh := func(w sensor.Lab) bool {
		return !c.said(e, w) || w.ReportedAs == sensor.Stated && w.ReportedAt.After(last) && (e.decided == sensor.ByMessage || e.decided == sensor.ByFile)
	}
	final := 0
	for i, w := range c.words {
		if w.Action == sensor.Report {
			final = i
		}
	}
	if !slices.ContainsFunc(c.words[final:], fresh) {
		return nil
	}
	return c.words[slices.IndexFunc(c.words, fresh):]
}
