package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestAccuracyHasNotSlipped scores the default method on the benchmark of docs/accuracy.md.
func TestAccuracyHasNotSlipped(t *testing.T) {
	const scorer = "../../../shared/bench/score.py"
	if _, err := os.Stat(scorer); err != nil {
		t.Skip("the benchmark folder is not beside the checkout")
	}
	python, err := exec.LookPath("python3")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("the scorer needs python3")
	}
	must(t, err)
	binary, err := build()
	must(t, err)
	said, err := exec.Command(python, scorer, binary).CombinedOutput()
	t.Logf("\n%s", said)
	must(t, err)

	lines := strings.Split(strings.TrimSpace(string(said)), "\n")
	var series string
	var rmse, toBest, toOnce, toLast, available, covered float64
	for _, line := range lines[1 : len(lines)-1] {
		_, err := fmt.Sscanf(line, "%s %g %g %g %g %g%% %g%%", &series, &rmse, &toBest, &toOnce, &toLast, &available, &covered)
		must(t, err)
		if toBest > 1.03 || available < 99 || covered < 86 || covered > 94 {
			t.Errorf("%s: %g of the best peer's error, available %g%%, covered %g%%", series, toBest, available, covered)
		}
	}
	_, err = fmt.Sscanf(lines[len(lines)-1], "geometric mean %g", &toBest)
	if must(t, err); toBest > 0.78 {
		t.Errorf("the mean error is %g of the best peers'", toBest)
	}
}
