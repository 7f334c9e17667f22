package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/influx"
)

// influxImport reads the history that a plant already keeps in InfluxDB.
type influxImport struct {
	on bool
	// overrides holds the settings that were given as flags.
	overrides influx.Settings
	from, to  string
}

func (im *influxImport) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&im.on, "from-influxdb", false, "read the history from InfluxDB instead of files")
	flags.StringVar(&im.overrides.URL, "url", "", "the `address` of the InfluxDB that has the history (default: the config's)")
	flags.StringVar(&im.overrides.Bucket, "bucket", "", "the `name` of its bucket or database (default: the config's)")
	flags.StringVar(&im.overrides.TokenFile, "token-file", "", "a `file` that holds a token which may read it")
	flags.StringVar(&im.from, "from", "", "the `time` to read InfluxDB from, such as 2025-01-01 (default: its first)")
	flags.StringVar(&im.to, "to", "", "the `time` to read InfluxDB up to (default: its last)")
}

func (im *influxImport) reader(cfg *config.Config) (*influx.Reader, error) {
	s := im.overrides
	// The config's token is for the config's server alone.
	if cfg.InfluxDB != nil && (s.URL == "" || s.URL == cfg.InfluxDB.URL) {
		s = *cfg.InfluxDB
		s.Bucket, s.TokenFile = cmp.Or(im.overrides.Bucket, s.Bucket), cmp.Or(im.overrides.TokenFile, s.TokenFile)
	}
	if s.URL == "" || s.Bucket == "" {
		return nil, usagef("give --url and --bucket, or add an influxdb section to %s", cfg.Path)
	}
	if err := s.Validate(); err != nil {
		return nil, usagef("%v", err)
	}
	from, err := timeFlag(cfg, "from", im.from)
	if err != nil {
		return nil, err
	}
	to, err := timeFlag(cfg, "to", im.to)
	if err != nil {
		return nil, err
	}
	return influx.NewReader(s, from, to)
}

// read fetches every input and target that the database has, and prints where each was.
func (im *influxImport) read(cmd *cobra.Command, cfg *config.Config) (h history, err error) {
	r, err := im.reader(cfg)
	if err != nil {
		return h, err
	}
	tally := influxTally{out: cmd.OutOrStdout()}
	h.series = make([]sensor.Series, len(cfg.Sensor.Inputs))
	for i, in := range cfg.Sensor.Inputs {
		if in.Formula != nil {
			continue
		}
		series, where, err := r.Input(cmd.Context(), in.Name, cfg.Table.InputColumns[in.Name], cfg.InputHistory[i])
		if err := tally.note(in.Name, where, series.Times, err); err != nil {
			return h, err
		}
		h.series[i] = series
	}
	for i, target := range cfg.Sensor.Targets {
		offers, where, err := r.Labs(cmd.Context(), target, cfg.Table.TargetColumns[target.Name], cfg.TargetHistory[i])
		times := make([]int64, len(offers))
		for j, o := range offers {
			times[j] = o.SampledAt.UnixNano()
		}
		if err := tally.note(target.Name, where, times, err); err != nil {
			return h, err
		}
		h.labs = append(h.labs, offers...)
	}
	if !tally.found {
		return h, errors.New("none of the inputs and targets is in this database: check --bucket, or say where each is with its influxdb setting")
	}
	return h, nil
}

type influxTally struct {
	out   io.Writer
	found bool
}

// note prints what was read for one name. That the database lacks it is no failure.
func (t *influxTally) note(name, where string, times []int64, err error) error {
	if errors.Is(err, influx.ErrNotFound) {
		fmt.Fprintln(t.out, err)
		return nil
	}
	if err == nil {
		t.found = true
		at := func(i int) string { return utc(time.Unix(0, times[i])) }
		fmt.Fprintf(t.out, "%s: %d values, %s to %s, from %s\n", name, len(times), at(0), at(len(times)-1), where)
	}
	return err
}
