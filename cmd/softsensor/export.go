package main

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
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
	cmd := &cobra.Command{
		Use:     "export",
		GroupID: groupOperate,
		Short:   "Write stored frames, labs or estimates as CSV",
		Example: `  softsensor export estimates --from 2027-01-01 > estimates.csv
  softsensor export frames > readings.csv`,
	}
	cmd.AddCommand(
		newExportOf("frames", "each input's value at each step", exporting.frames),
		newExportOf("labs", "the lab results as corrected, with their status", exporting.labs),
		newExportOf("estimates", "the estimates as they were published", exporting.estimates),
		newExportOf("alarms", "each raise and clear of an alarm", exporting.alarms),
		newExportOf("forecasts", "the forecasts as they were published, by the time they were made", exporting.forecasts),
		newExportOf("outlook", "the outlooks for each limit's period, as they were published", exporting.outlooks),
		newExportOf("refused", "the latest points that InfluxDB refused for good", exporting.refused),
	)
	return cmd
}

func newExportOf(name, what string, write func(exporting) error) *cobra.Command {
	var from, to string
	cmd := withAdmin(&cobra.Command{Use: name, Short: "Write " + what}, admin.OpenToRead,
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
			return write(x)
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
