package web

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

func scrape(s site) string { return s.expect(http.StatusOK, "", http.MethodGet, "/metrics", "") }

var (
	someForecast = sensor.Forecast{MadeAt: fakeNow, Time: fakeNow.Add(3 * time.Hour), Target: "cod",
		Value: 72, Lower: 60, Upper: 91, Exceedance: 0.06, Quality: sensor.Good, Skill: sensor.Skilled}
	someOutlook = sensor.Outlook{Time: fakeNow, Target: "cod", Limit: sensor.Limit{Value: 60, Over: sensor.Month}, From: fakeNow.Add(-9 * day), To: fakeNow.Add(21 * day),
		SoFar: 54, Value: 58, Lower: 53, Upper: 64, Exceedance: 0.3, Headroom: 64}
)

func lookAhead(t *status.Target) {
	t.Forecasts, t.Outlooks = status.ForecastsOf([]sensor.Forecast{someForecast}), status.OutlooksOf([]sensor.Outlook{someOutlook})
	t.ForecastScores = status.ForecastScoresOf([]sensor.ForecastScore{{Horizon: 3 * time.Hour, Labs: 30, RMSE: 5, HeldRMSE: 7}})
}

func TestMetricsFollowTheSnapshot(t *testing.T) {
	f := newFake(t, 10*day)
	f.snapshot.Targets[0].Estimate.Value = new(61.5)
	f.snapshot.Targets[1].Estimate = &status.Estimate{Quality: sensor.Bad}
	f.snapshot.Inputs[0] = status.Input{Name: `a "b"`, State: sensor.Frozen.String()}
	f.snapshot.Alarms[0].Active = true
	lookAhead(&f.snapshot.Targets[0])
	text := scrape(serve(t, Settings{}, f))
	for _, want := range []string{
		`softsensor_estimate{plant="mill1",target="cod"} 61.5`,
		`softsensor_estimate_quality{plant="mill1",quality="bad",target="ss"} 1`,
		`softsensor_estimate_quality{plant="mill1",quality="good",target="ss"} 0`,
		`softsensor_input_sound{input="a \"b\"",plant="mill1"} 0`,
		`softsensor_alarm_active{alarm="lab_exceeded",plant="mill1",target="cod"} 1`,
		`softsensor_forecast{horizon="3h",plant="mill1",target="cod"} 72`,
		`softsensor_outlook_headroom{limit="month_max_60",plant="mill1",target="cod"} 64`,
		`softsensor_influxdb_backlog_points{plant="mill1"} 7`,
		`softsensor_malformed_messages_total{plant="mill1"} 2`,
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(text, `softsensor_estimate{plant="mill1",target="ss"}`) {
		t.Error("a bad estimate has a number")
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "softsensor_") {
			t.Errorf("unprefixed: %s", line)
		}
	}
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestAlertRulesNameRealMetrics(t *testing.T) {
	text := scrape(serve(t, Settings{}, newFake(t, 10*day)))
	selectors := regexp.MustCompile(`(softsensor_\w+)(?:\{(\w+)!?=("\w+")\})?`).FindAllStringSubmatch(readFile(t, "../../deploy/alerts.yml"), -1)
	if len(selectors) < 10 {
		t.Fatalf("found only %v", selectors)
	}
	for _, selector := range selectors {
		name, label, value := selector[1], selector[2], selector[3]
		if !regexp.MustCompile(`(?m)^` + name + `\{.*` + label + `=` + value).MatchString(text) {
			t.Errorf("no series matches %s", selector[0])
		}
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	page := readFile(t, "../../docs/monitoring.md")
	f := newFake(t, 10*day)
	lookAhead(&f.snapshot.Targets[0])
	for line := range strings.Lines(scrape(serve(t, Settings{}, f))) {
		rest, isType := strings.CutPrefix(line, "# TYPE softsensor_")
		if name, _, _ := strings.Cut(rest, " "); isType && !strings.HasPrefix(name, "process_") && !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/monitoring.md lacks %s", name)
		}
	}
}
