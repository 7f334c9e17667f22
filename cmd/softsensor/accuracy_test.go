package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"softsensor/model/is"
)

// TestAccuracyHasNotSlipped scores the default method on the benchmarks of docs/accuracy.md.
func TestAccuracyHasNotSlipped(t *testing.T) {
	// The errors are multiples of the best peer's. Availability is in percent.
	for _, gate := range []struct {
		folder                 string
		mean, worst, available float64
	}{{"cases", 0.795, 1.01, 99}, {"plants", 0.97, 1.05, 97}} {
		t.Run(gate.folder, func(t *testing.T) {
			lines := scoreAgainstPeers(t, gate.folder, "score.py")
			var series string
			var rmse, toBest, toOnce, toLast, available, covered float64
			for _, line := range lines[1 : len(lines)-1] {
				_, err := fmt.Sscanf(line, "%s %g %g %g %g %g%% %g%%", &series, &rmse, &toBest, &toOnce, &toLast, &available, &covered)
				must(t, err)
				if !is.AtMost(toBest, gate.worst) || !is.AtLeast(available, gate.available) || !is.Near(covered, 90, 4.5) {
					t.Errorf("%s: %g of the best peer's error, available %g%%, covered %g%%", series, toBest, available, covered)
				}
			}
			_, err := fmt.Sscanf(lines[len(lines)-1], "geometric mean %g", &toBest)
			if must(t, err); !is.AtMost(toBest, gate.mean) {
				t.Errorf("the mean error is %g of the best peers'", toBest)
			}
		})
	}
}

// TestOutlooksHaveNotSlipped scores the month's outlook as docs/permits.md describes.
func TestOutlooksHaveNotSlipped(t *testing.T) {
	lines := scoreAgainstPeers(t, "*", "permit.py", "month")
	var toBest, toSoFar, covered float64
	_, err := fmt.Sscanf(lines[len(lines)-1], "mean /best %g /so far %g cover %g", &toBest, &toSoFar, &covered)
	if must(t, err); !is.AtMost(toBest, 0.94) || !is.Near(covered, 0.9, 0.05) {
		t.Errorf("the mean error is %g of the best peer's, and %g of the months are inside the interval", toBest, covered)
	}
}

// scoreAgainstPeers returns the table of one of the benchmark's scripts, for the histories in the folders that match.
func scoreAgainstPeers(t *testing.T, folder, script string, words ...string) []string {
	t.Helper()
	const shared = "../../../shared"
	histories, _ := filepath.Glob(filepath.Join(shared, folder, "*", "peers.json"))
	if len(histories) == 0 {
		t.Skip("the benchmark folder is not beside the checkout")
	}
	python, err := exec.LookPath("python3")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("the scorer needs python3")
	}
	must(t, err)
	binary, err := build()
	must(t, err)
	scorer := exec.Command(python, slices.Concat([]string{filepath.Join(shared, "bench", script)}, words, []string{binary})...)
	for _, peers := range histories {
		scorer.Args = append(scorer.Args, filepath.Dir(peers))
	}
	var progress strings.Builder
	scorer.Stderr = &progress
	said, err := scorer.Output()
	t.Logf("\n%s%s", &progress, said)
	must(t, err)
	return strings.Split(strings.TrimSpace(string(said)), "\n")
}
