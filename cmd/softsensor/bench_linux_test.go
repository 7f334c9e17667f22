package main_test

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

// usage is what a whole process took.
type usage struct {
	seconds, megabytes float64
	said               string
}

// transcript holds what a process says. It stops a daemon once that has logged a fit of each target.
type transcript struct {
	strings.Builder
	cmd     *exec.Cmd
	targets int
	stopped bool
}

func (t *transcript) Write(p []byte) (int, error) {
	n, err := t.Builder.Write(p)
	if !t.stopped && t.cmd.Args[1] == "run" && strings.Count(t.String(), "msg=fitted") >= t.targets {
		t.stopped, err = true, t.cmd.Process.Signal(os.Interrupt)
	}
	return n, err
}

func measure(b *testing.B, dir, program string, args ...string) usage {
	b.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	// A child starts with its parent's peak memory as its own, so that is reset first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	config, _ := os.ReadFile(filepath.Join(dir, "config.yaml")) // the peer has none
	said := &transcript{cmd: cmd, targets: strings.Count(string(config), "{name: y")}
	cmd.Stdout, cmd.Stderr = said, said
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd.Args, err, said)
	}
	resources, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return usage{time.Since(began).Seconds(), float64(resources.Maxrss) * 1024 / 1e6, said.String()}
}

// workshop returns a function that runs the program in a new folder, which holds the files and the store.
func workshop(b *testing.B, config string, files map[string]string) func(line string) usage {
	b.Helper()
	binary, err := build()
	if err != nil {
		b.Fatal(err)
	}
	dir := b.TempDir()
	files["config.yaml"] = config + "\nstate_dir: " + filepath.Join(dir, "state") + "\n"
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return func(line string) usage {
		return measure(b, dir, binary, strings.Fields(line+" --config config.yaml")...)
	}
}

// BenchmarkCommands times each command on one year of the simulated plant, and on ten.
func BenchmarkCommands(b *testing.B) {
	for _, years := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dy", years), func(b *testing.B) {
			h := simulatedHistory(365 * years)
			for b.Loop() {
				run := workshop(b, h.config+"clock: data", map[string]string{"r.csv": h.readings, "l.csv": h.labs})
				for _, line := range []string{
					"backtest --readings r.csv --labs l.csv --out e.csv", "import --readings r.csv --labs l.csv", "fit", "check", "status",
					"export frames", "export replayed", "export labs", "lab list", "lab add cod 70 --sampled-at 2024-06-01T12:05:00Z", "model list", "model show",
					"backup b.db", "restore b.db",
				} {
					name := regexp.MustCompile(`^[a-z]+( (frames|replayed|labs|list|add|show))?`).FindString(line)
					b.ReportMetric(run(line).seconds, "s/"+strings.ReplaceAll(name, " ", "-"))
				}
			}
		})
	}
}

var wideStart = time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)

func wideWave(input int, at time.Time) float64 {
	return 100 + 20*math.Sin(at.Sub(wideStart).Minutes()/float64(90+7*input))
}

// wideHistory writes the readings of 50 inputs to a file, and returns its path and their config.
func wideHistory(b *testing.B, step time.Duration, rows int) (path, config string) {
	b.Helper()
	path, config = filepath.Join(b.TempDir(), "wide.csv"), fmt.Sprintf("step: %s\ninputs:\n", step)
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 0))
	fmt.Fprint(out, "time")
	for i := range 50 {
		fmt.Fprintf(out, ",x%d", i)
		config += fmt.Sprintf("  - {name: x%d, topic: in/%[1]d}\n", i)
	}
	for row := range rows {
		at := wideStart.Add(time.Duration(row) * step)
		fmt.Fprint(out, "\n", at.Format(time.RFC3339))
		for i := range 50 {
			fmt.Fprintf(out, ",%.4f", wideWave(i, at)+random.NormFloat64())
		}
	}
	if err := cmp.Or(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return path, config
}

func BenchmarkImportAYearOfFiftyInputsByTheMinute(b *testing.B) {
	path, config := wideHistory(b, time.Minute, 365*24*60)
	for b.Loop() {
		took := workshop(b, config+"targets: [{name: y}]", map[string]string{})("import --readings " + path)
		b.ReportMetric(took.seconds, "s")
		b.ReportMetric(took.megabytes, "MB")
	}
}

// BenchmarkDaemonMemory runs the daemon, with 50 inputs, until it has fitted every target.
func BenchmarkDaemonMemory(b *testing.B) {
	for _, c := range []struct{ targets, labs int }{{4, 1000}, {4, 1400}, {20, 1000}} {
		b.Run(fmt.Sprintf("%d targets of %d labs", c.targets, c.labs), func(b *testing.B) {
			path, config := wideHistory(b, time.Hour, 6*c.labs)
			config += fmt.Sprintf("model: {max_rows: %d}\nhttp: {listen: off}\nmqtt: {broker: %q}\ntargets:\n", c.labs, testbed.StartEmbeddedBroker(b))
			labs, random := []byte("sampled_at,target,value\n"), rand.New(rand.NewPCG(2, 0))
			for target := range c.targets {
				config += fmt.Sprintf("  - {name: y%d}\n", target)
				for i := range c.labs {
					at := wideStart.Add(time.Duration(i) * 6 * time.Hour)
					labs = fmt.Appendf(labs, "%s,y%d,%.2f\n", at.Format(time.RFC3339), target, wideWave(target, at)+5*random.NormFloat64())
				}
			}
			for b.Loop() {
				run := workshop(b, config, map[string]string{"l.csv": string(labs)})
				run("import --no-replay --labs l.csv --readings " + path)
				b.ReportMetric(run("run").megabytes, "MB")
			}
		})
	}
}

// BenchmarkAgainstPython runs the benchmark cases and their peer side by side.
// PYTHON names an interpreter that has scikit-learn and pandas.
func BenchmarkAgainstPython(b *testing.B) {
	shared, _ := filepath.Abs("../../../shared")
	cases, _ := filepath.Glob(shared + "/cases/*")
	python, peers := cmp.Or(os.Getenv("PYTHON"), "python3"), shared+"/bench/peers.py"
	if len(cases) == 0 || exec.Command(python, "-c", "import sklearn, pandas").Run() != nil {
		b.Skip("needs the benchmark folder beside the checkout, and scikit-learn and pandas for $PYTHON")
	}
	open := func(b *testing.B, dir, more string) (run func(string) usage, files string) {
		config, err := os.ReadFile(dir + "/config.yaml")
		if err != nil {
			b.Fatal(err)
		}
		return workshop(b, string(config)+more, map[string]string{}), fmt.Sprintf(" --readings %s/readings.csv --labs %[1]s/labs.csv", dir)
	}
	report := func(b *testing.B, ours, theirs usage) {
		for unit, v := range map[string]float64{"s": ours.seconds, "MB": ours.megabytes, "peer-s": theirs.seconds, "peer-MB": theirs.megabytes, "times-faster": theirs.seconds / ours.seconds} {
			b.ReportMetric(v, unit)
		}
	}
	b.Run("fit", func(b *testing.B) {
		for b.Loop() {
			run, files := open(b, shared+"/cases/turbine", "model: {method: sel}")
			run("import --no-replay" + files)
			ours, theirs := run("fit"), measure(b, "", python, peers, "fit", shared+"/cases/turbine")
			// The peer is given its own figure, which leaves out starting Python and reading the files.
			figures := regexp.MustCompile(`fit (\S+) s, one estimate (\S+) us`).FindStringSubmatch(theirs.said)
			theirs.seconds, _ = strconv.ParseFloat(figures[1], 64)
			estimate, _ := strconv.ParseFloat(figures[2], 64)
			b.ReportMetric(estimate, "peer-µs/estimate")
			report(b, ours, theirs)
		}
	})
	b.Run("backtest", func(b *testing.B) {
		for b.Loop() {
			var ours usage
			for _, dir := range cases {
				run, files := open(b, dir, "")
				took := run("backtest --out e.csv" + files)
				ours.seconds, ours.megabytes = ours.seconds+took.seconds, max(ours.megabytes, took.megabytes)
			}
			report(b, ours, measure(b, "", python, append([]string{peers, "backtest"}, cases...)...))
		}
	})
}
