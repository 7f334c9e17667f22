package main

import (
	"fmt"
	"io"
	"time"

	"softsensor/sensor/notation"
	"softsensor/sensor/permit"
	"softsensor/sensor/replay"
)

// printWarnings follows a target's verdict with what qualifies it, and with how each limit was warned of.
func printWarnings(w io.Writer, t replay.Target, zone *time.Location) {
	if p := t.RestsOn; p != nil {
		fmt.Fprintf(w, "  This rests on one period only, from %s to %s: without it, there is no clear difference.\n", utc(p.From), utc(p.To))
	}
	for _, j := range t.Judgements {
		if len(j.Occasions) == 0 {
			fmt.Fprintf(w, "\n  Warnings for %s\n  %s\n", j.Limit, j.Verdict(zone))
			continue
		}
		broken, held := j.Exceedances(), 0
		for _, o := range broken {
			if o.Held {
				held++
			}
		}
		fmt.Fprintf(w, "\n  Warnings for %s: %d of %d %ss broke it", j.Limit, len(broken), len(j.Occasions), j.Each)
		if held > 0 {
			fmt.Fprintf(w, ", %d with a result held for review", held)
		}
		fmt.Fprintln(w, "\n  \tcaught\tmissed\tfalse alarms\tlead time over the lab")
		row := func(name string, r permit.Record) {
			lead := "-"
			if r.Caught > 0 {
				lead = notation.Roughly(r.Lead)
			}
			fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%s\n", name, r.Caught, r.Missed, r.False, lead)
		}
		for i, trial := range j.Trials {
			name := fmt.Sprintf("alarm at a chance of %.0f%%", 100*trial.Chance)
			if i == 0 {
				name += " (configured)"
			}
			row(name, trial.Record)
		}
		row("the last lab was over", j.LastLab)
		fmt.Fprintf(w, "  %s\n", j.Verdict(zone))
	}
}
