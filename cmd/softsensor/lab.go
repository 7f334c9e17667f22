package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
		Short:   "Enter, list, correct, void and accept lab results, and undo changes",
		Example: `  softsensor lab add cod 61.2 --sampled-at "2027-01-02 07:30"
  softsensor lab list --held
  softsensor lab void cod --sampled-at "2027-01-02 07:30"`,
	}
	cmd.AddCommand(newLabAddCommand(), newLabListCommand(), newLabChangesCommand(), newLabUndoCommand(),
		newLabRevisionCommand(sensor.Void, "Withdraw a result"),
		newLabRevisionCommand(sensor.Accept, "Use a result that is held as a likely typo, or was voided"))
	return cmd
}

// sampleFlags name a sample.
type sampleFlags struct{ id, sampledAt, sampledFrom string }

func (f *sampleFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.sampledAt, "sampled-at", "", "the `time` at which the sample was taken, in the plant's time zone")
	cmd.Flags().StringVar(&f.sampledFrom, "sampled-from", "", "the `time` at which a composite sample began")
	cmd.Flags().StringVar(&f.id, "id", "", "the laboratory's `name` for the sample")
}

func (f *sampleFlags) read(cfg *config.Config, args []string) (o lab.Offer, err error) {
	analytes, err := cfg.Admin().Analytes(strings.Join(args, ""))
	switch {
	case err != nil:
		return o, err
	case len(analytes) > 1:
		return o, usagef("name the target, such as %s", analytes[0].Name)
	case f.sampledAt == "" && strings.TrimSpace(f.id) == "":
		return o, usagef(`say when the sample was taken, as in --sampled-at "2027-01-02 07:30"`)
	}
	o.Target, o.ID = analytes[0].Name, f.id
	if o.SampledFrom, err = timeFlag(cfg, "sampled-from", f.sampledFrom); strings.EqualFold(f.sampledAt, "now") {
		o.SampledAt = time.Now().Truncate(time.Second)
	} else if err == nil {
		o.SampledAt, o.SampledAs, err = labTimeFlag(cfg, "sampled-at", f.sampledAt)
	}
	return o, err
}

// labTimeFlag is timeFlag that also tells a date alone.
func labTimeFlag(cfg *config.Config, name, text string) (time.Time, sensor.TimeSource, error) {
	start, err := timeFlag(cfg, name, text)
	if end, _ := timeFlag(cfg, "to", text); err == nil && end.After(start) {
		return start.In(cmp.Or(cfg.Sensor.Location, time.UTC)), sensor.DateOnly, nil
	}
	return start, sensor.Stated, err
}

func newLabAddCommand() *cobra.Command {
	var sample sampleFlags
	var request admin.Request
	var reportedAt string
	var grab bool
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
		o, err := sample.read(cfg, args[:len(args)-1])
		if err != nil {
			return err
		}
		value, unit := notation.CutValueUnit(args[len(args)-1])
		if o.Value, o.Bound, err = notation.ParseLabValue(value); err != nil {
			return usageError{err}
		}
		if o.ReportedAt, o.ReportedAs, err = labTimeFlag(cfg, "reported-at", reportedAt); err != nil {
			return err
		}
		if o.Unit = unit; grab {
			o.SampledFrom = o.SampledAt
		}
		return enterLab(cmd, cfg, a, o, request)
	})
	sample.add(cmd)
	cmd.Flags().StringVar(&reportedAt, "reported-at", "", "the `time` at which the result became known (default: now)")
	cmd.Flags().BoolVar(&grab, "grab", false, "it is a grab sample, although the target has composites or one ends at that time")
	cmd.Flags().BoolVar(&request.Replace, "replace", false, "move the sample that has this --id to this time")
	cmd.MarkFlagsMutuallyExclusive("grab", "sampled-from")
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
		o, err := sample.read(cfg, args)
		if err != nil {
			return err
		}
		o.Action = action
		return enterLab(cmd, cfg, a, o, admin.Request{})
	})
	sample.add(cmd)
	return cmd
}

// enterLab stores an offer and prints how its sample now stands.
func enterLab(cmd *cobra.Command, cfg *config.Config, a *admin.Admin, offer lab.Offer, request admin.Request) error {
	o, err := a.Edits.Enter(cmd.Context(), offer, byCommand(request))
	if refused, ok := errors.AsType[*lab.RefusedError](err); ok {
		switch {
		case refused.Why == lab.ReusedID:
			return fmt.Errorf("%w; to move that sample to this time, add --replace", err)
		case refused.Why == lab.NoSuchSample && offer.Action == sensor.Report:
			return usagef("no sample has the id %q, so say when it was taken with --sampled-at", offer.ID)
		case refused.Why == lab.NoSuchSample:
			return fmt.Errorf("%w, which 'softsensor lab list' shows", err)
		}
	}
	if err != nil {
		return err
	}
	row, notes := o.Labs.Rows[0], planPrinter{Writer: cmd.ErrOrStderr(), plant: cfg.Sensor}
	switch {
	case row.Outcome == lab.Unchanged:
		fmt.Fprintln(notes, "That was stored already.")
	case row.Outcome == lab.Overruled:
		fmt.Fprintln(notes, "A revision with a later report time still counts. To replace it, leave out --reported-at.")
	case row.Old != nil:
		fmt.Fprintf(notes, "This %s.\n", row.Tell(cfg.Sensor.Location))
		notes.stored(o)
	}
	notes.review(o.Labs)
	return printResults(cmd, []sensor.Result{*row.New})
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
		if r.IsComposite() {
			note = strings.TrimSuffix("composite from "+utc(r.SampledFrom)+"; "+note, "; ")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", utc(r.SampledAt), utc(r.ReportedAt), r.Target,
			lab.Value(r.Lab), r.Status, table.Printable(r.ID), note)
	}
	return w.Flush()
}
