package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
	"softsensor/sensor/table"
)

func init() { register(newLabCommand) }

func newLabCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lab",
		GroupID: groupOperate,
		Short:   "Enter, list, correct, void and accept lab results",
		Example: `  softsensor lab add cod 61.2 --sampled-at "2027-01-02 07:30"
  softsensor lab list --held
  softsensor lab void cod --sampled-at "2027-01-02 07:30"`,
	}
	cmd.AddCommand(newLabAddCommand(), newLabListCommand(),
		newLabRevisionCommand(sensor.Void, "Withdraw a result"),
		newLabRevisionCommand(sensor.Accept, "Use a result that is held as a likely typo, or was voided"))
	return cmd
}

// sampleFlags name a sample.
type sampleFlags struct{ id, sampledAt string }

func (f *sampleFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.sampledAt, "sampled-at", "", "the `time` at which the sample was taken, in the plant's time zone")
	cmd.Flags().StringVar(&f.id, "id", "", "the laboratory's `name` for the sample")
}

func (f *sampleFlags) read(cfg *config.Config, args []string) (l sensor.Lab, err error) {
	target, err := oneTarget(cfg, args)
	if err != nil {
		return l, err
	}
	l.Target, l.ID = target.Name, strings.TrimSpace(f.id)
	if f.sampledAt == "" && l.ID == "" {
		return l, usagef(`say when the sample was taken, as in --sampled-at "2027-01-02 07:30"`)
	}
	if strings.EqualFold(f.sampledAt, "now") {
		l.SampledAt = time.Now().Truncate(time.Second)
		return l, nil
	}
	l.SampledAt, err = timeFlag(cfg, "sampled-at", f.sampledAt)
	return l, err
}

func newLabAddCommand() *cobra.Command {
	var sample sampleFlags
	var sampledFrom, reportedAt string
	cmd := withAdmin(&cobra.Command{
		Use:   "add [TARGET] VALUE --sampled-at TIME",
		Short: "Enter a result, or correct one",
		Long: `Add enters a lab result. To correct one, add it again with the same sample time or id.

Give the time at which the sample was taken, not that of the analysis. Quote a
result under the detection limit, as in '<5'. Put a negative result last, after --.`,
		Example: `  softsensor lab add cod 61.2 --sampled-at "2027-01-02 07:30"
  softsensor lab add cod '<5' --sampled-from "2027-01-01 08:00" --sampled-at "2027-01-02 08:00"`,
		Args: takes(1, 2),
	}, admin.Open, func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
		if len(args) == 1 && cfg.Sensor.TargetIndex(args[0]) >= 0 {
			return usagef("give the result after the target, as in: lab add %s 61.2", args[0])
		}
		l, err := sample.read(cfg, args[:len(args)-1])
		if err != nil {
			return err
		}
		if l.Value, l.Bound, err = notation.ParseLabValue(args[len(args)-1]); err != nil {
			return usageError{err}
		}
		var faults [2]error
		l.SampledFrom, faults[0] = timeFlag(cfg, "sampled-from", sampledFrom)
		l.ReportedAt, faults[1] = timeFlag(cfg, "reported-at", reportedAt)
		if err := errors.Join(faults[:]...); err != nil {
			return err
		}
		// A correction keeps what it does not mention.
		if known, err := a.FindResult(l); err == nil {
			if l.SampledAt.IsZero() {
				l.SampledAt = known.SampledAt
			}
			if sampledFrom == "" && l.SampledAt.Equal(known.SampledAt) {
				l.SampledFrom = known.SampledFrom
			}
		} else if l.SampledAt.IsZero() {
			return usagef("no single sample has the id %q, so say when it was taken with --sampled-at", l.ID)
		}
		return submitLab(cmd, a, l)
	})
	sample.add(cmd)
	cmd.Flags().StringVar(&sampledFrom, "sampled-from", "", "the `time` at which a composite sample began")
	cmd.Flags().StringVar(&reportedAt, "reported-at", "", "the `time` at which the result became known (default: now)")
	return cmd
}

func newLabRevisionCommand(action sensor.LabAction, short string) *cobra.Command {
	var sample sampleFlags
	cmd := withAdmin(&cobra.Command{
		Use:     string(action) + " [TARGET] (--sampled-at TIME | --id NAME)",
		Short:   short,
		Example: fmt.Sprintf(`  softsensor lab %s cod --sampled-at "2027-01-02 07:30"`, action),
		Args:    takes(0, 1),
	}, admin.OpenExisting, func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
		l, err := sample.read(cfg, args)
		if err != nil {
			return err
		}
		l.Action = action
		return submitLab(cmd, a, l)
	})
	sample.add(cmd)
	return cmd
}

// submitLab stores a revision and prints how its sample now stands.
func submitLab(cmd *cobra.Command, a *admin.Admin, l sensor.Lab) error {
	added, err := a.SubmitLabs(cmd.Context(), []sensor.Lab{l}, commandOrigin())
	if err != nil {
		return err
	}
	if added == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "That was stored already.")
	}
	results, err := a.Results(l.Target)
	if err != nil {
		return err
	}
	results = lab.Revised(results, l)
	if l.Action == sensor.Report && !stands(results, l) {
		fmt.Fprintln(cmd.ErrOrStderr(), "A revision with a later report time still counts. To replace it, leave out --reported-at.")
	}
	return printResults(cmd, results)
}

// stands reports whether a reported value is the one that counts for its sample.
func stands(results []sensor.Result, l sensor.Lab) bool {
	return slices.ContainsFunc(results, func(r sensor.Result) bool {
		return r.Value == l.Value && r.Bound == l.Bound && r.Status != sensor.LabVoid
	})
}

func newLabListCommand() *cobra.Command {
	var held bool
	var last int
	cmd := withAdmin(&cobra.Command{
		Use:   "list [TARGET]",
		Short: "List the results by sample time",
		Args:  takes(0, 1),
	}, admin.OpenToRead, func(cmd *cobra.Command, args []string, _ *config.Config, a *admin.Admin) error {
		results, err := a.Results(strings.Join(args, ""))
		if err != nil {
			return err
		}
		if held {
			results = heldResults(results)
		}
		if last > 0 {
			results = results[max(0, len(results)-last):]
		}
		return printResults(cmd, results)
	})
	cmd.Flags().BoolVar(&held, "held", false, "list only the results that wait for review")
	cmd.Flags().IntVarP(&last, "last", "n", 0, "list only this `number` of the newest")
	return cmd
}

func heldResults(results []sensor.Result) []sensor.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r sensor.Result) bool { return r.Status != sensor.LabHeld })
}

func printResults(cmd *cobra.Command, results []sensor.Result) error {
	w := newColumns(cmd.OutOrStdout())
	fmt.Fprintln(w, "SAMPLED\tREPORTED\tTARGET\tVALUE\tSTATUS\tID\tNOTE")
	for _, r := range results {
		note := r.Note
		if !r.SampledFrom.IsZero() {
			note = strings.TrimSuffix("composite from "+utc(r.SampledFrom)+"; "+note, "; ")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s%s\t%s\t%s\t%s\n", utc(r.SampledAt), utc(r.ReportedAt), r.Target,
			r.Bound, strconv.FormatFloat(r.Value, 'f', -1, 64), r.Status, table.Printable(r.ID), note)
	}
	return w.Flush()
}
