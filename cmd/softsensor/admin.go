package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/notation/timestamp"
)

// withAdmin is withConfig for a command that works on the plant's store.
// open is one of the admin package's Open functions.
func withAdmin(cmd *cobra.Command, open func(admin.Settings) (*admin.Admin, error),
	run func(cmd *cobra.Command, args []string, cfg *config.Config, a *admin.Admin) error) *cobra.Command {
	return withConfig(cmd, func(cmd *cobra.Command, args []string, cfg *config.Config) error {
		a, err := open(cfg.Admin())
		if err != nil {
			return err
		}
		if a.Absent != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "Note:", a.Absent)
		}
		return errors.Join(run(cmd, args, cfg, a), a.Close())
	})
}

// commandOrigin says, for the audit trail, who runs the command.
func commandOrigin() string {
	name := os.Getenv("SUDO_USER")
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	return "command line " + cmp.Or(name, "user "+strconv.Itoa(os.Getuid()))
}

// byCommand completes a request that the flags have begun.
func byCommand(r admin.Request) admin.Request {
	r.Door, r.Origin = sensor.ByCommand, commandOrigin()
	return r
}

// takes accepts from least to most arguments, and otherwise shows the command's form.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usagef("the form is: %s", cmd.UseLine())
		}
		return nil
	}
}

// namedTargets returns the target that the first argument names, or else all.
func namedTargets(cfg *config.Config, args []string) ([]sensor.Target, error) {
	if len(args) == 0 {
		return cfg.Admin().Targets("")
	}
	return cfg.Admin().Targets(args[0])
}

// oneTarget returns the target that the first argument names, or the only one.
func oneTarget(cfg *config.Config, args []string) (sensor.Target, error) {
	targets, err := namedTargets(cfg, args)
	if err != nil {
		return sensor.Target{}, err
	}
	if len(targets) > 1 {
		return sensor.Target{}, usagef("name the target, such as %s", targets[0].Name)
	}
	return targets[0], nil
}

func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// figure spells a number to four significant digits, without an exponent for large ones.
func figure(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 4, 64), 64) // it was a number a moment ago
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// timeFlag reads a flag's time in the plant's zone; an empty one gives the zero time.
// A bare date after --to takes in that whole day.
func timeFlag(cfg *config.Config, name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	parse := timestamp.Parser.Parse
	if name == "to" {
		parse = timestamp.Parser.ParseEnd
	}
	t, err := parse(timestamp.Parser{Location: cfg.Sensor.Location, Order: cfg.Table.DateOrder}, text)
	if err != nil {
		return t, usagef("--%s: %v", name, err)
	}
	return t, nil
}
