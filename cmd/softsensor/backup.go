package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/admin"
)

func init() {
	register(newBackupCommand)
	register(newRestoreCommand)
}

func newBackupCommand() *cobra.Command {
	return withAdmin(&cobra.Command{
		Use:     "backup FILE",
		GroupID: groupOperate,
		Short:   "Copy the whole store to a file",
		Long: `Backup writes the frames, labs, models and estimates, as of one moment, to one file.
The daemon may be running. It replaces an earlier backup of that name, and no other file.`,
		Example: "  softsensor backup /media/usb/mill1.db",
		Args:    takes(1, 1),
	}, admin.OpenExisting, func(cmd *cobra.Command, args []string, _ *config.Config, a *admin.Admin) error {
		if err := a.Backups.Write(cmd.Context(), args[0]); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Backed up to %s\n", args[0])
		return nil
	})
}

func newRestoreCommand() *cobra.Command {
	var force bool
	cmd := withConfig(&cobra.Command{
		Use:     "restore FILE",
		GroupID: groupOperate,
		Short:   "Replace the store with a backup",
		Long: `Restore checks a backup and makes it the store. A running daemon carries on from it.
The store that it replaces is kept in the state folder, so a restore can be undone.`,
		Example: "  softsensor restore /media/usb/mill1.db",
		Args:    takes(1, 1),
	}, func(cmd *cobra.Command, args []string, cfg *config.Config) error {
		former, err := admin.Restore(cmd.Context(), cfg.Admin(), args[0], force, commandOrigin())
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Restored %s\n", args[0])
		if former != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "The store that it replaced is kept as %s\n", former)
		}
		return nil
	})
	cmd.Flags().BoolVar(&force, "force", false, "restore a backup of another plant, or in other units")
	return cmd
}
