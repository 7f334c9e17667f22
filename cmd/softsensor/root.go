package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// The headings under which the help lists commands, for a command's GroupID.
const (
	groupSetUp   = "set-up"
	groupOperate = "operate"
)

// commands holds a constructor per command; each command's file adds its own.
var commands []func() *cobra.Command

// register adds a command to the program. Call it from init.
func register(newCommand func() *cobra.Command) {
	commands = append(commands, newCommand)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "softsensor",
		Short: "Estimate a wastewater plant's effluent quality between lab results",
		Long: `Softsensor reads a plant's sensors from MQTT, estimates effluent quality at every
step, publishes the estimates to MQTT and InfluxDB, and learns from each lab result.

It exits with 0 on success, 1 on failure and 2 on wrong usage.`,
		Example: `  softsensor demo
  softsensor check --config plant.yaml
  softsensor backtest --config plant.yaml --readings history.csv --labs labs.xlsx
  softsensor run --config plant.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(versionLine())
	root.AddGroup(
		&cobra.Group{ID: groupSetUp, Title: "Try it and set it up:"},
		&cobra.Group{ID: groupOperate, Title: "Run it and look after it:"},
	)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		refuseStrayArguments(cmd)
	}
	return root
}

func subcommands(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return names
}

// refuseStrayArguments overrides cobra's defaults: a command ignores words it does
// not expect, and a mistyped subcommand or help topic prints help and succeeds.
func refuseStrayArguments(cmd *cobra.Command) {
	names := subcommands(cmd)
	for _, sub := range cmd.Commands() {
		refuseStrayArguments(sub)
	}
	if len(names) > 0 && !cmd.Runnable() {
		cmd.Args, cmd.FParseErrWhitelist.UnknownFlags = cobra.ArbitraryArgs, true // the flags are the missing subcommand's
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			return usagef("%s needs one of: %s", cmd.Name(), strings.Join(names, ", "))
		}
	}
	if cmd.Name() == "help" {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			_, _, err := cmd.Root().Find(args)
			return err
		}
	}
	if cmd.Args == nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unexpected argument %q for %s", args[0], cmd.Name())
			}
			return nil
		}
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
}
