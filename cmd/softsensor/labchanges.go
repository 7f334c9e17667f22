package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
	"softsensor/sensor/table"
)

func newLabChangesCommand() *cobra.Command {
	var last int
	var messages bool
	cmd := withAdmin(&cobra.Command{
		Use:   "changes",
		Short: "List who changed what, newest first",
		Args:  takes(0, 0),
	}, admin.OpenToRead, func(cmd *cobra.Command, _ []string, cfg *config.Config, a *admin.Admin) error {
		list := a.Changes.Latest
		if messages {
			list = a.Changes.All
		}
		changes, err := list(last)
		if err != nil {
			return err
		}
		w := newColumns(cmd.OutOrStdout())
		fmt.Fprintln(w, "CHANGE\tPLANT TIME\tBY\tWHAT")
		for _, c := range changes {
			if c.Undone {
				c.What += " (undone)"
			}
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", c.Number, planPrinter{plant: cfg.Sensor}.time(c.Time), table.Printable(c.Origin), table.Printable(c.What))
		}
		return w.Flush()
	})
	cmd.Flags().BoolVar(&messages, "messages", false, "also list the messages that only brought new results")
	cmd.Flags().IntVarP(&last, "last", "n", 20, "list this `number` of the newest; -1 for all")
	return cmd
}

func newLabUndoCommand() *cobra.Command {
	var request admin.Request
	cmd := withAdmin(&cobra.Command{
		Use:   "undo [CHANGE]",
		Short: "Take back a change to the labs",
		Long: `Undo takes back what an import, an entry or a message did to the labs, as if it had never
come. 'softsensor lab changes' shows the numbers. Without one, it takes back the latest that it lists.`,
		Example: "  softsensor lab undo 12",
		Args:    takes(0, 1),
	}, admin.OpenExisting, func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) (err error) {
		var change int64
		if len(args) > 0 {
			if change, err = strconv.ParseInt(args[0], 10, 64); err != nil || change <= 0 {
				return usagef("%q is not the number of a change: 'softsensor lab changes' lists them", args[0])
			}
		}
		o, err := a.Edits.Undo(cmd.Context(), change, byCommand(request))
		if err != nil {
			return err
		}
		out := planPrinter{cmd.OutOrStdout(), cfg.Sensor, request.DryRun}
		fmt.Fprintf(out, "Undo: %s.\n", o.Labs)
		out.rows(o.Labs)
		out.review(o.Labs)
		out.stored(o)
		replayPast(cmd, a, o)
		return nil
	})
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show what would change, and store nothing")
	return cmd
}
