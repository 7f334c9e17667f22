package web

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

// program builds the real program and prepares a run that ends with the test.
func program(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "softsensor")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "softsensor/cmd/softsensor").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append(os.Environ(), "TZ=UTC")
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, testbed.Patience
	t.Cleanup(func() { _ = cmd.Wait() }) // it reports the interruption
	return cmd
}

func startDemo(t *testing.T) site {
	t.Helper()
	demo := program(t, "demo", "--listen", "127.0.0.1:0")
	demo.Stderr = t.Output()
	stdout, err := demo.StdoutPipe()
	must(t, err)
	must(t, demo.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url := regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return site{t: t, url: url}
		}
	}
	t.Fatal("the demo ended without naming its page")
	return site{}
}

func TestPageOfTheDemo(t *testing.T) {
	b := openTab(t, "about:blank")
	s := startDemo(t)
	b.Navigate(s.url)
	defer b.Navigate("about:blank") // before the demo ends under the page
	b.See("header", "demo", "Simulated plant", "Live")
	b.See(".card", "cod", "mg/L", "Chance above limit")
	b.See("#drivers", "cod_in")
	b.See("#trust", "Holding the last lab", "inside their interval")
	b.See("#system", "Connected")
	clock := b.Text("#clock")
	testbed.Eventually(t, "the page's clock to move", func() bool { return b.Text("#clock") != clock })
	b.CheckLayouts("demo")

	// The demo runs at an hour a second, so a week would soon leave the lab behind.
	b.Click(`#periods :nth-child(3)`)
	sampled := getJSON[status.Snapshot](s, "/api/status").Time.Truncate(time.Hour).Add(-53 * time.Minute)
	shown := sampled.Format("2 Jan 2006 15:04")
	b.enterLab("71.234", sampled.Format("2006-01-02T15:04"))
	b.See("#lab-outcome", "Saved cod 71.234 sampled "+shown)
	b.seeLabOnChart("Lab 71.234 mg/L sampled " + shown)
	b.See(".readout", "Estimate for it")

	file := "Sample time;COD\n" + sampled.Add(time.Minute).Format("2006-01-02 15:04") + ";7000,5\n"
	b.upload("labs.csv", file)
	b.See("#upload-plan", "Nothing is stored yet")
	b.Click("#upload-save")
	b.See("#lab-outcome", "labs.csv")
	b.See("#labs", "7000.5 mg/L "+string(sensor.LabHeld))
	b.Click(`#labs [aria-label^=Review]`)
	b.Click("#lab-void")
	b.See("#lab-outcome", "Voided cod 7000.5")
	b.Click("details:has(#changes) summary")
	b.See("#changes", "page 127.0.0.1", "71.234", "labs.csv")
}
