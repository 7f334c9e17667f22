package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/config/draft"
	"softsensor/sensor/discover"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
)

func init() { register(newInitCommand) }

type initialising struct {
	files    fileFlags
	targets  []string
	broker   mqtt.Settings
	topics   []string
	duration time.Duration
	plant    string
	path     string
	force    bool
}

func newInitCommand() *cobra.Command {
	var in initialising
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupSetUp,
		Short:   "Write a starting config from history files or from what a broker carries",
		Long: `Init writes a commented config. Each column of numbers in the history files becomes
an input, and each in the lab files a target. With --broker it listens for a while
and fills in the topic and format of each value that it hears.

It prints the config, or writes it to the file given with --config.`,
		Example: `  softsensor init --readings history.csv --labs labs.xlsx --config plant.yaml
  softsensor init --readings daily.csv --target COD --target TSS --config plant.yaml
  softsensor init --broker tcp://gateway:1883 --duration 1m --config plant.yaml`,
		PreRunE: in.check,
		RunE:    in.run,
	}
	in.files.addTo(cmd)
	brokerFlags(cmd, &in.broker)
	flags := cmd.Flags()
	flags.StringArrayVar(&in.targets, "target", nil, "a `column` to estimate; may be repeated (default: all in the lab files)")
	flags.StringArrayVarP(&in.topics, "topic", "t", []string{"#"}, "a topic `filter` to listen to; may be repeated")
	flags.DurationVar(&in.duration, "duration", 30*time.Second, "how long to listen to the broker")
	flags.StringVar(&in.plant, "plant", "plant1", "the plant's `name`, for its topics and InfluxDB tag")
	flags.StringVarP(&in.path, "config", "c", "", "the config `file` to write (default: standard output)")
	flags.BoolVar(&in.force, "force", false, "replace that file if it exists")
	return cmd
}

func (in *initialising) check(*cobra.Command, []string) error {
	for _, topic := range in.topics {
		if err := payload.CheckFilter(topic); err != nil {
			return usagef("--topic: %v", err)
		}
	}
	switch {
	case len(in.files.readings) == 0 && in.broker.Broker == "":
		return usagef("init needs something to start from: give --readings, --broker or both")
	case len(in.targets) == 0 && slices.ContainsFunc(in.files.labs, func(path string) bool { return slices.Contains(in.files.readings, path) }):
		return usagef("one file holds both readings and labs: name each column to estimate with --target")
	case in.duration <= 0:
		return usagef("--duration must be above zero, such as 30s")
	case in.broker != mqtt.Settings{} && in.broker.Validate() != nil:
		return usagef("%v", in.broker.Validate())
	}
	return nil
}

func (in *initialising) exists() error {
	return fmt.Errorf("%s exists and was left as it is: name another file, or replace it with --force", in.path)
}

func (in *initialising) run(cmd *cobra.Command, _ []string) error {
	if _, err := os.Stat(in.path); err == nil && !in.force {
		return in.exists() // before any time is spent
	}
	d := draft.New(in.plant, in.files.overrides, in.broker)
	if err := d.AddFiles(cmd.Context(), in.files.readings, in.files.labs, in.targets, cmd.ErrOrStderr()); err != nil {
		return err
	}
	if in.broker.Broker != "" {
		if err := in.listen(cmd, d); err != nil {
			return err
		}
	}
	text, err := d.Render()
	if err != nil {
		return err
	}
	cfg, err := config.Parse("the new config", text)
	if err != nil {
		return err
	}
	if in.path == "" {
		_, err := cmd.OutOrStdout().Write(text)
		return err
	}
	if err := in.write(text); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s (inputs: %d, targets: %d). Edit what it marks CHECK, then run: softsensor check --config %[1]s\n",
		in.path, len(cfg.Sensor.Inputs), len(cfg.Sensor.Targets))
	return nil
}

func (in *initialising) listen(cmd *cobra.Command, d *draft.Draft) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "Listening at %s for %s.\n", in.broker.Address(), in.duration)
	ctx, stop := context.WithTimeout(cmd.Context(), in.duration)
	defer stop()
	heard := discover.Discovery{Location: in.files.overrides.Location}
	err := mqtt.Listen(ctx, in.broker, in.topics, func(m payload.Message) {
		_, _ = heard.Hear(m) // a broker carries much that is no reading; listen shows why
	})
	if err != nil {
		return err
	}
	if len(heard.Inputs()) == 0 {
		return errors.New("no reading was heard: listen for longer with --duration, or see what arrives with 'softsensor listen'")
	}
	d.AddHeard(heard.Inputs(), heard.Targets())
	return nil
}

func (in *initialising) write(text []byte) error {
	mode := os.O_EXCL
	if in.force {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(in.path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return in.exists()
	}
	if err != nil {
		return fmt.Errorf("write the config: %w", err)
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
