// Package demo runs the real daemon on a simulated plant, with a broker of its own.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/daemon"
	"softsensor/sensor/demo/broker"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/plant"
	"softsensor/sensor/simulate"
	"softsensor/sensor/store"
)

const (
	seed = 1
	// The demo starts as a commissioned plant would: with imported history, and
	// then a week of estimates, which give it intervals and a trend to show.
	imported = 20 * 24 * time.Hour
	warmUp   = 7 * 24 * time.Hour
	// An upset is staged just after the start, so that even a short demo shows
	// one being forecast. Like ones come before it, for the sensor to learn from.
	upsetAfter, upsetEvery = 3 * time.Hour, 103 * time.Hour
	// startsAt is the time of day, in UTC, at which every demo starts. How early the upset is
	// forecast depends on where it falls between the labs, and at some hours it is not in time.
	startsAt = 10 * time.Hour
	// speed is the plant's time that passes in a second.
	speed = time.Hour
)

// Demo says how the demo is run.
type Demo struct {
	// Duration is how long it runs; zero means until its context ends.
	Duration time.Duration
	// Listen is the status page's address.
	Listen string
	// InfluxDB is also written to, if it has a URL.
	InfluxDB influx.Settings
	// Out takes the table of estimates, and Log real faults.
	Out     io.Writer
	Log     *slog.Logger
	Version string
}

// Run shows the demo, and removes its files when it ends.
func (d Demo) Run(ctx context.Context) (err error) {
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
	settings.Web.Listen = d.Listen
	if d.InfluxDB.URL != "" {
		settings.InfluxDB = &d.InfluxDB
	}
	err = d.show(ctx, settings)
	if errors.Is(err, context.Canceled) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// show runs the daemon and feeds it until the duration is up or the command is interrupted.
func (d Demo) show(ctx context.Context, settings daemon.Settings) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	now := startFor(time.Now())
	mill := stagedMill(now)
	if err := importSimulated(ctx, settings, mill.Run(imported)); err != nil {
		return err
	}

	gateway, err := connectGateway(ctx, settings, mill)
	if err != nil {
		return err
	}
	defer gateway.close()

	page := make(chan string, 1)
	// The feeder waits for estimates, so it is never further ahead than the warm-up.
	outputs := make(chan plant.Output, 2*int(warmUp/simulate.Step))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return daemon.Run(ctx, settings, daemon.Options{
			Log: slog.New(withoutAlarms{d.Log.Handler()}), Version: d.Version, Simulated: true,
			Ready: func(url string) { page <- url },
			Stepped: func(out plant.Output) {
				select {
				case outputs <- out:
				default:
				}
			},
		})
	})
	group.Go(func() error {
		defer stop()
		view := newTable(d.Out, settings, now)
		select {
		case url := <-page:
			view.introduce(url)
		case <-ctx.Done():
			return ctx.Err()
		}
		defer view.conclude()
		return gateway.feed(ctx, view, outputs, d.Duration)
	})
	return group.Wait()
}

// startFor returns the last time that it was startsAt.
func startFor(now time.Time) time.Time {
	return now.Add(-startsAt).Truncate(24 * time.Hour).Add(startsAt)
}

// stagedMill returns the plant as it was when the history of a demo that starts at now began.
func stagedMill(now time.Time) *simulate.Plant {
	mill := simulate.New(seed, now.Add(-imported-warmUp))
	for after := imported + warmUp + upsetAfter; after > 0; after -= upsetEvery {
		mill.Overload(after)
	}
	return mill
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
	a, err := admin.Open(settings.Admin())
	if err != nil {
		return err
	}
	edit, err := a.Edits.Import(ctx, admin.History{Series: history.Series, Labs: lab.Offers(history.Labs...), Source: "simulated history"}, admin.Request{Origin: "demo"})
	if err == nil {
		_, err = a.Edits.Replay(ctx, edit, nil)
	}
	return errors.Join(err, a.Close())
}
