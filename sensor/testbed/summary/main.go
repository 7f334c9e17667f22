// Summary reads the output of go test -json. It prints each package's result and
// each failure, and ends with a line that says which tests were skipped and why.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if !summarise(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

// event is described by go doc test2json.
type event struct{ Action, Package, Test, Output string }

// logged matches what a test logs. Its reason for skipping comes last.
var logged = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (.*)$`)

// summarise reports whether tests ran and nothing failed.
func summarise(events io.Reader, out io.Writer) bool {
	said, reasons := map[[2]string]string{}, map[string]int{}
	var passed, failed, skipped int
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fmt.Fprintln(out, "cannot read the tests' output:", err)
			return false
		}
		key := [2]string{e.Package, e.Test}
		switch {
		case e.Test == "":
			if e.Output != "PASS\n" {
				fmt.Fprint(out, e.Output)
			}
			if e.Action == "fail" || e.Action == "build-fail" {
				failed++
			}
		case e.Action == "output":
			said[key] += e.Output
		case e.Action == "pass":
			passed++
			delete(said, key)
		case e.Action == "skip":
			reason := "no reason given"
			for _, line := range logged.FindAllStringSubmatch(said[key], -1) {
				reason = line[1]
			}
			reasons[reason]++
			skipped++
			delete(said, key)
		}
	}
	// What is left failed, or never ended.
	fmt.Fprint(out, strings.Join(slices.Sorted(maps.Values(said)), ""))
	fmt.Fprintf(out, "%d tests passed, %d packages failed, %d tests skipped", passed, failed, skipped)
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		fmt.Fprintf(out, "; %d because %s", reasons[reason], reason)
	}
	fmt.Fprintln(out)
	return failed == 0 && passed > 0
}
