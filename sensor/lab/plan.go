package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

// Outcome is what becomes of an offer.
type Outcome string

// The outcomes.
const (
	New       Outcome = "new"
	Unchanged Outcome = "unchanged"
	Replaced  Outcome = "replaced"  // corrected, voided or accepted
	Overruled Outcome = "overruled" // what is stored stays, although the offer differs
	Held      Outcome = "held"      // new or replaced, and a likely typo
	Refused   Outcome = "refused"
	Removed   Outcome = "removed" // by an undo
)

// Outcomes lists them all, those that most need a look first.
var Outcomes = []Outcome{Refused, Replaced, Removed, Held, Overruled, New, Unchanged}

// Row is what becomes of one sample.
type Row struct {
	Outcome Outcome
	Why     Why
	// Offered is the last word on the sample. Unit and Place are its Offer's.
	Offered     sensor.Lab
	Unit, Place string
	// Old is the result before, and New the result after. Either is nil if there is none.
	Old, New *sensor.Result
}

// Changes reports whether the row alters a result.
func (r Row) Changes() bool {
	return r.Outcome != Unchanged && r.Outcome != Overruled && r.Outcome != Refused
}

// Plan is what some offers do to the results. It holds until its Ledger next changes.
type Plan struct {
	// Rows is in the order of the offers, but those with only a date come last.
	Rows []Row
	// Revisions is what must be stored to carry the plan out.
	Revisions []sensor.Lab
	// Released and Detained are other results, which it takes out of review or puts there.
	Released, Detained []sensor.Result
	// Unlike lists the targets whose new values, as a batch, are unlike their history.
	Unlike []Unlike

	zone *time.Location
}

// Count returns the number of rows with an outcome.
func (p Plan) Count(outcome Outcome) (n int) {
	for i := range p.Rows {
		if p.Rows[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// Few is how many stored labs or frames an import may replace without being told to.
const Few = 5

// Replacing counts the stored results that the plan replaces, or would if it were told to.
func (p Plan) Replacing() (n int) {
	for i := range p.Rows {
		if r := &p.Rows[i]; r.Old != nil && r.Changes() || r.Why == Superseded {
			n++
		}
	}
	return n
}

// Stake stands for the stored results that the plan replaces, as they are. It changes when somebody else revises one.
func (p Plan) Stake() int64 {
	var revisions []int64
	for i := range p.Rows {
		if r := &p.Rows[i]; r.Old != nil && r.Changes() {
			revisions = append(revisions, r.Old.Revision)
		}
	}
	return digest(fmt.Sprint(revisions))
}

// NeedsReplace reports whether the plan looks like a slip, which a person must first confirm.
func (p Plan) NeedsReplace() bool { return p.Replacing() > Few || len(p.Unlike) > 0 }

// Refusals returns a *RefusedError for each refused offer.
func (p Plan) Refusals() (refusals []error) {
	for i := range p.Rows {
		if p.Rows[i].Outcome == Refused {
			refusals = append(refusals, &RefusedError{p.Rows[i], p.zone})
		}
	}
	return refusals
}

// Err returns the first refusal, or nil.
func (p Plan) Err() error {
	if i := slices.IndexFunc(p.Rows, func(r Row) bool { return r.Outcome == Refused }); i >= 0 {
		return &RefusedError{p.Rows[i], p.zone}
	}
	return nil
}

// String sums up what the plan changes, in a sentence for the audit trail.
func (p Plan) String() string {
	var changed []*Row
	for i := range p.Rows {
		if p.Rows[i].Changes() {
			changed = append(changed, &p.Rows[i])
		}
	}
	if len(changed) == 1 {
		return changed[0].Tell(p.zone)
	}
	var counts []string
	for _, outcome := range Outcomes {
		if n := p.Count(outcome); n > 0 && outcome != Unchanged {
			counts = append(counts, fmt.Sprint(n, " ", outcome))
		}
	}
	return "labs: " + cmp.Or(strings.Join(counts, ", "), "none changed")
}
