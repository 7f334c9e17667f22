package table

import (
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
