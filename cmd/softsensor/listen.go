package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor/discover"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
)

func init() { register(newListenCommand) }

// brokerFlags lets a command reach a broker without a config.
func brokerFlags(cmd *cobra.Command, s *mqtt.Settings) {
	flags := cmd.Flags()
	flags.StringVar(&s.Broker, "broker", "", "the MQTT broker's `url`, such as tcp://127.0.0.1:1883")
	flags.StringVar(&s.Username, "username", "", "the `user` to log in to the broker as")
	flags.StringVar(&s.PasswordFile, "password-file", "", "a `file` that holds the user's password")
	flags.StringVar(&s.CAFile, "ca-file", "", "a `file` of certificates to trust, for an ssl:// broker")
	flags.StringVar(&s.CertFile, "cert-file", "", "a `file` that holds a client certificate")
	flags.StringVar(&s.KeyFile, "key-file", "", "a `file` that holds the client certificate's key")
}

type listening struct {
	broker   mqtt.Settings
	topics   []string
	duration time.Duration
	count    int
}

func newListenCommand() *cobra.Command {
	var l listening
	cmd := withConfig(&cobra.Command{
		Use:     "listen",
		GroupID: groupSetUp,
		Short:   "Show what arrives from the broker, and how it is decoded",
		Long: `Listen prints each MQTT message with the readings and labs in it, or why there are none.

With a config it decodes as the daemon would. With --broker alone it guesses the
format, and prints the settings for each value the first time it is heard.

It stores and publishes nothing, and can run beside the daemon. Stop it with Ctrl-C.`,
		Example: `  softsensor listen --broker tcp://gateway:1883 --topic 'plant/#'
  softsensor listen --config plant.yaml --duration 1m`,
	}, func(cmd *cobra.Command, _ []string, cfg *config.Config) error { return l.withConfig(cmd, cfg) })
	brokerFlags(cmd, &l.broker)
	cmd.Flags().StringArrayVarP(&l.topics, "topic", "t", nil, "a topic `filter`, which may be repeated (default: the config's topics, or #)")
	cmd.Flags().DurationVar(&l.duration, "duration", 0, "stop after this long, such as 30s")
	cmd.Flags().IntVarP(&l.count, "count", "n", 0, "stop after this many messages")

	loadConfig := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := l.check(); err != nil {
			return err
		}
		if _, err := os.Stat(config.DefaultPath); cmd.Flags().Changed("config") || l.broker.Broker == "" && !errors.Is(err, fs.ErrNotExist) {
			return loadConfig(cmd, args)
		}
		if l.broker.Broker == "" {
			return usagef("say where to listen, with --broker or --config")
		}
		_, err := l.run(cmd, []string{"#"}, discover.NewGuessingView(cmd.OutOrStdout()).Show)
		return err
	}
	return cmd
}

func (l *listening) check() error {
	for _, topic := range l.topics {
		if err := payload.CheckFilter(topic); err != nil {
			return usagef("--topic: %v", err)
		}
	}
	switch {
	case l.count < 0 || l.duration < 0:
		return usagef("--count and --duration cannot be negative")
	case l.broker == mqtt.Settings{}:
	case l.broker.Broker == "":
		return usagef("the login and certificate flags go with --broker; a config has its own under mqtt")
	case l.broker.Validate() != nil:
		return usagef("%v", l.broker.Validate())
	}
	return nil
}

func (l *listening) withConfig(cmd *cobra.Command, cfg *config.Config) error {
	if l.broker.Broker == "" {
		if cfg.MQTT.Broker == "" {
			return fmt.Errorf("%s has no mqtt section; add one, or give --broker", cfg.Path)
		}
		l.broker = cfg.MQTT
	}
	view, err := discover.NewConfiguredView(cmd.OutOrStdout(), cfg.Sensor, cfg.Payload)
	if err != nil {
		return err
	}
	if len(view.Filters())+len(l.topics) == 0 {
		return fmt.Errorf("%s gives no input a topic; add them, or give --topic", cfg.Path)
	}
	heard, err := l.run(cmd, view.Filters(), view.Show)
	if heard > 0 {
		view.SumUp()
	}
	return err
}

func (l *listening) run(cmd *cobra.Command, filters []string, show func(payload.Message)) (heard int, err error) {
	if len(l.topics) > 0 {
		filters = l.topics
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if l.duration > 0 {
		defer time.AfterFunc(l.duration, stop).Stop()
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Listening at %s to %.200q. Ctrl-C stops.\n", l.broker.Address(), filters[:min(len(filters), 8)])
	err = mqtt.Listen(ctx, l.broker, filters, func(m payload.Message) {
		show(m)
		if heard++; heard == l.count {
			stop()
		}
	})
	if err == nil && heard == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "Nothing arrived. Check the topics' spelling and letter case, and that the broker lets this user read them.")
	}
	return heard, err
}
