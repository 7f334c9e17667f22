package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/config/service"
	"softsensor/sensor/admin"
	"softsensor/sensor/estimator"
	"softsensor/sensor/notation"
	"softsensor/sensor/store"
)

func init() { register(newCheckCommand) }

func newCheckCommand() *cobra.Command {
	return withConfig(&cobra.Command{
		Use:     "check",
		GroupID: groupSetUp,
		Short:   "Check a config, and say what it does to the stored models",
		Long: `Check lists every mistake in a config with its line and its mend, reads the
secrets and certificates that it names, and says whether each stored model goes
on serving under it. For a config under /etc/softsensor it also checks that the
service may read those files, and that no other plant there has the same name,
port or store. It connects to no broker or database and changes nothing.`,
		Example: `  softsensor check --config plant.yaml
  sudo softsensor check && sudo systemctl restart softsensor`,
	}, func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		if err := checkSecrets(cfg); err != nil {
			return err
		}
		asService, err := service.Check(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		describeConfig(cmd.OutOrStdout(), cfg)
		if cfg.Packaged && !asService && os.Geteuid() != 0 {
			fmt.Fprintln(cmd.OutOrStdout(), "Use sudo to check that the service may read it too.")
		}
		return describeModels(cmd.OutOrStdout(), cfg)
	})
}

func checkSecrets(cfg *config.Config) error {
	var problems []error
	note := func(key string, err error) {
		if errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w, or check with sudo", err)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %s: %w", cfg.Path, key, err))
		}
	}
	if cfg.MQTT.Broker != "" {
		note("mqtt", cfg.MQTT.CheckFiles())
	}
	if cfg.InfluxDB != nil {
		note("influxdb", cfg.InfluxDB.CheckFiles())
	}
	note("http", cfg.Web.CheckFiles())
	note("notify", cfg.Notify.CheckFiles())
	return errors.Join(problems...)
}

func describeConfig(out io.Writer, cfg *config.Config) {
	line := func(label, text string) { fmt.Fprintf(out, "  %-12s %s\n", label, text) }
	plant := cfg.Sensor
	var inputs, targets []string
	for i, in := range plant.Inputs {
		switch {
		case in.Formula != nil:
			inputs = append(inputs, fmt.Sprintf("%s (%s)", in.Name, in.Derivation()))
		case in.LabDelay > 0:
			inputs = append(inputs, in.Name+" (from the lab)")
		default:
			inputs = append(inputs, noteIfEmpty(in.Name, cfg.Payload.Sources[i].Topic, "no topic"))
		}
	}
	for i, target := range plant.Targets {
		targets = append(targets, noteIfEmpty(target.Name, cfg.Payload.LabTopics[i], "no lab_topic"))
	}

	fmt.Fprintf(out, "%s is valid.\n", cfg.Path)
	line("Plant", cfg.Plant)
	line("Estimates", fmt.Sprintf("every %s, waiting %s for late readings, by the method %s",
		notation.FormatDuration(plant.Step), notation.FormatDuration(plant.Lateness), plant.Model.Method))
	line("Inputs", strings.Join(inputs, ", "))
	line("Targets", strings.Join(targets, ", "))
	if cfg.MQTT.Broker != "" {
		line("MQTT", cfg.MQTT.Address())
	} else {
		line("MQTT", "none, which will do for backtest and import but not for run")
	}
	if cfg.InfluxDB != nil {
		line("InfluxDB", cfg.InfluxDB.Address()+", bucket "+cfg.InfluxDB.Bucket)
	}
	if cfg.Web.Listen != "" {
		line("Status page", cfg.Web.Listen)
	}
	if n := len(cfg.Notify.Destinations); n > 0 {
		line("Notify", fmt.Sprintf("addresses: %d; try them with softsensor notify test", n))
	}
	line("State", cfg.Store.Dir)
}

func noteIfEmpty(name, value, note string) string {
	if value == "" {
		return name + " (" + note + ")"
	}
	return name
}

func describeModels(out io.Writer, cfg *config.Config) error {
	coverage, serving, err := admin.Check(cfg.Admin())
	switch {
	case errors.Is(err, store.ErrNoStore):
		fmt.Fprintln(out, "Nothing is stored yet, so no model is affected.")
		return nil
	case errors.Is(err, fs.ErrPermission):
		fmt.Fprintln(out, "This user may not read the stored models; use sudo to see what the config does to them.")
		return nil
	case err != nil:
		return err
	}
	for _, name := range coverage.Without {
		fmt.Fprintf(out, "%s has no history in the store.\n", name)
	}
	if len(coverage.Without) > 0 && len(coverage.Unclaimed) > 0 {
		fmt.Fprintf(out, "The store has history under names that the config lacks: %s. If you renamed one, keep its history with \"was: %s\".\n",
			strings.Join(coverage.Unclaimed, ", "), coverage.Unclaimed[0])
	}
	renamed := func(name, was string) {
		if was != "" && !slices.Contains(coverage.Without, name) {
			fmt.Fprintf(out, "%s keeps the history of its former name, %s.\n", name, was)
		}
	}
	for _, in := range cfg.Sensor.Inputs {
		renamed(in.Name, in.Was)
	}
	for _, t := range cfg.Sensor.Targets {
		renamed(t.Name, t.Was)
	}
	for _, s := range serving {
		fmt.Fprintf(out, "%s: %s.\n", s.Target, modelsFate(s))
	}
	return nil
}

func modelsFate(s admin.Serving) string {
	if s.Model == "" {
		return "no model is stored yet"
	}
	name, until := "model "+s.Model, "until a refit replaces it"
	if s.Pinned {
		name, until = "the pinned "+name, "until you unpin it"
	}
	switch s.Fitness {
	case estimator.Current:
		return name + " goes on serving"
	case estimator.NeedsRefit:
		return fmt.Sprintf("%s goes on serving as it was fitted, %s: %s", name, until, s.Why)
	default:
		return fmt.Sprintf("%s cannot serve, so estimates are bad until a refit replaces it: %s", name, s.Why)
	}
}
