package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
	"softsensor/sensor/notation"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

func init() { register(newModelCommand) }

func newModelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "model",
		GroupID: groupOperate,
		Short:   "List, show, pin and roll back models",
		Example: `  softsensor model list
  softsensor model rollback cod
  softsensor model unpin cod`,
	}
	cmd.AddCommand(
		withAdmin(&cobra.Command{Use: "list [TARGET]", Short: "List the fits, newest first, with what was decided and why", Args: takes(0, 1)},
			admin.OpenToRead, listModels),
		withAdmin(&cobra.Command{Use: "show [TARGET | ID]", Short: "Describe the serving models, or the one named", Args: takes(0, 1)},
			admin.OpenExisting, showModels),
		withAdmin(&cobra.Command{Use: "pin [TARGET | ID]", Short: "Keep a model serving, whatever is fitted later", Args: takes(0, 1),
			Long: "Pin keeps the model named, or a target's serving model, in service until unpin.\nIt still follows new labs. The first few characters of an id will do."},
			admin.OpenExisting, pinModel),
		withAdmin(&cobra.Command{Use: "unpin [TARGET]", Short: "Let the newest promoted model serve again", Args: takes(0, 1)},
			admin.OpenExisting, unpinModels),
		withAdmin(&cobra.Command{Use: "rollback [TARGET]", Short: "Go back to the model before the serving one, and pin it", Args: takes(0, 1)},
			admin.OpenExisting, rollBackModel),
	)
	return cmd
}

func listModels(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
	targets, err := namedTargets(cfg, args)
	if err != nil {
		return err
	}
	w := newColumns(cmd.OutOrStdout())
	fmt.Fprintln(w, "ID\tTARGET\tFITTED\tMETHOD\tLABS\tSTATE\tOUTCOME\tREASON")
	for _, t := range targets {
		fits, err := a.Models.Fits(t.Name, -1)
		if err != nil {
			return err
		}
		serving, pinned, err := a.Models.ServingID(t.Name)
		if err != nil {
			return err
		}
		for _, fit := range fits {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\t%s\t%s\n", fit.ID, fit.Target, utc(fit.Time), fit.Method, fit.Rows, modelState(fit, serving, pinned), fit.Outcome, fit.Reason)
			if fit.ID == serving && fit.Kept {
				serving = "" // a repeated fit is listed again
			}
		}
	}
	return w.Flush()
}

func modelState(fit store.StoredFit, serving string, pinned bool) string {
	switch {
	case !fit.Kept:
		return "not kept"
	case fit.ID != serving:
		return "kept"
	case pinned:
		return "serving, pinned"
	}
	return "serving"
}

func showModels(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
	fits, err := a.Fits.Named(strings.Join(args, ""))
	if err != nil {
		return err
	}
	w := newColumns(cmd.OutOrStdout())
	for i, fit := range fits {
		serving, pinned, err := a.Models.ServingID(fit.Target)
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "Model\t%s of %s, %s\n", fit.ID, fit.Target, modelState(fit, serving, pinned))
		fmt.Fprintf(w, "Fitted\t%s by method %s on %d labs (%s)\n", utc(fit.Time), fit.Method, fit.Rows, fit.Trigger)
		fmt.Fprintf(w, "Outcome\t%s: %s\n", fit.Outcome, fit.Reason)
		if fit.RMSE > 0 {
			fmt.Fprintf(w, "RMSE\t%s ahead of time, against %s for the last lab\n", figure(fit.RMSE), figure(fit.LastLabRMSE))
		}
		if len(fit.Dropped) > 0 {
			fmt.Fprintf(w, "Dropped\t%s\n", strings.Join(fit.Dropped, "; "))
		}
		if fit.Kept {
			inside, err := a.Fits.Inspect(fit)
			if err != nil {
				return err
			}
			printInspection(w, inside, cfg.Sensor.Step)
		}
	}
	return w.Flush()
}

func printInspection(w io.Writer, inside admin.Inspection, step time.Duration) {
	if inside.Change != "" {
		fmt.Fprintf(w, "Config\t%s\n", inside.Change)
	}
	if len(inside.Members) == 0 {
		return
	}
	fmt.Fprintln(w, "\nMEMBER\tWEIGHT\tRMSE")
	for _, m := range inside.Members {
		fmt.Fprintf(w, "%s\t%.0f%%\t%s\n", m.Name, 100*m.Weight, amount(status.Number(m.RMSE), ""))
	}
	fmt.Fprintln(w, "\nINPUT\tSHARE\tDELAY")
	for _, in := range inside.Influences {
		fmt.Fprintf(w, "%s\t%.0f%%\t%s\n", in.Input, 100*in.Share, notation.FormatDuration(in.Delay.Round(step)))
	}
}

func pinModel(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
	if len(args) == 0 && len(cfg.Sensor.Targets) > 1 {
		return usagef("name a target, or a model from 'softsensor model list'")
	}
	fits, err := a.Fits.Named(strings.Join(args, ""))
	if err == nil {
		err = a.Fits.Pin(cmd.Context(), fits[0], commandOrigin())
	}
	if err == nil {
		printPinned(cmd, fits[0])
	}
	return err
}

func printPinned(cmd *cobra.Command, fit store.StoredFit) {
	fmt.Fprintf(cmd.OutOrStdout(), "%s: model %s, fitted at %s, serves until 'softsensor model unpin %[1]s'\n", fit.Target, fit.ID, utc(fit.Time))
}

func unpinModels(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
	targets, err := namedTargets(cfg, args)
	if err != nil {
		return err
	}
	for _, t := range targets {
		serving, err := a.Models.PinnedID(t.Name)
		outcome := "no model is pinned"
		if err == nil && serving != "" {
			if err = a.Fits.Unpin(cmd.Context(), t.Name, commandOrigin()); err == nil {
				serving, _, err = a.Models.ServingID(t.Name)
			}
			outcome = "unpinned; model " + serving + " serves"
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", t.Name, outcome)
	}
	return nil
}

func rollBackModel(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error {
	target, err := oneTarget(cfg, args)
	if err != nil {
		return err
	}
	fit, err := a.Fits.RollBack(cmd.Context(), target.Name, commandOrigin())
	if err == nil {
		printPinned(cmd, fit)
	}
	return err
}
