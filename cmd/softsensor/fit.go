package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/memory"
	"softsensor/sensor/store"
)

func init() { register(newFitCommand) }

func newFitCommand() *cobra.Command {
	return withAdmin(&cobra.Command{
		Use:     "fit [TARGET]",
		GroupID: groupOperate,
		Short:   "Refit now from the store",
		Long: `Fit makes a new model of each target, or of the one named, from the stored frames and labs.

The model takes over, in a running daemon too, unless it is clearly worse or another
is pinned. The daemon refits by itself, so this is seldom needed.`,
		Example: "  softsensor fit --config plant.yaml",
		Args:    takes(0, 1),
	}, admin.OpenExisting, func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
		targets, err := namedTargets(cfg, args)
		if err != nil {
			return err
		}
		if last, err := a.Frames.Last(store.Forever); err != nil || last.IsZero() {
			return cmp.Or(err, errors.New("a fit needs readings as well as labs, and none are stored: load them with 'softsensor import --readings'"))
		}
		defer memory.Tune(memory.Fit)()
		var faults []error
		for _, t := range targets {
			if err := fitTarget(cmd, a, t); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", t.Name, err))
			}
		}
		return errors.Join(faults...)
	})
}

func fitTarget(cmd *cobra.Command, a *admin.Admin, t sensor.Target) error {
	shown := showProgress(cmd.ErrOrStderr(), "Fitting "+t.Name)
	r, err := a.Fits.Make(cmd.Context(), t, commandOrigin())
	if shown.end(); err != nil {
		return err
	}
	if r.Outcome == sensor.Failed {
		return fmt.Errorf("the fit failed: %s", r.Reason)
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "%s: model %s (%s, %d labs) is %s: %s\n", t.Name, r.ID, r.Method, r.Rows, r.Outcome, r.Reason)
	if r.RMSE > 0 {
		fmt.Fprintf(out, "  RMSE ahead of time %s, against %s for the last lab\n", figure(r.RMSE), figure(r.LastLabRMSE))
	}
	for _, dropped := range r.Dropped {
		fmt.Fprintln(out, "  dropped", dropped)
	}
	serving, pinned, err := a.Models.ServingID(t.Name)
	if pinned && serving != r.ID {
		fmt.Fprintf(out, "  model %s is pinned and goes on serving until 'softsensor model unpin %s'\n", serving, t.Name)
	}
	return err
}
