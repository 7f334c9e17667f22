package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/status"
	"softsensor/sensor/table"
)

func init() { register(newStatusCommand) }

func newStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := withConfig(&cobra.Command{
		Use:     "status",
		GroupID: groupOperate,
		Short:   "Show the estimates, the inputs, the backlog and what is wrong",
		Long: `Status asks the running daemon how the plant is. If none is running it says so,
and shows the state in which the store was left.`,
		Example: `  softsensor status
  softsensor status --config plant.yaml --json`,
	}, func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		snapshot, err := admin.Status(cmd.Context(), cfg.Admin(), version())
		if err != nil {
			return err
		}
		if snapshot = snapshot.Summarised(cfg.Sensor); !asJSON {
			return printStatus(cmd.OutOrStdout(), snapshot, cmp.Or(cfg.Sensor.Location, time.UTC))
		}
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(snapshot)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what /api/status returns")
	return cmd
}

func printStatus(out io.Writer, s status.Snapshot, zone *time.Location) error {
	w := newColumns(out)
	state := "not running"
	if s.Stalled {
		state = "running, but stalled"
	} else if s.Running {
		state = "running since " + lab.Clock(s.Started, zone)
	}
	fmt.Fprintf(w, "Plant %s: %s. Plant time is %s\n", s.Plant, state, s.Time.In(zone).Format("2 Jan 2006 15:04 MST"))
	for _, notice := range s.Notices {
		printNotice(w, notice)
	}
	for _, t := range s.Targets {
		printTarget(w, t, zone)
	}
	fmt.Fprintln(w, "\nINPUT\tVALUE\tSTATE\tLAST READING")
	for _, in := range s.Inputs {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", in.Name, amount(in.Value, in.Unit), in.State, strings.TrimSpace(ago(in.AgeSeconds)+"  "+table.Printable(in.Note)))
	}
	fmt.Fprintln(w)
	if s.Running {
		link := "connected"
		if !s.Broker.Connected {
			link = "not connected"
		}
		c := s.Counters
		fmt.Fprintf(w, "Broker\t%s, %s; %d messages, %d refused, %d late readings\n", s.Broker.URL, link, c.Messages, c.Malformed, c.Late)
	}
	if db := s.InfluxDB; db != nil {
		fmt.Fprintf(w, "InfluxDB\t%s; %d points waiting, %d refused\n", db.URL, db.Backlog, db.DeadLetters)
	}
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	fmt.Fprintf(w, "Store\t%s of at most %s; %s free on the disk\n", size(s.Disk.StoreBytes), size(s.Disk.CapBytes), size(s.Disk.FreeBytes))
	return w.Flush()
}

func printNotice(w io.Writer, n status.Notice) {
	mark := map[status.Tone]string{status.Alarming: "Alarm", status.Warning: "Problem", status.Guidance: "Note"}[n.Tone]
	parts := slices.DeleteFunc([]string{mark, n.Title, n.Text}, func(part string) bool { return part == "" })
	fmt.Fprintln(w, table.Printable(strings.Join(parts, ": ")))
	for _, detail := range n.Details {
		fmt.Fprintln(w, " ", table.Printable(detail))
	}
}

func printTarget(w io.Writer, t status.Target, zone *time.Location) {
	fmt.Fprintf(w, "\n%s\n", strings.TrimSuffix(t.Name+": "+t.Glance.Standing.Text, ": "))
	e := t.Estimate
	if e != nil && e.Value != nil {
		fmt.Fprintf(w, "  Estimate\t%s at %s, %s\n", status.WithInterval(e.Value, e.Lower, e.Upper, t.Unit), lab.Clock(e.Time, zone), ago(&e.AgeSeconds))
	}
	fmt.Fprintf(w, "  Quality\t%s\n", strings.TrimSuffix(strings.ToLower(t.Glance.Quality.Text)+": "+t.Glance.Why, ": "))
	var limits []string
	if t.Floor != nil {
		limits = append(limits, "at least "+amount(t.Floor, t.Unit))
	}
	if t.Limit != nil {
		limits = append(limits, amount(t.Limit, t.Unit))
	}
	if limits != nil && e != nil {
		fmt.Fprintf(w, "  Limit\t%s%s\n", strings.Join(limits, " and at most "), chanceOfBreaking(e.Exceedance))
	}
	for _, f := range t.Forecasts {
		if f.Value != nil {
			fmt.Fprintf(w, "  In %s\t%s%s; %s\n", f.Horizon, status.WithInterval(f.Value, f.Lower, f.Upper, t.Unit), chanceOfBreaking(f.Exceedance), f.Skill)
		}
	}
	for _, period := range t.Glance.Periods {
		fmt.Fprintf(w, "  Outlook\t%s\n  \t%s\n", period.Text, period.Note)
	}
	model := cmp.Or(t.Model, "none")
	if t.Pinned {
		model += ", pinned"
	}
	if t.Fitting {
		model += "; a fit is under way"
	}
	fmt.Fprintf(w, "  Model\t%s\n", model)
	labs := fmt.Sprintf("%d usable", t.Labs)
	if l := t.LastLab; l != nil {
		labs += fmt.Sprintf("; the last was %s%s, sampled at %s", l.Bound, amount(&l.Value, t.Unit), lab.Clock(l.SampledAt, zone))
	}
	if len(t.Held) > 0 {
		labs += fmt.Sprintf("; %d held for review, see 'softsensor lab list --held'", len(t.Held))
	}
	fmt.Fprintf(w, "  Labs\t%s\n", labs)
	if s := t.Score; s.Verdict != sensor.TooFewLabs {
		fmt.Fprintf(w, "  Score\t%s over %d labs: RMSE %s, against %s for the last lab and %s for the average of past labs\n",
			s.Verdict, s.Labs, amount(s.Model.RMSE, ""), amount(s.LastLab.RMSE, ""), amount(s.MeanRMSE, ""))
		if s.Replayed > 0 {
			fmt.Fprintf(w, "  \t%d of these labs were compared with replayed estimates\n", s.Replayed)
		}
	}
}

func chanceOfBreaking(chance *float64) string {
	if chance == nil {
		return ""
	}
	return "; chance of breaking the limit " + notation.Chance(*chance)
}

func amount(v *float64, unit string) string {
	if v == nil {
		return "-"
	}
	return strings.TrimSpace(figure(*v) + " " + unit)
}

func ago(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	var then time.Time
	return humanize.RelTime(then, then.Add(time.Duration(*seconds*float64(time.Second))), "ago", "from now")
}
