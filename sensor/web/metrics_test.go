package web

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

func scrape(s site) string { return s.expect(http.StatusOK, "", http.MethodGet, "/metrics", "") }

func TestMetricsFollowTheSnapshot(t *testing.T) {
	f := newFake(t, 10*day)
	f.snapshot.Targets[0].Estimate.Value = new(61.5)
	f.snapshot.Targets[1].Estimate = &status.Estimate{Quality: sensor.Bad}
	f.snapshot.Inputs[0] = status.Input{Name: `a "b"`, State: sensor.Frozen.String()}
	f.snapshot.Alarms[0].Active = true
	text := scrape(serve(t, Settings{}, f))
	for _, want := range []string{
		`softsensor_estimate{plant="mill1",target="cod"} 61.5`,
		`softsensor_estimate_quality{plant="mill1",quality="bad",target="ss"} 1`,
		`softsensor_estimate_quality{plant="mill1",quality="good",target="ss"} 0`,
		`softsensor_input_sound{input="a \"b\"",plant="mill1"} 0`,
		`softsensor_alarm_active{alarm="likely_exceedance",plant="mill1",target="cod"} 1`,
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
	for line := range strings.Lines(scrape(serve(t, Settings{}, newFake(t, 10*day)))) {
		rest, isType := strings.CutPrefix(line, "# TYPE softsensor_")
		if name, _, _ := strings.Cut(rest, " "); isType && !strings.HasPrefix(name, "process_") && !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/monitoring.md lacks %s", name)
		}
	}
}
