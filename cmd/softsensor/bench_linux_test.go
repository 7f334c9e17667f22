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
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// usage is what a whole process took.
type usage struct {
	seconds, megabytes float64
	said               string
}

func measure(b *testing.B, dir, program string, args ...string) usage {
	b.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	began := time.Now()
	said, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", cmd.Args, err, said)
	}
	resources, _ := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return usage{time.Since(began).Seconds(), float64(resources.Maxrss) * 1024 / 1e6, string(said)}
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
					"export frames", "export labs", "lab list", "lab add cod 70 --sampled-at 2024-06-01T12:05:00Z", "model list", "model show",
					"backup b.db", "restore b.db",
				} {
					name := regexp.MustCompile(`^[a-z]+( (frames|labs|list|add|show))?`).FindString(line)
					b.ReportMetric(run(line).seconds, "s/"+strings.ReplaceAll(name, " ", "-"))
				}
			}
		})
	}
}

func BenchmarkImportAYearOfFiftyInputsByTheMinute(b *testing.B) {
	path, config := filepath.Join(b.TempDir(), "year.csv"), "step: 1m\ntargets: [{name: y}]\ninputs:\n"
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 0))
	fmt.Fprint(out, "time")
	for i := range 50 {
		fmt.Fprintf(out, ",x%d", i)
		config += fmt.Sprintf("  - {name: x%d}\n", i)
	}
	for minute := range 365 * 24 * 60 {
		fmt.Fprint(out, "\n", time.Date(2023, 1, 1, 0, minute, 0, 0, time.UTC).Format(time.RFC3339))
		for i := range 50 {
			fmt.Fprintf(out, ",%.4f", 100+20*math.Sin(float64(minute)/float64(90+i))+random.NormFloat64())
		}
	}
	if err := cmp.Or(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		took := workshop(b, config, map[string]string{})("import --readings " + path)
		b.ReportMetric(took.seconds, "s")
		b.ReportMetric(took.megabytes, "MB")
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
			run("import" + files)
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
