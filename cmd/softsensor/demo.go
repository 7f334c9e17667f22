package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"softsensor/sensor"
	"softsensor/sensor/broker"
	"softsensor/sensor/daemon"
	"softsensor/sensor/influx"
	"softsensor/sensor/simulate"
	"softsensor/sensor/store"
	"softsensor/sensor/web"
)

const (
	demoSeed = 1
	// The demo starts as a commissioned plant would: with imported history, and
	// then a week of estimates, which give it intervals and a trend to show.
	demoHistory = 20 * 24 * time.Hour
	demoWarmUp  = 7 * 24 * time.Hour
	// demoSpeed is the plant's time that passes in a second.
	demoSpeed = time.Hour
)

func init() { register(newDemoCommand) }

type demo struct {
	duration time.Duration
	listen   string
	influx   influx.Settings
}

func newDemoCommand() *cobra.Command {
	var d demo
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
			if err := d.settle(cmd); err != nil {
				return err
			}
			return d.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&d.duration, "duration", 0, "stop after this long, such as 30s (default: at Ctrl-C)")
	flags.StringVar(&d.listen, "listen", "", "the status page's `address` (default "+web.DefaultListen+", or a free port)")
	flags.StringVar(&d.influx.URL, "influxdb-url", "", "also write to the InfluxDB at this `URL`, as the plant \"demo\"")
	flags.StringVar(&d.influx.Org, "influxdb-org", "", "the organisation's `name`, for InfluxDB 2")
	flags.StringVar(&d.influx.Bucket, "influxdb-bucket", "effluent", "the `name` of a bucket or database that exists")
	flags.StringVar(&d.influx.TokenFile, "influxdb-token-file", "", "a `file` that holds the token")
	return cmd
}

// settle checks the flags and picks the page's address.
func (d *demo) settle(cmd *cobra.Command) error {
	if d.duration < 0 {
		return usagef("--duration is negative; give a length of time such as 30s")
	}
	if d.influx.URL != "" {
		if err := d.influx.Validate(); err != nil {
			return usagef("--influxdb-%w", err)
		}
	} else if d.influx.Org+d.influx.TokenFile != "" || cmd.Flags().Changed("influxdb-bucket") {
		return usagef("the other InfluxDB flags need --influxdb-url")
	}
	chosen := d.listen != ""
	if !chosen {
		d.listen = web.DefaultListen
	}
	listener, err := net.Listen("tcp", d.listen)
	switch {
	case err == nil:
		return listener.Close()
	case chosen:
		return fmt.Errorf("--listen: %w; give a free address, such as 127.0.0.1:8091", err)
	}
	d.listen = "127.0.0.1:0"
	return nil
}

func (d *demo) run(cmd *cobra.Command) (err error) {
	// A closed pipe (demo | head) must end the demo through its clean-up, not kill it.
	signal.Ignore(syscall.SIGPIPE)
	dir, err := os.MkdirTemp("", "softsensor-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	embedded, err := broker.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, embedded.Close()) }()

	settings := simulatedPlant(embedded.URL)
	settings.Store = store.Settings{Dir: dir}
	settings.Web.Listen = d.listen
	if d.influx.URL != "" {
		settings.InfluxDB = &d.influx
	}
	err = d.show(cmd, settings)
	if errors.Is(err, context.Canceled) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// show runs the daemon and feeds it until the duration is up or the command is interrupted.
func (d *demo) show(cmd *cobra.Command, settings daemon.Settings) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	now := settings.Sensor.FrameEnd(time.Now())
	plant := simulate.New(demoSeed, now.Add(-demoHistory-demoWarmUp))
	history := plant.Run(demoHistory)
	if err := importSimulated(ctx, settings, history); err != nil {
		return err
	}

	gateway, err := connectGateway(ctx, settings, plant)
	if err != nil {
		return err
	}
	defer gateway.close()

	page := make(chan string, 1)
	// The feeder waits for estimates, so it is never further ahead than the warm-up.
	estimates := make(chan sensor.Estimate, 2*len(settings.Sensor.Targets)*int(demoWarmUp/simulate.Step))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return daemon.Run(ctx, settings, daemon.Options{
			Log: slog.New(withoutAlarms{newLogger(cmd, slog.LevelWarn).Handler()}), Version: version(), Simulated: true,
			Ready: func(url string) { page <- url },
			Estimated: func(e sensor.Estimate) {
				select {
				case estimates <- e:
				default:
				}
			},
		})
	})
	group.Go(func() error {
		defer stop()
		view := newDemoView(cmd.OutOrStdout(), settings, now)
		select {
		case url := <-page:
			view.introduce(url)
		case <-ctx.Done():
			return ctx.Err()
		}
		defer view.conclude()
		return gateway.feed(ctx, view, estimates, d.duration)
	})
	return group.Wait()
}

// withoutAlarms keeps the simulated plant's upsets, which the table and the page
// show, out of the log, so that what remains there is a real fault.
type withoutAlarms struct{ slog.Handler }

func (h withoutAlarms) Handle(ctx context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Key == "alarm" && attr.Value.String() != string(sensor.ExportStalled) {
			return nil
		}
	}
	return h.Handler.Handle(ctx, record)
}

func importSimulated(ctx context.Context, settings daemon.Settings, history simulate.History) error {
	admin, err := daemon.Open(settings)
	if err != nil {
		return err
	}
	_, err = admin.ImportHistory(ctx, history.Series, history.Labs, "simulated history", "demo")
	return errors.Join(err, admin.Close())
}
