package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
)

const (
	// listedRows bounds a plan's table, in which the rows that most need a look come first.
	listedRows = 200
	// namedResults bounds those that one sentence names.
	namedResults = 3
)

// receipt tells a person what their change did.
type receipt struct {
	Message string `json:"message"`
	// Warning marks an outcome that they may not expect.
	Warning bool `json:"warning,omitempty"`
	// Change is the number by which it can be undone; zero if nothing was stored.
	Change int64 `json:"change,omitempty"`
}

func receiptOf(lead string, done admin.Outcome, zone *time.Location) receipt {
	plan := done.Labs
	text := counts(plan)
	if len(plan.Rows) == 1 {
		text = tell(plan.Rows[0], zone)
	}
	r := receipt{Change: done.Change, Warning: plan.Count(lab.Held)+plan.Count(lab.Overruled)+len(plan.Released)+len(plan.Detained) > 0}
	if r.Message = lead + text + "."; lead == "" {
		r.Message = strings.ToUpper(text[:1]) + text[1:] + "."
	}
	for _, others := range []struct {
		lead    string
		results []sensor.Result
	}{{"This also released from review, so that the model now learns from it: ", plan.Released}, {"This also put in review: ", plan.Detained}} {
		var names []string
		for _, result := range others.results[:min(len(others.results), namedResults)] {
			names = append(names, lab.Describe(result, zone))
		}
		if more := len(others.results) - len(names); more > 0 {
			names = append(names, fmt.Sprint("and ", more, " more"))
		}
		if names != nil {
			r.Message += " " + others.lead + strings.Join(names, "; ") + "."
		}
	}
	return r
}

func tell(row lab.Row, zone *time.Location) string {
	text := "nothing was changed"
	switch {
	case row.Changes() && row.Old == nil && row.New != nil:
		text = "saved " + lab.Describe(*row.New, zone)
	case row.Changes():
		text = row.Tell(zone)
	case row.Old != nil:
		text += ", and " + lab.Describe(*row.Old, zone) + " stays"
	}
	if row.Outcome == lab.Held {
		text += ", but held for review"
	}
	if why := row.Explain(zone); why != "" {
		text += ": " + why
	}
	return text
}

// counts reads "2 replaced, 28 new".
func counts(plan lab.Plan) string {
	var parts []string
	for _, outcome := range lab.Outcomes {
		if n := plan.Count(outcome); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", outcome))
		}
	}
	if parts == nil {
		return "no results"
	}
	return strings.Join(parts, ", ")
}

// planView is a lab.Plan as the page shows it.
type planView struct {
	Rows  []planRow `json:"rows"`
	Total int       `json:"total"`
	// Changes counts the results that it would store; it is zero while any row is refused.
	Changes      int      `json:"changes"`
	NeedsReplace bool     `json:"needs_replace"`
	Doubts       []string `json:"doubts,omitempty"`
	// Stake is sent back with the file, so that only what was shown is replaced.
	Stake int64 `json:"stake"`
}

// planRow has what is stored as Old, and what is offered as New.
type planRow struct {
	status.LabChange
	Outcome lab.Outcome `json:"outcome"`
	Why     string      `json:"why,omitempty"`
}

func viewPlan(plan lab.Plan, zone *time.Location) *planView {
	view := &planView{Rows: []planRow{}, Total: len(plan.Rows), NeedsReplace: plan.NeedsReplace(), Stake: plan.Stake()}
	for _, outcome := range lab.Outcomes {
		for i := range plan.Rows {
			row := &plan.Rows[i]
			if row.Outcome != outcome {
				continue
			}
			if row.Changes() {
				view.Changes++
			}
			if len(view.Rows) < listedRows {
				view.Rows = append(view.Rows, viewRow(row, zone))
			}
		}
	}
	if plan.Err() != nil {
		view.Changes = 0
	}
	if n := plan.Replacing(); n > lab.Few {
		view.Doubts = append(view.Doubts, fmt.Sprintf("It would replace %d stored results.", n))
	}
	for _, u := range plan.Unlike {
		view.Doubts = append(view.Doubts, fmt.Sprintf("Its %s values (%.4g to %.4g) are unlike the history (%.4g to %.4g). Are they from another place, or in another unit?",
			u.Name, u.Low, u.High, u.UsualLow, u.UsualHigh))
	}
	if i := slices.IndexFunc(plan.Rows, func(r lab.Row) bool { return r.Why == lab.BorneOut }); i >= 0 && len(plan.Unlike) == 0 {
		view.Doubts = append(view.Doubts, "Check "+lab.Describe(*plan.Rows[i].New, zone)+": "+plan.Rows[i].Explain(zone)+".")
	}
	if n := len(plan.Released); n > 0 {
		view.Doubts = append(view.Doubts, fmt.Sprintf("It would also release %d of the stored results from review.", n))
	}
	return view
}

func viewRow(row *lab.Row, zone *time.Location) planRow {
	offered := row.New
	if !row.Changes() {
		offered = &sensor.Result{Lab: row.Offered}
		if status.Number(offered.Value) == nil {
			offered.Value = 0 // its refusal tells what it was
		}
	}
	why := row.Explain(zone)
	if row.Outcome == lab.Refused && row.Place != "" {
		why = row.Place + ": " + why
	}
	return planRow{status.LabChangeOf(row.Old, offered), row.Outcome, why}
}
