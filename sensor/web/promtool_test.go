package web

import (
	"os/exec"
	"strings"
	"testing"

	"softsensor/sensor/testbed"
)

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	check := exec.CommandContext(t.Context(), testbed.Find(t, "promtool"), "check", "metrics")
	f := newFake(t, 10*day)
	lookAhead(&f.snapshot.Targets[0])
	check.Stdin = strings.NewReader(scrape(serve(t, Settings{}, f)))
	if said, err := check.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, said)
	}
}
