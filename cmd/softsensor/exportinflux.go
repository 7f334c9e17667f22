package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/export"
	"softsensor/sensor/influx"
)

// toInflux sends the stored history to the config's InfluxDB again.
func (x exporting) toInflux(cmd *cobra.Command, cfg *config.Config) error {
	if cfg.InfluxDB == nil {
		return fmt.Errorf("%s has no influxdb section, so there is nowhere to send the history", cfg.Path)
	}
	w, err := influx.NewWriter(*cfg.InfluxDB, cfg.Plant)
	if err != nil {
		return err
	}
	defer w.Close()
	shown := showProgress(cmd.ErrOrStderr(), "Sending to InfluxDB")
	done, err := export.Resend(x.ctx, x.admin.Store, w, x.plant, x.after, x.until)
	shown.end()
	fmt.Fprintf(x.out, "InfluxDB at %s took %d points.\n", cfg.InfluxDB.Address(), done.Taken)
	if err != nil {
		err = fmt.Errorf("the rest was not sent, and sending it all again is harmless: %w", err)
	}
	if done.Refused > 0 {
		err = errors.Join(err, fmt.Errorf("it refused %d points, the first with %q: if they are older than the bucket keeps, give --from", done.Refused, done.Reason))
	}
	return err
}
