package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

var plant = sensor.Settings{
	Step:    time.Hour,
	Inputs:  []sensor.Input{{Name: "flow"}, {Name: "ph"}},
	Targets: []sensor.Target{{Name: "cod", LabDelay: 6 * time.Hour}, {Name: "tss"}},
}

// Labs returns the revisions that the files' offers make where no lab is stored yet, as in a backtest.
func (r Reader) Labs(ctx context.Context, files ...File) ([]sensor.Lab, Summary, error) {
	offers, summary, err := r.Offers(ctx, files...)
	if err != nil {
		return nil, summary, err
	}
	labs, err := lab.FromFiles(r.Plant, offers)
	return labs, summary, err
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
			if isMeasured(value) {
				readings = append(readings, fmt.Sprintf("%s=%v", time.Unix(0, s.Times[i]).UTC().Format("Jan2T15:04"), value))
			}
		}
		lines = append(lines, strings.Join(readings, " "))
	}
	return strings.Join(lines, "\n")
}

// faults spells out when each input's readings are faulty.
func faults(series []sensor.Series) string {
	marked := make([]sensor.Series, len(series))
	for i, s := range series {
		for at, value := range s.Values {
			if value == fault {
				marked[i].Times, marked[i].Values = append(marked[i].Times, s.Times[at]), append(marked[i].Values, 0)
			}
		}
	}
	return strings.ReplaceAll(show(marked), "=0", "")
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

func wantQuestion(t *testing.T, err error, setting Question, choices ...string) {
	t.Helper()
	if q, ok := errors.AsType[*OpenQuestion](err); !ok || q.Setting != setting || !slices.Equal(q.Choices, choices) {
		t.Errorf("want a question about %s with the choices %q, got %#v", setting, choices, err)
	}
}
