// Package report writes the reports, each one HTML file that loads nothing else.
package report

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/chart"
	"softsensor/sensor/replay"
	"softsensor/sensor/status"
)

//go:embed assets
var assets embed.FS

const (
	// reportSlices leaves room to zoom in, at up to about 200 kB for each target.
	reportSlices = 2000
	// errorWindow is how many labs the running errors span.
	errorWindow = 20
)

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

// reportView is what the template shows. All text and tables are in the HTML,
// so that a mail program's preview, which runs no script, shows them.
type reportView struct {
	Plant, Version, Period string
	Coverage               float64
	Window                 int
	Targets                []targetView
	Problems               []string
	Data                   reportData
	Policy                 string
	Styles                 template.CSS
	Script                 template.JS
}

// reportData is what the report's script draws.
type reportData struct {
	Zone     []chart.ZoneChange `json:"zone"`
	Coverage float64            `json:"coverage"`
	Window   int                `json:"window"`
	Targets  []targetCharts     `json:"targets"`
}

type targetCharts struct {
	chart.Data
	Target status.Target `json:"target"`
	// Scored holds, for each of Labs, the estimate that it was scored against.
	Scored struct {
		Values status.Column `json:"values"`
		Lower  status.Column `json:"lower"`
		Upper  status.Column `json:"upper"`
	} `json:"scored"`
	Compared struct {
		Times     []float64     `json:"times"`
		Labs      status.Column `json:"labs"`
		Estimates status.Column `json:"estimates"`
		LastLabs  status.Column `json:"last_labs"`
	} `json:"compared"`
}

// WriteBacktest writes the report as one HTML file that needs nothing else.
func WriteBacktest(w io.Writer, r Backtest) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"number": figure, "percent": percent, "count": count,
		"share":       optional(percent),
		"correlation": optional(func(r float64) string { return fmt.Sprintf("%.2f", r) }),
	}).Parse(string(chart.Join(assets, "backtest.html")))
	if err != nil {
		return err
	}
	plant, css, js := r.Result.Settings, chart.Styles(assets), chart.Script(assets)
	view := reportView{
		Plant: r.Plant, Version: r.Version, Period: period(r.Result), Coverage: plant.Model.Coverage, Window: errorWindow,
		Problems: dataProblems(r),
		Data:     reportData{Zone: chart.Zone(plant.Location), Coverage: plant.Model.Coverage, Window: errorWindow},
		Policy:   fmt.Sprintf("default-src 'none'; img-src data:; script-src '%s'; style-src '%s'", chart.Digest(js), chart.Digest(css)),
		Styles:   template.CSS(css), Script: template.JS(js),
	}
	for _, t := range r.Result.Targets {
		target := plant.Targets[plant.TargetIndex(t.Name)]
		view.Targets = append(view.Targets, viewTarget(r, target, t))
		view.Data.Targets = append(view.Data.Targets, chartTarget(plant.Step, target, t))
	}
	return page.Execute(w, view)
}

func chartTarget(step time.Duration, target sensor.Target, t replay.Target) targetCharts {
	thinned := status.NewDownsampler(step, reportSlices)
	for _, e := range t.Estimates {
		thinned.Add(e)
	}
	charts := targetCharts{
		Data:   chart.Data{Trend: thinned.Trend(), Labs: chart.LabsBetween(t.Results, time.Time{}, time.Unix(0, math.MaxInt64))},
		Target: status.Target{Name: target.Name, Unit: target.Unit, Limit: target.Limit, Floor: target.Floor},
	}
	scored := map[sample]sensor.Estimate{}
	for _, c := range t.Comparisons {
		scored[sampleOf(c.Result)] = c.Estimate
	}
	for _, r := range charts.Labs.Results {
		e, ok := scored[sampleOf(r)]
		if !ok {
			e = sensor.NoEstimate(r.SampledAt, r.Target)
		}
		charts.Scored.Values, charts.Scored.Lower, charts.Scored.Upper = append(charts.Scored.Values, e.Value), append(charts.Scored.Lower, e.Lower), append(charts.Scored.Upper, e.Upper)
	}
	columns := &charts.Compared
	for _, c := range t.Comparisons {
		if c.Result.Bound != sensor.Exact {
			continue // a bound is no point on either chart
		}
		columns.Times = append(columns.Times, status.Seconds(c.Result.SampledAt))
		columns.Labs = append(columns.Labs, c.Result.Value)
		columns.Estimates = append(columns.Estimates, c.Estimate.Value)
		columns.LastLabs = append(columns.LastLabs, c.LastLab)
	}
	return charts
}

func period(b *replay.Backtest) string {
	if len(b.Frames) == 0 {
		return "There are no readings."
	}
	s, first, last := b.Settings, b.Frames[0].Time, b.Frames[len(b.Frames)-1].Time
	return fmt.Sprintf("%s to %s %s · %d inputs · an estimate every %s · method %s",
		plantTime(s, first), plantTime(s, last), last.In(cmp.Or(s.Location, time.UTC)).Format("MST"), len(s.Inputs), span(s.Step), s.Model.Method)
}
