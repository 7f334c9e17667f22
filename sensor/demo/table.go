package demo

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/daemon"
	"softsensor/sensor/plant"
)

const (
	// recall is how far back the view keeps estimates to set beside labs,
	// and how much of the warm-up's labs it shows.
	recall   = 24 * time.Hour
	rowEvery = time.Hour
	// shownHorizon is the forecast that stands beside each estimate.
	shownHorizon = 6 * time.Hour
	// headingEvery repeats the heading before it scrolls out of a small terminal.
	headingEvery = 20
)

// table prints a table with a column per target: a row of estimates and forecasts for each
// hour, and for each lab a row that sets it beside the estimate.
type table struct {
	out      io.Writer
	settings daemon.Settings
	// start ends the warm-up, and now stamps the newest estimates.
	start, now time.Time
	recent     []sensor.Estimate
	unreported []sensor.Lab
	tallies    map[string]*tally
	rows       int
}

// tally sums a target's errors against the labs.
type tally struct {
	labs                      int
	last, ofEstimates, ofLast float64
}

func newTable(out io.Writer, settings daemon.Settings, start time.Time) *table {
	return &table{out: out, settings: settings, start: start, tallies: map[string]*tally{}}
}

func (v *table) introduce(page string) {
	fmt.Fprintf(v.out, `A simulated paper mill's treatment plant, at one hour a second. Ctrl-C ends it.
The lab samples every 8 hours and reports hours later; the sensor fills the gaps.
After -> is the forecast for 6 hours on. Watch cod: an overload reaches the inlet in 3 hours.

  Status page  %s
  MQTT broker  %s, topics softsensor/%s/#
`, page, v.settings.MQTT.Broker, v.settings.Plant)
	if db := v.settings.InfluxDB; db != nil {
		fmt.Fprintf(v.out, "  InfluxDB     %s, bucket %s\n", db.Address(), db.Bucket)
	}
}

// expect notes labs, to be shown when the estimates reach the time of their report.
func (v *table) expect(labs []sensor.Lab) { v.unreported = append(v.unreported, labs...) }

func (v *table) show(out plant.Output) error {
	for _, t := range out.Targets {
		v.recent, v.now = append(v.recent, t.Estimate), t.Estimate.Time
	}
	targets := v.settings.Sensor.Targets
	// Every sample is analysed for all the targets, and reported at once.
	for len(v.unreported) >= len(targets) && !v.unreported[0].ReportedAt.After(v.now) {
		if err := v.showLabs(v.unreported[:len(targets)]); err != nil {
			return err
		}
		v.unreported = v.unreported[len(targets):]
	}
	v.recent = slices.DeleteFunc(v.recent, func(old sensor.Estimate) bool { return v.now.Sub(old.Time) > recall })
	if v.now.Before(v.start) {
		return nil
	}
	if err := v.showWarnings(out.Alarms); err != nil {
		return err
	}
	if !v.now.Equal(v.start) && !v.now.Truncate(rowEvery).Equal(v.now) {
		return nil
	}
	var cells []string
	shown := slices.Index(v.settings.Sensor.Horizons, shownHorizon)
	for i, t := range out.Targets {
		cells = append(cells, estimateCell(t.Estimate, t.Forecasts[shown], *targets[i].Limit))
	}
	return v.row(weekTime(v.now), cells)
}

func (v *table) showWarnings(changes []sensor.Alarm) error {
	for _, a := range changes {
		if a.Active && a.Name == sensor.ExceedanceAhead {
			if _, err := fmt.Fprintf(v.out, "! %s.\n", strings.NewReplacer("; ", ";\n  ", ". ", ".\n  ").Replace(a.Message)); err != nil {
				return err
			}
		}
	}
	return nil
}

func estimateCell(e sensor.Estimate, f sensor.Forecast, limit float64) string {
	note := string(e.Quality)
	if e.Value > limit {
		note = "OVER"
		if e.Quality != sensor.Good {
			note += "?"
		}
	}
	switch {
	case math.IsNaN(e.Value):
		return fmt.Sprintf("%5s  %s", "", note)
	case math.IsNaN(e.Lower):
		return fmt.Sprintf("%5.1f       -> %3.0f %s", e.Value, f.Value, note)
	}
	return fmt.Sprintf("%5.1f ±%-4.1f -> %3.0f %s", e.Value, (e.Upper-e.Lower)/2, f.Value, note)
}

func (v *table) showLabs(labs []sensor.Lab) error {
	var cells []string
	for _, lab := range labs {
		cell := fmt.Sprintf("%5.1f", lab.Value)
		i := slices.IndexFunc(v.recent, func(e sensor.Estimate) bool { return e.Target == lab.Target && e.Time.Equal(lab.SampledAt) })
		if sums := v.tallies[lab.Target]; sums == nil {
			v.tallies[lab.Target] = new(tally)
		} else if i >= 0 && !math.IsNaN(v.recent[i].Value) {
			cell += fmt.Sprintf(" estimate was %.1f", v.recent[i].Value)
			sums.labs++
			sums.ofEstimates += math.Abs(v.recent[i].Value - lab.Value)
			sums.ofLast += math.Abs(sums.last - lab.Value)
		}
		v.tallies[lab.Target].last = lab.Value
		cells = append(cells, cell)
	}
	if v.start.Sub(labs[0].ReportedAt) > recall {
		return nil
	}
	return v.row("> lab of "+weekTime(labs[0].SampledAt), cells)
}

func weekTime(t time.Time) string { return t.Local().Format("Mon 15:04") }

func (v *table) row(label string, cells []string) error {
	var text string
	if v.rows%headingEvery == 0 {
		var headings []string
		for _, target := range v.settings.Sensor.Targets {
			headings = append(headings, fmt.Sprintf("%s in %s, limit %v", target.Name, target.Unit, *target.Limit))
		}
		text = "\n" + tableLine("plant time", headings)
	}
	v.rows++
	_, err := io.WriteString(v.out, text+tableLine(label, cells))
	return err
}

func tableLine(label string, cells []string) string {
	line := fmt.Appendf(nil, "%18s", label)
	for _, cell := range cells {
		line = fmt.Appendf(line, "  %-29s", cell)
	}
	return strings.TrimRight(string(line), " ") + "\n"
}

func (v *table) conclude() {
	fmt.Fprintln(v.out)
	for _, target := range v.settings.Sensor.Targets {
		if t := v.tallies[target.Name]; t != nil && t.labs > 0 {
			fmt.Fprintf(v.out, "%s: over %d simulated labs, off by %.1f %s on average; the last lab, by %.1f.\n",
				target.Name, t.labs, t.ofEstimates/float64(t.labs), target.Unit, t.ofLast/float64(t.labs))
		}
	}
	fmt.Fprintln(v.out, "To try it on your own plant's history: softsensor init --help")
}
