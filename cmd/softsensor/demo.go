package main

import (
	"fmt"
	"log/slog"
	"net"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"softsensor/sensor/demo"
	"softsensor/sensor/web"
)

func init() { register(newDemoCommand) }

func newDemoCommand() *cobra.Command {
	var d demo.Demo
	cmd := &cobra.Command{
		Use:     "demo",
		GroupID: groupSetUp,
		Short:   "Watch the sensor work on a simulated plant",
		Long: `Demo runs the real daemon and its status page on a simulated paper mill's
treatment plant, at one hour a second. It brings its own MQTT broker, needs no
config, and removes its files when it ends.`,
		Example: `  softsensor demo
  softsensor demo --duration 1m --influxdb-url http://127.0.0.1:8086 --influxdb-bucket effluent`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settleDemo(cmd, &d); err != nil {
				return err
			}
			// A closed pipe (demo | head) must end the demo through its clean-up, not kill it.
			signal.Ignore(syscall.SIGPIPE)
			d.Out, d.Log, d.Version = cmd.OutOrStdout(), newLogger(cmd, slog.LevelWarn), version()
			return d.Run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&d.Duration, "duration", 0, "stop after this long, such as 30s (default: at Ctrl-C)")
	flags.StringVar(&d.Listen, "listen", "", "the status page's `address` (default "+web.DefaultListen+", or a free port)")
	flags.StringVar(&d.InfluxDB.URL, "influxdb-url", "", "also write to the InfluxDB at this `URL`, as the plant \"demo\"")
	flags.StringVar(&d.InfluxDB.Org, "influxdb-org", "", "the organisation's `name`, for InfluxDB 2")
	flags.StringVar(&d.InfluxDB.Bucket, "influxdb-bucket", "effluent", "the `name` of a bucket or database that exists")
	flags.StringVar(&d.InfluxDB.TokenFile, "influxdb-token-file", "", "a `file` that holds the token")
	return cmd
}

// settleDemo checks the flags and picks the page's address.
func settleDemo(cmd *cobra.Command, d *demo.Demo) error {
	if d.Duration < 0 {
		return usagef("--duration is negative; give a length of time such as 30s")
	}
	if d.InfluxDB.URL != "" {
		if err := d.InfluxDB.Validate(); err != nil {
			return usagef("--influxdb-%w", err)
		}
	} else if d.InfluxDB.Org+d.InfluxDB.TokenFile != "" || cmd.Flags().Changed("influxdb-bucket") {
		return usagef("the other InfluxDB flags need --influxdb-url")
	}
	chosen := d.Listen != ""
	if !chosen {
		d.Listen = web.DefaultListen
	}
	listener, err := net.Listen("tcp", d.Listen)
	switch {
	case err == nil:
		return listener.Close()
	case chosen:
		return fmt.Errorf("--listen: %w; give a free address, such as 127.0.0.1:8091", err)
	}
	d.Listen = "127.0.0.1:0"
	return nil
}
