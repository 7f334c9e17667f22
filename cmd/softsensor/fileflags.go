package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/table"
)

// fileFlags are the flags of the commands that read history and lab files.
type fileFlags struct {
	readings, labs []string
	// overrides holds the settings that were given as flags.
	overrides   table.Settings
	zone        string
	roles, keep []string
}

func (f *fileFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.readings, "readings", nil, "a `file` of sensor history (CSV, TSV or xlsx); may be repeated")
	flags.StringArrayVar(&f.labs, "labs", nil, "a `file` of lab results (CSV, TSV or xlsx); may be repeated")
	flags.StringVar(&f.overrides.Sheet, "sheet", "", "the `name` of the sheet to read, or * for all that fit; for one file, write book.xlsx#name")
	flags.StringVar(&f.overrides.TimeColumn, "time-column", "", "the `name` of the column of times, if a file has several")
	flags.StringVar((*string)(&f.overrides.DateOrder), "date-order", "", "the `order` of dates that fit several: dmy, mdy or ymd")
	flags.StringVar(&f.overrides.TimeFormat, "time-format", "", "the `format` of unusually spelt times, such as 'D-%d/%m/%y'")
	flags.StringVar((*string)(&f.overrides.Decimal), "decimal", "", "the decimal `mark` of numbers such as 1,234: point or comma")
	flags.StringVar(&f.zone, "timezone", "", "the `zone` of times without an offset, such as Europe/Madrid (default: the plant's)")
	flags.StringArrayVar(&f.roles, "role", nil, "`column=role`, by header or position, such as Crew=ignore or 4=time; may be repeated")
	flags.StringArrayVar(&f.keep, "keep", nil, "`column=value` reads only the rows with that value, such as Site=Outfall; may be repeated")
	for flag, values := range map[string][]string{"date-order": {"dmy", "mdy", "ymd"}, "decimal": {"point", "comma"}} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	// A shell pattern such as --readings *.csv expands to one flag and loose names.
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usagef("unexpected argument %q: give each file its own --readings or --labs, or put a pattern in quotes, like --readings '*.csv'", args[0])
		}
		return f.check()
	}
}

func (f *fileFlags) check() (err error) {
	if f.zone != "" {
		if f.overrides.Location, err = time.LoadLocation(f.zone); err != nil {
			return usagef("--timezone: %q is not a time zone; write a name like Europe/Madrid or UTC", f.zone)
		}
	}
	f.overrides.Roles, f.overrides.Keep = map[string]table.Role{}, map[string][]string{}
	for _, pair := range f.roles {
		column, role, _ := strings.Cut(pair, "=")
		f.overrides.Roles[column] = table.Role(strings.ToLower(role))
	}
	for _, pair := range f.keep {
		column, value, ok := strings.Cut(pair, "=")
		if !ok {
			return usagef("--keep %s: write the column, = and the value, such as Site=Outfall", pair)
		}
		f.overrides.Keep[column] = append(f.overrides.Keep[column], value)
	}
	if err := f.overrides.Validate(); err != nil {
		return usagef("%v", err)
	}
	return nil
}

// reader reads with the config's settings, except where a flag gives another.
func (f *fileFlags) reader(cfg *config.Config) table.Reader {
	s, o := cfg.Table, f.overrides
	s.Sheet, s.TimeColumn, s.TimeFormat = cmp.Or(o.Sheet, s.Sheet), cmp.Or(o.TimeColumn, s.TimeColumn), cmp.Or(o.TimeFormat, s.TimeFormat)
	s.DateOrder, s.Decimal, s.Location = cmp.Or(o.DateOrder, s.DateOrder), cmp.Or(o.Decimal, s.Decimal), cmp.Or(o.Location, s.Location)
	s.Roles, s.Keep = overlay(s.Roles, o.Roles), overlay(s.Keep, o.Keep)
	s.Sentinels = map[string][]float64{}
	for i, source := range cfg.Payload.Sources {
		if source.Scale == nil && source.Offset == 0 { // files hold scaled values, and sentinels are as sent
			s.Sentinels[cfg.Sensor.Inputs[i].Name] = source.Sentinels
		}
	}
	return table.Reader{Plant: cfg.Sensor, Settings: s}
}

func overlay[T any](under, over map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// history is what was read for a backtest or an import.
type history struct {
	// series is nil if no readings were asked for.
	series []sensor.Series
	labs   []lab.Offer
	// problems says what was left out, a sentence each.
	problems []string
}

// read reads the files and prints what each held. Labs go first: they are
// quick, so a mistake in them shows at once.
func (f *fileFlags) read(cmd *cobra.Command, cfg *config.Config) (h history, err error) {
	r := f.reader(cfg)
	var readings, labs table.Summary
	if len(f.labs) > 0 {
		if h.labs, labs, err = r.Offers(cmd.Context(), table.Paths(f.labs)...); err != nil {
			return h, err
		}
	}
	if len(f.readings) > 0 {
		shown := showProgress(cmd.ErrOrStderr(), "Reading")
		h.series, readings, err = r.Readings(cmd.Context(), table.Paths(f.readings)...)
		if shown.end(); err != nil {
			return h, err
		}
	}
	fmt.Fprint(cmd.OutOrStdout(), readings.String(), labs.String())
	shared := readings.Shared(labs)
	for _, problem := range shared {
		fmt.Fprintln(cmd.OutOrStdout(), problem)
	}
	h.problems = slices.Concat(shared, readings.Problems(), labs.Problems())
	return h, nil
}
