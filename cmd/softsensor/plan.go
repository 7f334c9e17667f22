package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
)

// shownRows is how many results of each outcome are listed, outside a dry run.
const shownRows = 10

// planPrinter shows what an edit does, in the plant's time, as the files have it.
type planPrinter struct {
	io.Writer
	plant  sensor.Settings
	dryRun bool
}

func (p planPrinter) time(t time.Time) string {
	return t.In(cmp.Or(p.plant.Location, time.UTC)).Format("2006-01-02 15:04")
}

func (p planPrinter) frames(f store.FramePlan) {
	if !f.Changes() && f.Unchanged == 0 {
		return
	}
	fmt.Fprintf(p, "Frames of %s: %d new, %d changed, %d already stored.\n", notation.FormatDuration(p.plant.Step), f.New, f.Filled+f.Replaced, f.Unchanged)
	if f.Replaced > 0 {
		fmt.Fprintf(p, "Measured values are replaced in %d frames, first these:\n", f.Replaced)
		w := newColumns(p)
		fmt.Fprintln(w, "  FRAME\tINPUT\tOLD\tNEW")
		for _, r := range f.Examples {
			fmt.Fprintf(w, "  %s\t%s\t%.6g\t%.6g\n", p.time(r.Time), r.Input, r.Old, r.New)
		}
		_ = w.Flush() // as for any write to a terminal
	}
	p.unlike(f.Unlike)
}

func (p planPrinter) unlike(all []lab.Unlike) {
	for _, u := range all {
		fmt.Fprintf(p, "%s: these values (%s to %s) are unlike its history (%s to %s).\n", u.Name, figure(u.Low), figure(u.High), figure(u.UsualLow), figure(u.UsualHigh))
	}
}

func (p planPrinter) labs(plan lab.Plan) {
	if len(plan.Rows) == 0 {
		return
	}
	fmt.Fprintf(p, "Labs: %d new, %d already stored", plan.Count(lab.New), plan.Count(lab.Unchanged))
	for _, outcome := range lab.Outcomes {
		if n := plan.Count(outcome); n > 0 && outcome != lab.New && outcome != lab.Unchanged {
			fmt.Fprintf(p, ", %d %s", n, outcome)
		}
	}
	fmt.Fprintln(p, ".")
	p.rows(plan)
	p.unlike(plan.Unlike)
	if plan.Count(lab.Overruled) > 0 {
		fmt.Fprintln(p, "What is overruled stays as it is stored. --replace changes what another file said, and 'softsensor lab add' any result.")
	}
	if plan.Count(lab.Held) > 0 {
		fmt.Fprintln(p, "What is held as a likely typo waits for review: 'softsensor lab list --held' shows it.")
	}
	p.review(plan)
}

// rows lists the results that need a look. A dry run lists all of those, and the first new ones.
func (p planPrinter) rows(plan lab.Plan) {
	w, header := newColumns(p), "  OUTCOME\tTARGET\tSAMPLED\tOLD\tNEW\tNOTE\n"
	for _, outcome := range lab.Outcomes {
		listed := 0
		for _, row := range plan.Rows {
			if row.Outcome != outcome || row.Why == lab.Plain && (outcome == lab.Unchanged || outcome == lab.New && !p.dryRun) {
				continue
			}
			if listed++; listed > shownRows && (!p.dryRun || outcome == lab.New) {
				continue
			}
			offered := spellResult(&sensor.Result{Lab: row.Offered})
			if row.Changes() {
				offered = spellResult(row.New)
			}
			why := row.Explain(p.plant.Location)
			if row.Changes() && row.Old != nil && row.New != nil && (!row.Old.SampledAt.Equal(row.New.SampledAt) || !row.Old.SampledFrom.Equal(row.New.SampledFrom)) {
				why = cmp.Or(why, "it was "+lab.Describe(*row.Old, p.plant.Location))
			}
			note := strings.Trim(table.Printable(row.Place+": "+why), ": ")
			fmt.Fprintf(w, "%s  %s\t%s\t%s\t%s\t%s\t%s\n", header, outcome, table.Printable(row.Offered.Target), p.time(row.Offered.SampledAt), spellResult(row.Old), offered, note)
			header = ""
		}
		if more := listed - shownRows; more > 0 && (!p.dryRun || outcome == lab.New) {
			fmt.Fprintf(w, "  %s\tand %d more\t\t\t\t\n", outcome, more)
		}
	}
	_ = w.Flush() // as for any write to a terminal
}

func spellResult(r *sensor.Result) string {
	switch {
	case r == nil:
		return "-"
	case r.Action != sensor.Report:
		return string(r.Action)
	case r.Status == sensor.LabVoid:
		return lab.Value(r.Lab) + " (void)"
	}
	return lab.Value(r.Lab)
}

// review names the other results that a plan takes out of review, or puts there.
func (p planPrinter) review(plan lab.Plan) {
	for _, r := range plan.Released[:min(len(plan.Released), shownRows)] {
		fmt.Fprintf(p, "This releases %s from review, since the two bear each other out. Correct both if they are typos.\n", lab.Describe(r, p.plant.Location))
	}
	for _, r := range plan.Detained[:min(len(plan.Detained), shownRows)] {
		fmt.Fprintf(p, "This holds %s for review.\n", lab.Describe(r, p.plant.Location))
	}
}

// stored ends the account of an edit that was not refused.
func (p planPrinter) stored(o admin.Outcome) {
	switch {
	case p.dryRun:
		fmt.Fprintln(p, "Nothing was stored, as this was a dry run.")
	case o.Change == 0:
		fmt.Fprintln(p, "Nothing changed.")
	case len(o.Labs.Revisions) > 0:
		fmt.Fprintf(p, "To take this change to the labs back: softsensor lab undo %d\n", o.Change)
	}
}
