package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/memory"
	"softsensor/sensor/replay"
	"softsensor/sensor/report"
	"softsensor/sensor/status"
	"softsensor/sensor/table"
)

func init() { register(newBacktestCommand) }

type backtesting struct {
	configs []string
	files   fileFlags
	report  string
	// csvs holds the path for each of backtestCSVs, or none.
	csvs [len(backtestCSVs)]string
}

func newBacktestCommand() *cobra.Command {
	var b backtesting
	cmd := &cobra.Command{
		Use:     "backtest",
		GroupID: groupSetUp,
		Short:   "Replay history to see how good the estimates would have been",
		Long: `Backtest replays past readings and labs through the daemon's own code. Each estimate
uses only what was known at its time, and is compared with the lab sampled then.
The yardstick is what a plant has without it: holding the last lab result.

Given two configs, it replays both and compares them on the labs that both score.

It needs no broker, database or store, and changes none.`,
		Example: `  softsensor backtest --config plant.yaml --readings history.csv --labs labs.xlsx
  softsensor backtest --config plant.yaml --readings 2025.csv --readings 2026.csv \
      --labs labs.xlsx#effluent --out estimates.csv --report report.html
  softsensor backtest --config plant.yaml --config trial.yaml --readings history.csv --labs labs.xlsx`,
		RunE: b.run,
	}
	cmd.Flags().StringArrayVarP(&b.configs, "config", "c", []string{config.DefaultPath}, "the plant's config `file`; give it twice to compare two")
	cobra.CheckErr(cmd.MarkFlagFilename("config", "yaml", "yml"))
	b.files.addTo(cmd)
	for i, c := range backtestCSVs {
		cmd.Flags().StringVar(&b.csvs[i], c.flag, "", "write "+c.what+" to this CSV `file`")
	}
	cmd.Flags().StringVar(&b.report, "report", "", "write a report to this HTML `file`; it also replays the two published methods")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if len(b.files.readings) == 0 || len(b.files.labs) == 0 {
			return usagef("a backtest needs both --readings and --labs; they may name the same file")
		}
		if len(b.configs) > 2 {
			return usagef("a backtest compares at most two configs")
		}
		if len(b.configs) == 2 && (b.report != "" || b.csvs != [len(backtestCSVs)]string{}) {
			return usagef("with two configs a backtest writes no files; backtest each alone for those")
		}
		return nil
	}
	return cmd
}

func (b *backtesting) run(cmd *cobra.Command, _ []string) (err error) {
	configs, results := make([]*config.Config, len(b.configs)), make([]*replay.Backtest, len(b.configs))
	for i, path := range b.configs {
		if configs[i], err = loadConfig(path); err != nil {
			return err
		}
	}
	if len(configs) == 1 {
		_, err = b.replay(cmd, configs[0])
		return err
	}
	for i, cfg := range configs {
		fmt.Fprintf(cmd.OutOrStdout(), "With %s:\n", b.configs[i])
		if results[i], err = b.replay(cmd, cfg); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout())
	}
	return printVersus(cmd.OutOrStdout(), b.configs, results[0], results[1])
}

// replay backtests one config, prints its scores and writes its files.
func (b *backtesting) replay(cmd *cobra.Command, cfg *config.Config) (*replay.Backtest, error) {
	if err := b.checkOutputs(cfg); err != nil {
		return nil, err
	}
	h, err := b.files.read(cmd, cfg)
	if err != nil {
		return nil, err
	}
	if err := checkOverlap(h, cfg.Sensor.Step); err != nil {
		return nil, err
	}
	result, err := replayWith(cmd, cfg.Sensor, replay.Options{Alarms: cfg.Alarms, OnlyScores: !cmd.Flags().Changed("forecasts")}, h)
	if err != nil {
		return nil, err
	}
	if err := printScores(cmd.OutOrStdout(), result); err != nil {
		return nil, err
	}
	for i, c := range backtestCSVs {
		if b.csvs[i] == "" {
			continue
		}
		if err := c.save(b.csvs[i], result); err != nil {
			return nil, fmt.Errorf("write the file for --%s: %w", c.flag, err)
		}
	}
	if b.report != "" {
		return result, b.writeReport(cmd, cfg, h, result)
	}
	return result, nil
}

// checkOutputs fails before the work, and keeps a slip from overwriting the history.
func (b *backtesting) checkOutputs(cfg *config.Config) error {
	sources := []string{cfg.Path}
	for _, f := range table.Paths(slices.Concat(b.files.readings, b.files.labs)) {
		sources = append(sources, f.Name())
	}
	flagOf := map[string]string{}
	for i, path := range append(b.csvs[:], b.report) {
		flag := "report"
		if i < len(backtestCSVs) {
			flag = backtestCSVs[i].flag
		}
		if other := flagOf[filepath.Clean(path)]; other != "" && path != "" {
			return usagef("--%s and --%s name the same file", other, flag)
		}
		flagOf[filepath.Clean(path)] = flag
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: its folder does not exist; create it first", path)
		}
		existing, err := os.Stat(path)
		if err == nil && slices.ContainsFunc(sources, func(source string) bool {
			info, err := os.Stat(source)
			return err == nil && os.SameFile(info, existing)
		}) {
			return usagef("%s is also read by this backtest; write to another file", path)
		}
	}
	return nil
}

// checkOverlap refuses labs and readings that have no time in common.
func checkOverlap(h history, step time.Duration) error {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range h.series {
		if len(s.Times) > 0 {
			first, last = min(first, s.Times[0]), max(last, s.Times[len(s.Times)-1])
		}
	}
	if slices.ContainsFunc(h.labs, func(l lab.Offer) bool {
		return l.SampledAt.Add(step).UnixNano() > first && l.SampledAt.Add(-step).UnixNano() < last
	}) {
		return nil
	}
	return errors.New("no lab was sampled during the period of the readings: export both for the same period, and check the dates printed above")
}

func replayWith(cmd *cobra.Command, s sensor.Settings, o replay.Options, h history) (*replay.Backtest, error) {
	labs, err := lab.FromFiles(s, h.labs)
	if err != nil {
		return nil, err
	}
	shown := showProgress(cmd.ErrOrStderr(), "Replaying with "+string(s.Model.Method))
	defer shown.end()
	o.Progress = func(done float64) { shown.set(done); memory.Loosen() }
	return replay.Run(cmd.Context(), s, h.series, labs, o)
}

func printScores(out io.Writer, b *replay.Backtest) error {
	w := newColumns(out)
	for _, t := range b.Targets {
		s := t.Score
		fmt.Fprintf(w, "\n%s: %d of %d labs compared with the estimate for their sample time\n", t.Name, s.Labs, len(t.Results))
		if s.Labs > 0 {
			fmt.Fprintln(w, "  \tRMSE\tMAE\tr")
			fmt.Fprintf(w, "  estimates (%s)\t%s\n", b.Settings.Model.Method, accuracyCells(s.Model))
			fmt.Fprintf(w, "  hold the last lab\t%s\n", accuracyCells(s.LastLab))
		}
		if s.Labs > 0 && !math.IsNaN(s.Coverage) {
			fmt.Fprintf(w, "  Coverage: %.1f%% of labs fell inside the %.0f%% interval.\n", 100*s.Coverage, 100*b.Settings.Model.Coverage)
		}
		if held := heldResults(t.Results); len(held) > 0 {
			fmt.Fprintf(w, "  Left out as likely typos: %d, the first %s sampled at %s.\n", len(held), figure(held[0].Value), utc(held[0].SampledAt))
		}
		fmt.Fprintf(w, "  %s\n  %s\n", qualityShares(t.Estimates), status.ScoreOf(s).Summary)
		printWarnings(w, t, b.Settings.Location)
		printForecastScores(w, t.ForecastScores)
	}
	return w.Flush()
}

func accuracyCells(a sensor.Accuracy) string {
	r := "-" // a constant has no correlation
	if !math.IsNaN(a.R) {
		r = fmt.Sprintf("%.3f", a.R)
	}
	return figure(a.RMSE) + "\t" + figure(a.MAE) + "\t" + r
}

func coverageCell(share float64) string {
	if math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// qualityShares describes the estimates from the first that has a number.
func qualityShares(estimates []sensor.Estimate) string {
	first := slices.IndexFunc(estimates, func(e sensor.Estimate) bool { return e.Quality != sensor.Bad })
	switch {
	case len(estimates) == 0:
		return "There is no estimate."
	case first < 0:
		return "There is no estimate: " + estimates[len(estimates)-1].Reasons.String() + "."
	}
	shares := map[sensor.Quality]float64{}
	each := 100 / float64(len(estimates)-first)
	for _, e := range estimates[first:] {
		shares[e.Quality] += each
	}
	text := fmt.Sprintf("From the first estimate at %s: %.1f%% good, %.1f%% uncertain, %.1f%% bad.",
		utc(estimates[first].Time), shares[sensor.Good], shares[sensor.Uncertain], shares[sensor.Bad])
	if cause, n := sensor.CommonestReason(estimates[first:]); n > 0 {
		text += fmt.Sprintf("\n  The commonest reason, in %.1f%% of them: %s.", each*float64(n), cause)
	}
	return text
}

func printForecastScores(w io.Writer, scores []sensor.ForecastScore) {
	if !slices.ContainsFunc(scores, func(s sensor.ForecastScore) bool { return s.Labs > 0 }) {
		return
	}
	fmt.Fprintln(w, "  forecasts\tRMSE\tholding the estimate\tcoverage\tverdict")
	for i, shown := range status.ForecastScoresOf(scores) {
		if s := scores[i]; s.Labs > 0 {
			fmt.Fprintf(w, "  %s ahead\t%s\t%s\t%s\t%s\n", shown.Horizon, figure(s.RMSE), figure(s.HeldRMSE), coverageCell(s.Coverage), shown.Summary)
		}
	}
}

func (b *backtesting) writeReport(cmd *cobra.Command, cfg *config.Config, h history, result *replay.Backtest) error {
	content := report.Backtest{Plant: cfg.Plant, Version: version(), Result: result, Problems: h.problems}
	for _, method := range []sensor.Method{sensor.SEL, sensor.PCALSSVM} {
		s := cfg.Sensor
		if s.Model.Method == method {
			continue
		}
		s.Model.Method, s.Horizons = method, nil
		other, err := replayWith(cmd, s, replay.Options{Alarms: cfg.Alarms}, h)
		if err != nil {
			return err
		}
		other.Frames = nil // the report needs only their scores
		for i := range other.Targets {
			other.Targets[i].Estimates, other.Targets[i].Influences = nil, nil
		}
		content.Others = append(content.Others, other)
	}
	var page bytes.Buffer
	if err := report.WriteBacktest(&page, content); err != nil {
		return err
	}
	if err := os.WriteFile(b.report, page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\nThe report is in %s.\n", b.report)
	return nil
}
