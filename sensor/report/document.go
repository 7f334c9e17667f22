// Package report writes the backtest's report and the month's, each one HTML file that loads nothing else.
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
	"softsensor/sensor/status"
)

//go:embed assets
var assets embed.FS

// reportSlices leaves room to zoom in, at up to about 200 kB for each target.
const reportSlices = 2000

// Policy is the content security policy of a report, which allows only its own script and styles.
func Policy() string {
	return fmt.Sprintf("default-src 'none'; img-src data:; script-src '%s'; style-src '%s'", chart.Digest(chart.Script(assets)), chart.Digest(chart.Styles(assets)))
}

// document is what both reports have. All text and tables are in the HTML, so
// that a mail program's preview, which runs no script, shows them.
type document[Body any] struct {
	Title, Version string
	Body           Body
	Charts         charts
}

// charts is what the script draws.
type charts struct {
	Zone     []chart.ZoneChange `json:"zone"`
	Coverage float64            `json:"coverage"`
	Window   int                `json:"window"`
	Targets  []targetCharts     `json:"targets"`
}

func chartsOf(plant sensor.Settings, targets []targetCharts) charts {
	return charts{chart.Zone(plant.Location), plant.Model.Coverage, errorWindow, targets}
}

func (d document[Body]) write(w io.Writer, name string, plant sensor.Settings) error {
	page, err := template.New(name).Funcs(template.FuncMap{
		"number": figure, "figure": func(v float64) string { return figure(status.Number(v)) },
		"percent": percent, "share": optional(percent), "count": count, "span": span,
		"correlation": optional(func(r float64) string { return fmt.Sprintf("%.2f", r) }),
		"time":        func(t time.Time) string { return plantTime(plant, t) },
		"day":         func(t time.Time) string { return local(plant, t).Format("Mon 2") },
		"policy":      Policy,
		"styles":      func() template.CSS { return template.CSS(chart.Styles(assets)) },
		"script":      func() template.JS { return template.JS(chart.Script(assets)) },
	}).ParseFS(assets, "assets/parts.html", "assets/"+name)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}

type targetCharts struct {
	chart.Data
	Target status.Target `json:"target"`
	// Scored holds, for each of Labs, the estimate that it was scored against, and the last lab before it.
	Scored struct {
		Values   status.Column `json:"values"`
		Lower    status.Column `json:"lower"`
		Upper    status.Column `json:"upper"`
		LastLabs status.Column `json:"last_labs"`
	} `json:"scored"`
}

// sample tells one target's results apart.
type sample struct {
	id string
	at int64
}

func sampleOf(r sensor.Result) sample { return sample{r.ID, r.SampledAt.UnixNano()} }

func chartTarget(target sensor.Target, trend status.Trend, results []sensor.Result, compared []sensor.Comparison) targetCharts {
	charts := targetCharts{
		Data:   chart.Data{Trend: trend, Labs: chart.LabsBetween(results, time.Time{}, time.Unix(0, math.MaxInt64))},
		Target: status.Target{Name: target.Name, Unit: target.Unit, Limit: target.Limit, Floor: target.Floor},
	}
	bySample := map[sample]*sensor.Comparison{}
	for i, c := range compared {
		bySample[sampleOf(c.Result)] = &compared[i]
	}
	unscored, s := &sensor.Comparison{Estimate: sensor.NoEstimate(time.Time{}, target.Name), LastLab: math.NaN()}, &charts.Scored
	for _, r := range charts.Labs.Results {
		c := cmp.Or(bySample[sampleOf(r)], unscored)
		s.Values, s.LastLabs = append(s.Values, c.Estimate.Value), append(s.LastLabs, c.LastLab)
		s.Lower, s.Upper = append(s.Lower, c.Estimate.Lower), append(s.Upper, c.Estimate.Upper)
	}
	return charts
}

func verdictTone(v sensor.Verdict) status.Tone {
	return map[sensor.Verdict]status.Tone{sensor.NoSkill: status.Warning, sensor.Losing: status.Alarming}[v]
}
