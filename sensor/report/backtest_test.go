package report

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/replay"
	"softsensor/sensor/score"
	"softsensor/sensor/simulate"
	"softsensor/sensor/testbed/browser"
)

const day = 24 * time.Hour

var start = time.Date(2026, 10, 28, 11, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, r Backtest) string {
	t.Helper()
	var file bytes.Buffer
	must(t, WriteBacktest(&file, r))
	return file.String()
}

func openReport(t *testing.T, r Backtest) *browser.Tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, []byte(render(t, r)), 0o600))
	return browser.Open(t, "file://"+path)
}

// backtests replays a simulated history with the default and both published methods.
func backtests(t *testing.T, history simulate.History) Backtest {
	t.Helper()
	var all []*replay.Backtest
	for _, method := range []sensor.Method{sensor.Stack, sensor.SEL, sensor.PCALSSVM} {
		plant := simulate.Settings()
		plant.Model.Method = method
		backtest, err := replay.Run(t.Context(), plant, history.Series, history.Labs, replay.Options{})
		must(t, err)
		all = append(all, backtest)
	}
	return Backtest{Plant: "simulated mill", Version: "1.2.3", Result: all[0], Others: all[1:]}
}

func TestReportInABrowser(t *testing.T) {
	history := simulate.New(1, start).Run(40 * day)
	for _, input := range history.Series {
		for row := 2000; row < 2150; row++ {
			input.Values[row] = math.NaN()
		}
	}
	typo := slices.IndexFunc(history.Labs, func(l sensor.Lab) bool { return l.Target == "cod" && l.SampledAt.After(start.Add(30*day)) })
	history.Labs[typo].Value = 777
	report := backtests(t, history)
	report.Problems = []string{"labs.csv line 7: " + browser.Markup}
	b := openReport(t, report)
	score := report.Result.Targets[0].Score
	b.See(".verdict", "cod The estimates beat holding the last lab", figure(&score.Model.RMSE), fmt.Sprintf("On %d labs", score.Labs))
	b.See("#target-0", "No estimate", "Held lab", "The whole history", "cod_in")
	judged := report.Result.Targets[0].Judgements[0]
	b.See(".panel", fmt.Sprintf("%d of %d samples broke", len(judged.Exceedances()), len(judged.Occasions)), judged.Verdict(report.Result.Settings.Location))
	b.See("#target-0", fmt.Sprint("as configured ", judged.Trials[0].Caught, judged.Trials[0].Missed, judged.Trials[0].False))
	b.Miss("#target-0", "(sel)", "Members")
	b.See("#appendix", "(sel)", "(pca-lssvm)", "Holding the last lab", "Members of the ensemble for cod")
	b.See(".problems", browser.Markup, "No usable reading for part of the time (missing 4%): flow_in, cod_in", "cod 777 sampled")
	b.CheckNoMarkup()
	b.Print("report")
	b.CheckLayouts("report")
	b.WaitFor(`[...document.querySelectorAll("canvas")].filter((c) =>
		c.getContext("2d").getImageData(c.width / 3, 0, 40, c.height - 60).data.some((byte, i, all) => i % 4 == 2 && byte > all[i - 2] + 40)).length === 6`)
	if loaded := browser.Evaluate[int](b, `performance.getEntriesByType("resource").length`); loaded > 0 {
		t.Errorf("the report loads %d other files", loaded)
	}
	b.WaitFor(`document.querySelector(".chart").ariaLabel.includes("from 28 Oct 2026")`)
	compared := report.Result.Targets[0].Comparisons
	last := compared[len(compared)-1]
	b.On(".chart", "e.focus()")
	b.Press(browser.ArrowUp)
	b.See(".readout", fmt.Sprint("Lab ", last.Result.Value), "Estimate for it "+notation.Rounded(last.Estimate.Value, last.Estimate.Upper-last.Estimate.Lower))
	b.Click(`[aria-label="Zoom in"]`)
	b.WaitFor(`document.querySelector(".chart").ariaLabel.includes("from 7 Nov 2026")`)
}

func TestReportWithTooFewLabs(t *testing.T) {
	b := openReport(t, backtests(t, simulate.New(1, start).Run(day)))
	b.See("body", "Too early to tell", "No estimate could be made", "more lab")
	if text := b.Text("body"); strings.Contains(text, "NaN") {
		t.Errorf("the report shows %s", text)
	}
}

// biased makes a backtest with a lab of 50 at every eighth hour, whose estimates
// are off by bias. The first labs have no estimate.
func biased(method sensor.Method, length time.Duration, bias func(lab int) float64, firstLab int) *replay.Backtest {
	backtest, target := &replay.Backtest{Settings: simulate.Settings()}, replay.Target{Name: "cod"}
	backtest.Settings.Model.Method = method
	for row := range int(length / simulate.Step) {
		lab := row / 32
		e := sensor.Estimate{Time: start.Add(time.Duration(row) * simulate.Step), Value: 50 + bias(lab), Lower: 40 + math.Sin(float64(row)), Upper: 60, Quality: sensor.Good}
		target.Estimates = append(target.Estimates, e)
		if row%32 == 0 && lab >= firstLab {
			result := sensor.Result{Lab: sensor.Lab{SampledAt: e.Time, Value: 50}, Status: sensor.LabOK}
			target.Results = append(target.Results, result)
			target.Comparisons = append(target.Comparisons, sensor.Comparison{Result: result, Estimate: e, LastLab: 57, MeanLab: 58})
		}
	}
	target.Score = score.Summarise(target.Comparisons)
	target.Influences = func() []sensor.Influence { return nil }
	backtest.Targets = []replay.Target{target}
	return backtest
}

func TestMethodsAreScoredOnTheSameLabs(t *testing.T) {
	poorAtFirst := func(lab int) float64 { return map[bool]float64{true: 40, false: 2}[lab < 10] }
	three := func(int) float64 { return 3 }
	file := render(t, Backtest{
		Result: biased(sensor.Stack, 10*day, poorAtFirst, 0),
		Others: []*replay.Backtest{biased(sensor.SEL, 10*day, three, 10), biased(sensor.PCALSSVM, 10*day, three, 99)},
	})
	text := strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(file, " ")), " ")
	for _, want := range []string{"used here 2.00 2.00", "(sel) 3.00 3.00", "(pca-lssvm) – – –", "Holding the last lab 7.00", "past labs 8.00", "On the 20 labs", "Do not rely on them"} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func wave(lab int) float64 { return math.Sin(float64(lab)) }

func TestTenYearsStaySmallEnoughToMail(t *testing.T) {
	if size := len(render(t, Backtest{Result: biased(sensor.Stack, 3650*day, wave, 0)})); size > 1<<20 {
		t.Errorf("the report has %d bytes", size)
	}
}

func BenchmarkReport(b *testing.B) {
	for _, years := range []int{1, 10} {
		backtest := biased(sensor.Stack, time.Duration(years)*365*day, wave, 0)
		b.Run(fmt.Sprintf("%d years", years), func(b *testing.B) {
			for b.Loop() {
				must(b, WriteBacktest(io.Discard, Backtest{Result: backtest, Others: []*replay.Backtest{backtest, backtest}}))
			}
		})
	}
}
