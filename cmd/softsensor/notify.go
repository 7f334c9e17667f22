package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"softsensor/config"
)

func init() { register(newNotifyCommand) }

func newNotifyCommand() *cobra.Command {
	notify := &cobra.Command{
		Use:     "notify",
		GroupID: groupSetUp,
		Short:   "Try the webhooks and email addresses that alarms go to",
		Example: "  softsensor notify test --config plant.yaml",
	}
	notify.AddCommand(withConfig(&cobra.Command{
		Use:   "test",
		Short: "Send a test message to each address",
		Long: `Test sends one message, marked as a test, to each item under notify, and says how
each went. The daemon need not run, and nothing is stored.`,
		Example: "  softsensor notify test --config plant.yaml",
	}, testNotifications))
	return notify
}

func testNotifications(cmd *cobra.Command, _ []string, cfg *config.Config) error {
	if len(cfg.Notify.Destinations) == 0 {
		return fmt.Errorf("%s has nothing under notify: add a webhook or an email address there", cfg.Path)
	}
	var failures []error
	for i, err := range cfg.Notify.Test(cmd.Context(), cfg.Sender()) {
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", cfg.Notify.Name(i), err))
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: sent\n", cfg.Notify.Name(i))
		}
	}
	return errors.Join(failures...)
}
