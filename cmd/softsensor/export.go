package main

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/csvout"
	"softsensor/sensor/store"
)

func init() { register(newExportCommand) }

// exporting is one export, of the times in (after, until].
type exporting struct {
	ctx          context.Context
	out          io.Writer
	plant        sensor.Settings
	admin        *admin.Admin
	after, until time.Time
}

func newExportCommand() *cobra.Command {
	cmd := withPeriod(&cobra.Command{
		Use:     "export",
		GroupID: groupOperate,
		Short:   "Write the stored history as CSV, or send it to InfluxDB again",
		Example: `  softsensor export estimates --from 2027-01-01 > estimates.csv
  softsensor export frames > readings.csv
  softsensor export --to-influxdb --from 2027-01-01`,
		Args: cobra.ArbitraryArgs,
	}, admin.OpenExisting, exporting.toInflux)
	toInflux := cmd.Flags().Bool("to-influxdb", false, "send the labs, estimates, forecasts, outlooks and alarms to the config's InfluxDB again")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *toInflux && len(args) == 0 {
			return nil
		}
		return usagef("export needs --to-influxdb or one of: %s", strings.Join(subcommands(cmd), ", "))
	}
	cmd.AddCommand(
		newExportOf("frames", "each input's value at each step", exporting.frames),
		newExportOf("labs", "the lab results as corrected, with their status", exporting.labs),
		newExportOf("estimates", "the estimates as they were published", exporting.estimates),
		newExportOf("replayed", "the estimates that an import replayed for the time before the first published one", exporting.replayed),
		newExportOf("alarms", "each raise and clear of an alarm", exporting.alarms),
		newExportOf("forecasts", "the forecasts as they were published, by the time they were made", exporting.forecasts),
		newExportOf("outlook", "the outlooks for each limit's period, as they were published", exporting.outlooks),
		newExportOf("refused", "the latest points that InfluxDB refused for good", exporting.refused),
	)
	return cmd
}

func newExportOf(name, what string, write func(exporting) error) *cobra.Command {
	return withPeriod(&cobra.Command{Use: name, Short: "Write " + what}, admin.OpenToRead,
		func(x exporting, _ *cobra.Command, _ *config.Config) error { return write(x) })
}

// withPeriod is withAdmin for an export, which --from and --to may bound.
func withPeriod(cmd *cobra.Command, open func(admin.Settings) (*admin.Admin, error), run func(exporting, *cobra.Command, *config.Config) error) *cobra.Command {
	var from, to string
	withAdmin(cmd, open,
		func(cmd *cobra.Command, _ []string, cfg *config.Config, a *admin.Admin) error {
			x := exporting{ctx: cmd.Context(), out: cmd.OutOrStdout(), plant: cfg.Sensor, admin: a}
			first, fromErr := timeFlag(cfg, "from", from)
			last, toErr := timeFlag(cfg, "to", to)
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			if x.after, x.until = first.Add(-1), last; to == "" {
				x.until = store.Forever
			}
			if x.until.Before(first) {
				return usagef("--to lies before --from")
			}
			return run(x, cmd, cfg)
		})
	cmd.Flags().StringVar(&from, "from", "", "leave out what is before this `time`, in the plant's time zone")
	cmd.Flags().StringVar(&to, "to", "", "leave out what is after this `time`; a bare date means the midnight that ends it")
	return cmd
}

func (x exporting) outside(t time.Time) bool { return !t.After(x.after) || t.After(x.until) }

func (x exporting) frames() error {
	w := csvout.NewFrameWriter(x.out, x.plant.Inputs)
	return errors.Join(x.admin.Frames.Scan(x.ctx, x.after, x.until, w.Write), w.Flush())
}

func (x exporting) labs() error {
	results, err := x.admin.Results("")
	if err != nil {
		return err
	}
	return csvout.WriteLabs(x.out, slices.DeleteFunc(results, func(r sensor.Result) bool { return x.outside(r.SampledAt) }))
}

func (x exporting) estimates() error {
	w := csvout.NewEstimateWriter(x.out)
	return errors.Join(x.admin.Estimates.Scan(x.ctx, x.after, x.until, w.Write), w.Flush())
}

func (x exporting) replayed() error {
	w := csvout.NewEstimateWriter(x.out)
	for _, t := range x.plant.Targets {
		if err := x.admin.Replayed.Visit(t.Name, x.after, x.until, w.Write); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (x exporting) alarms() error {
	changes, err := x.admin.Estimates.AlarmChanges(x.after, x.until)
	if err != nil {
		return err
	}
	return writeRows(csvout.NewAlarmWriter(x.out), slices.Values(changes))
}

func (x exporting) forecasts() error {
	w := csvout.NewForecastWriter(x.out)
	return errors.Join(x.admin.Forecasts.Scan(x.ctx, x.after, x.until, w.Write), w.Flush())
}

func (x exporting) outlooks() error {
	w := csvout.NewOutlookWriter(x.out)
	return errors.Join(x.admin.Outlooks.Scan(x.ctx, x.after, x.until, w.Write), w.Flush())
}

func (x exporting) refused() error {
	letters, err := x.admin.Outbox.DeadLetters(-1)
	if err != nil {
		return err
	}
	// No cell can start a formula: a line starts with its measurement, and a reason with its status.
	rows := [][]string{{"time", "line", "reason"}}
	for _, d := range slices.Backward(letters) {
		if !x.outside(d.Time) {
			rows = append(rows, []string{utc(d.Time), d.Line, d.Reason})
		}
	}
	return csv.NewWriter(x.out).WriteAll(rows)
}
