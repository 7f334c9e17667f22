// Softsensor estimates a wastewater plant's effluent quality between lab results.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // edge boxes often ship without a zone database

	"github.com/spf13/cobra"

	"softsensor/model/simd"
	"softsensor/sensor/memory"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	memory.Tune(memory.Command)
	simd.AccelerateGonum()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal asks for a clean stop; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Cobra's own errors have no type, so whatever fails before a command starts is wrong usage.
	started := false
	beforeEachRun(root, func() { started = true })

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "softsensor:", err)
	if started && !errors.As(err, new(usageError)) {
		return exitFailure
	}
	fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

func beforeEachRun(cmd *cobra.Command, hook func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			hook()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		beforeEachRun(sub, hook)
	}
}

// usageError is a mistake in the command line itself.
type usageError struct{ error }

// usagef returns an error that makes the program exit with the code for wrong usage.
func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}
