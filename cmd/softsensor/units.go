package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
)

func init() { register(newUnitsCommand) }

func newUnitsCommand() *cobra.Command {
	var convert, relabel []string
	cmd := withConfig(&cobra.Command{
		Use:     "units",
		GroupID: groupOperate,
		Short:   "Bring the stored history into the config's units",
		Long: `Units settles the history of each input and target whose unit has changed in the config.
Until then the store is refused, so that two units are never mixed. Stop the daemon first.`,
		Example: "  softsensor units --convert flow_in,cod --relabel do_basin",
		Args:    takes(0, 0),
	}, func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		if len(convert)+len(relabel) == 0 || slices.ContainsFunc(convert, func(name string) bool { return slices.Contains(relabel, name) }) {
			return usagef("give each name to either --convert or --relabel")
		}
		done, err := admin.ChangeUnits(cmd.Context(), cfg.Admin(), convert, relabel, commandOrigin())
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Done: %s. New models will be fitted.\n", done)
		}
		return err
	})
	cmd.Flags().StringSliceVar(&convert, "convert", nil, "the `names` whose stored numbers are in the old unit")
	cmd.Flags().StringSliceVar(&relabel, "relabel", nil, "the `names` whose stored numbers were in the new unit all along")
	return cmd
}
