package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/spf13/cobra"

	"softsensor/config"
)

// withConfig gives cmd a --config flag, and runs it with that file loaded.
func withConfig(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, cfg *config.Config) error) *cobra.Command {
	path := cmd.Flags().StringP("config", "c", config.DefaultPath, "the plant's config `file`")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(*path)
		if err != nil {
			return err
		}
		return run(cmd, args, cfg)
	}
	return cmd
}

func loadConfig(path string) (*config.Config, error) {
	cfg, err := config.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no config at %s; name yours with --config, or write one with 'softsensor init'", path)
	}
	return cfg, err
}

// newLogger writes structured lines to the command's standard error.
func newLogger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
