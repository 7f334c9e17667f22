package main

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/daemon"
	"softsensor/sensor/memory"
)

func init() { register(newRunCommand) }

func newRunCommand() *cobra.Command {
	var verbose bool
	cmd := withConfig(&cobra.Command{
		Use:     "run",
		GroupID: groupOperate,
		Short:   "Run the daemon",
		Long: `Run reads the plant's sensors and labs from MQTT, and publishes an estimate at every step.

It waits for a broker or an InfluxDB that is away, and logs to standard error.
Stop it with Ctrl-C or SIGTERM; it carries on where it stopped.`,
		Example: "  softsensor run --config plant.yaml",
	}, func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		if cfg.MQTT.Broker == "" {
			return fmt.Errorf(`%s has no mqtt section, which run needs; add mqtt: {broker: "tcp://127.0.0.1:1883"}`, cfg.Path)
		}
		defer memory.Tune(memory.Daemon)()
		level := slog.LevelInfo
		if verbose {
			level = slog.LevelDebug
		}
		return daemon.Run(cmd.Context(), cfg.Settings, daemon.Options{Log: newLogger(cmd, level), Version: version()})
	})
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also log why a message gave no reading")
	return cmd
}
