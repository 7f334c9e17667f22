package table

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var plant = sensor.Settings{
	Step:    time.Hour,
	Inputs:  []sensor.Input{{Name: "flow"}, {Name: "ph"}},
	Targets: []sensor.Target{{Name: "cod", LabDelay: 6 * time.Hour}, {Name: "tss"}},
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is not in the error: %v", part, err)
		}
	}
}

func text(content string) File { return Upload("plant.csv", strings.NewReader(content)) }

// show spells out series as "day hour:minute=value ...", one input to a line.
func show(series []sensor.Series) string {
	var lines []string
	for _, s := range series {
		var readings []string
		for i, value := range s.Values {
			if !math.IsNaN(value) {
				readings = append(readings, fmt.Sprintf("%s=%v", time.Unix(0, s.Times[i]).UTC().Format("Jan2T15:04"), value))
			}
		}
		lines = append(lines, strings.Join(readings, " "))
	}
	return strings.Join(lines, "\n")
}

func readings(t *testing.T, s Settings, files ...File) (string, Summary) {
	t.Helper()
	series, summary, err := Reader{plant, s}.Readings(t.Context(), files...)
	if err != nil {
		t.Fatal(err)
	}
	return show(series), summary
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func wantSaid(t *testing.T, summary Summary, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(summary.String(), part) {
			t.Errorf("%q is not in the summary:\n%s", part, summary)
		}
	}
}
