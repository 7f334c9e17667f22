package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/align"
	"softsensor/sensor/lab"
	"softsensor/sensor/memory"
	"softsensor/sensor/notation"
)

func init() { register(newImportCommand) }

type importing struct {
	files  fileFlags
	influx influxImport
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
daemon runs.`,
		Example: `  softsensor import --config plant.yaml --readings history.csv --labs labs.xlsx
  softsensor import --config plant.yaml --readings 'exports/*.csv' --date-order dmy
  softsensor import --config plant.yaml --from-influxdb --bucket scada --from 2025-01-01`,
	}, im.run)
	im.files.addTo(cmd)
	im.influx.addTo(cmd)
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
	if err == nil && !cfg.DataClock {
		err = refuseFuture(cfg.Sensor, h, time.Now())
	}
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	defer memory.Tune(memory.Import)()
	plant, err := admin.Open(cfg.Admin())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plant.Close()) }()
	done, err := plant.ImportHistory(cmd.Context(), h.series, h.labs, source, commandOrigin())
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	out := cmd.OutOrStdout()
	if h.series != nil {
		fmt.Fprintf(out, "Frames of %s: %d new, %d changed, %d already stored.\n",
			notation.FormatDuration(cfg.Sensor.Step), done.NewFrames, done.ChangedFrames, done.KnownFrames)
	}
	if len(h.labs) > 0 {
		fmt.Fprintf(out, "Labs: %d new, %d already stored.\n", done.NewLabs, done.KnownLabs)
	}
	if done.NewFrames+done.ChangedFrames+done.NewLabs == 0 {
		fmt.Fprintln(out, "Nothing changed.")
	}
	return reviewLabs(out, plant, cfg.Sensor.Targets, h.labs)
}

// reviewLabs names the imported results that do not count as the file has them.
func reviewLabs(out io.Writer, plant *admin.Admin, targets []sensor.Target, labs []sensor.Lab) error {
	for _, t := range targets {
		results, err := plant.Results(t.Name)
		if err != nil {
			return err
		}
		stored := map[int64][]sensor.Result{}
		for _, r := range results {
			stored[r.SampledAt.UnixNano()] = append(stored[r.SampledAt.UnixNano()], r)
		}
		var overruled, held []sensor.Result
		for _, r := range lab.Results(labs, t.Name) {
			same := lab.Revised(stored[r.SampledAt.UnixNano()], r.Lab)
			if held = append(held, heldResults(same)...); r.Status != sensor.LabVoid && !stands(same, r.Lab) {
				overruled = append(overruled, r)
			}
		}
		if len(overruled) > 0 {
			fmt.Fprintf(out, "%s: corrected or voided in the store, and left so: %d, the first sampled at %s. 'softsensor lab add' overrules that.\n",
				t.Name, len(overruled), utc(overruled[0].SampledAt))
		}
		if len(held) > 0 {
			fmt.Fprintf(out, "%s: held as likely typos: %d. 'softsensor lab list --held' shows them.\n", t.Name, len(held))
		}
	}
	return nil
}

// refuseFuture catches a wrong zone, date order or year before it is stored.
func refuseFuture(plant sensor.Settings, h history, now time.Time) error {
	latest := now.Add(align.MaxAhead)
	refuse := func(what string, at time.Time) error {
		return fmt.Errorf("%s %s, which is in the future: check that date, the time zone (--timezone) and this machine's clock, now %s",
			what, utc(at), utc(now))
	}
	for i, s := range h.series {
		for at := len(s.Times) - 1; at >= 0 && s.Times[at] > latest.UnixNano(); at-- {
			if !math.IsNaN(s.Values[at]) {
				return refuse(plant.Inputs[i].Name+" has a reading at", time.Unix(0, s.Times[at]))
			}
		}
	}
	for _, lab := range h.labs {
		if lab.SampledAt.After(latest) {
			return refuse("a "+lab.Target+" lab was sampled at", lab.SampledAt)
		}
	}
	return nil
}
