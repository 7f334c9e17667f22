package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
)

func init() { register(newEraseCommand) }

func newEraseCommand() *cobra.Command {
	var from, to string
	var request admin.Request
	cmd := withAdmin(&cobra.Command{
		Use:     "erase INPUT --from TIME --to TIME",
		GroupID: groupOperate,
		Short:   "Erase an input's history over a period in which its probe was wrong",
		Long: `Erase makes an input missing in the stored frames of a period, so that no model learns
from it. The estimates that were published stay. Only a backup brings the values back.`,
		Example: `  softsensor erase do_basin --from "2027-01-02 08:00" --to 2027-01-09`,
		Args:    takes(1, 1),
	}, admin.OpenExisting, func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
		if from == "" || to == "" {
			return usagef("give the period with --from and --to")
		}
		start, startErr := timeFlag(cfg, "from", from)
		end, endErr := timeFlag(cfg, "to", to)
		if err := cmp.Or(startErr, endErr); err != nil {
			return err
		}
		o, err := a.Edits.Erase(cmd.Context(), args[0], sensor.Period{From: start, To: end}, byCommand(request))
		if err != nil {
			return err
		}
		verb := "Erased"
		if request.DryRun {
			verb = "This would erase"
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s %s in %d frames, from %s to %s.\n", verb, args[0], o.Frames.Replaced, utc(start), utc(end))
		replayPast(cmd, a, o)
		return nil
	})
	cmd.Flags().StringVar(&from, "from", "", "the `time` from which the probe was wrong")
	cmd.Flags().StringVar(&to, "to", "", "the `time` up to which it was; a date takes in that whole day")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "count the frames, and erase nothing")
	return cmd
}
