package web

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"softsensor/sensor"
	"softsensor/sensor/replay"
	"softsensor/sensor/status"
)

const (
	// reportSlices leaves room to zoom in, at up to about 200 kB for each target.
	reportSlices = 2000
	// errorWindow is how many labs the running errors span.
	errorWindow = 20
)

// Report is what a backtest report is made from.
type Report struct {
	Plant, Version string
	Backtest       *replay.Backtest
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
	Zone     []zoneChange   `json:"zone"`
	Coverage float64        `json:"coverage"`
	Window   int            `json:"window"`
	Targets  []targetCharts `json:"targets"`
}

type targetCharts struct {
	chart
	Target   status.Target `json:"target"`
	Compared struct {
		Times     []float64     `json:"times"`
		Labs      status.Column `json:"labs"`
		Estimates status.Column `json:"estimates"`
		LastLabs  status.Column `json:"last_labs"`
	} `json:"compared"`
}

// WriteReport writes the report as one HTML file that needs nothing else.
func WriteReport(w io.Writer, r Report) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"number": figure, "percent": percent, "count": count,
		"share":       optional(percent),
		"correlation": optional(func(r float64) string { return fmt.Sprintf("%.2f", r) }),
	}).Parse(string(join("report/report.html")))
	if err != nil {
		return err
	}
	plant, css, js := r.Backtest.Settings, styles("report"), script("report")
	view := reportView{
		Plant: r.Plant, Version: r.Version, Period: period(r.Backtest), Coverage: plant.Model.Coverage, Window: errorWindow,
		Problems: dataProblems(r),
		Data:     reportData{Zone: zoneChanges(plant.Location), Coverage: plant.Model.Coverage, Window: errorWindow},
		Policy:   fmt.Sprintf("default-src 'none'; img-src data:; script-src '%s'; style-src '%s'", digest(js), digest(css)),
		Styles:   template.CSS(css), Script: template.JS(js),
	}
	for _, t := range r.Backtest.Targets {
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
		chart:  chart{thinned.Trend(), labsBetween(t.Results, firstTime, lastTime)},
		Target: status.Target{Name: target.Name, Unit: target.Unit, Limit: target.Limit},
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

// optional extends a format to absent numbers.
func optional(format func(float64) string) func(*float64) string {
	return func(v *float64) string {
		if v == nil {
			return "–"
		}
		return format(*v)
	}
}

// figure shows three significant figures, and every digit before the point.
var figure = optional(func(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0), 9), 64)
})

// percent keeps 0% and 100% for none and all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func count(n int) string { return humanize.Comma(int64(n)) }

func span(d time.Duration) string {
	size, unit := d.Seconds(), "s"
	switch {
	case d >= 48*time.Hour:
		size, unit = d.Hours()/24, "days"
	case d >= time.Hour:
		size, unit = d.Hours(), "h"
	case d >= time.Minute:
		size, unit = d.Minutes(), "min"
	}
	return fmt.Sprintf("%g\u00a0%s", math.Round(10*size)/10, unit)
}
