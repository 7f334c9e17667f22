package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"softsensor/sensor/replay"
	"softsensor/sensor/status"
)

// errorWindow is how many labs the running errors span.
const errorWindow = 20

// Backtest is what a backtest report is made from.
type Backtest struct {
	Plant, Version string
	Result         *replay.Backtest
	// Others are backtests of the same history with other methods. Only their
	// settings and their targets' names and comparisons are read.
	Others []*replay.Backtest
	// Problems lists what was wrong with the files, a sentence each.
	Problems []string
}

type backtestView struct {
	Period   string
	Zone     *time.Location
	Coverage float64
	Window   int
	Targets  []targetView
	Problems []string
}

// WriteBacktest writes the report as one HTML file.
func WriteBacktest(w io.Writer, r Backtest) error {
	plant := r.Result.Settings
	view := backtestView{Period: period(r.Result), Zone: plant.Location, Coverage: plant.Model.Coverage, Window: errorWindow, Problems: dataProblems(r)}
	var targets []targetCharts
	for _, t := range r.Result.Targets {
		target, thinned := plant.Targets[plant.TargetIndex(t.Name)], status.NewDownsampler(plant.Step, reportSlices)
		for _, e := range t.Estimates {
			thinned.Add(e)
		}
		view.Targets = append(view.Targets, viewTarget(r, target, t))
		targets = append(targets, chartTarget(target, thinned.Trend(), t.Results, t.Comparisons))
	}
	title := strings.TrimSuffix("Backtest of "+r.Plant, " of ")
	return document[backtestView]{title, r.Version, view, chartsOf(plant, targets)}.write(w, "backtest.html", plant)
}

func period(b *replay.Backtest) string {
	if len(b.Frames) == 0 {
		return "There are no readings."
	}
	s, first, last := b.Settings, b.Frames[0].Time, b.Frames[len(b.Frames)-1].Time
	return fmt.Sprintf("%s to %s %s · %d inputs · an estimate every %s · method %s",
		plantTime(s, first), plantTime(s, last), local(s, last).Format("MST"), len(s.Inputs), span(s.Step), s.Model.Method)
}
