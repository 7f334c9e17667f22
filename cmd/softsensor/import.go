package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/memory"
)

func init() { register(newImportCommand) }

type importing struct {
	files    fileFlags
	influx   influxImport
	request  admin.Request
	noReplay bool
}

func newImportCommand() *cobra.Command {
	var im importing
	cmd := withConfig(&cobra.Command{
		Use:     "import",
		GroupID: groupSetUp,
		Short:   "Load past readings and lab results into the store",
		Long: `Import loads history from files, or from the plant's InfluxDB, so that the first
model need not wait for new labs. It prints what it read and what it left out.

Files with other inputs or periods add to what is stored. Importing the same data
again changes nothing, and neither does an import that fails. It works while the
daemon runs.

An import that would replace more than five stored labs or frames, or whose values
are unlike the history, is refused until you add --replace.`,
		Example: `  softsensor import --config plant.yaml --readings history.csv --labs labs.xlsx
  softsensor import --config plant.yaml --readings 'exports/*.csv' --date-order dmy
  softsensor import --config plant.yaml --from-influxdb --bucket scada --from 2025-01-01`,
	}, im.run)
	im.files.addTo(cmd)
	im.influx.addTo(cmd)
	cmd.Flags().BoolVar(&im.request.DryRun, "dry-run", false, "show what would change, and store nothing")
	cmd.Flags().BoolVar(&im.request.Replace, "replace", false, "allow many stored values to be replaced, and values unlike the history")
	cmd.Flags().BoolVar(&im.noReplay, "no-replay", false, "do not fill the past with replayed estimates")
	cmd.PreRunE = im.check
	return cmd
}

func (im *importing) check(cmd *cobra.Command, _ []string) error {
	files := len(im.files.readings)+len(im.files.labs) > 0
	switch {
	case !files && !im.influx.on:
		return usagef("nothing to import: give --readings, --labs or --from-influxdb")
	case files && im.influx.on:
		return usagef("import from files and from InfluxDB one after the other")
	case files && slices.ContainsFunc([]string{"url", "bucket", "token-file", "from", "to"}, cmd.Flags().Changed):
		return usagef("--url, --bucket, --token-file, --from and --to go with --from-influxdb")
	}
	return nil
}

func (im *importing) run(cmd *cobra.Command, _ []string, cfg *config.Config) (err error) {
	read, source := im.files.read, strings.Join(slices.Concat(im.files.readings, im.files.labs), ", ")
	if im.influx.on {
		read, source = im.influx.read, "InfluxDB"
	}
	h, err := read(cmd, cfg)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	defer memory.Tune(memory.Import)()
	open := admin.Open
	if im.request.DryRun {
		open = admin.OpenToTry
	}
	a, err := open(cfg.Admin())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	shown := showProgress(cmd.ErrOrStderr(), "Storing")
	o, err := a.Edits.Import(cmd.Context(), admin.History{Series: h.series, Labs: h.labs, Source: source}, byCommand(im.request))
	shown.end()
	out := planPrinter{cmd.OutOrStdout(), cfg.Sensor, im.request.DryRun}
	if err == nil || errors.Is(err, admin.ErrNeedsReplace) || errors.As(err, new(*lab.RefusedError)) {
		if err != nil || im.request.DryRun {
			fmt.Fprintln(out, "What the import would do:")
		}
		out.frames(o.Frames)
		out.labs(o.Labs)
	}
	if im.request.DryRun && err == nil {
		err = o.Labs.Err()
	}
	switch {
	case errors.Is(err, admin.ErrNeedsReplace):
		return fmt.Errorf("nothing was imported: %w: check the file, its sheet and its units, and if they are right, add --replace", err)
	case err != nil:
		return fmt.Errorf("nothing was imported: %w", err)
	case im.request.DryRun && o.NeedsReplace() && !im.request.Replace:
		fmt.Fprintf(out, "Nothing was stored. The import needs --replace, because %v.\n", admin.ErrNeedsReplace)
	default:
		out.stored(o)
	}
	if !im.noReplay {
		memory.Release() // what was read is garbage by now
		replayPast(cmd, a, o)
	}
	return nil
}

// replayPast gives the first day a trend and a score, and keeps them true to the history.
func replayPast(cmd *cobra.Command, a *admin.Admin, edit admin.Outcome) {
	shown := showProgress(cmd.ErrOrStderr(), "Replaying the history")
	done, err := a.Edits.Replay(cmd.Context(), edit, shown.set)
	shown.end()
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: the change is stored, but the past was not filled with replayed estimates:", err)
	} else if done.Estimates > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Replayed %d estimates from %s to %s, for the trend and the score. They are not published.\n", done.Estimates, utc(done.From), utc(done.To))
	}
}
