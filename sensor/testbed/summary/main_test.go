package main

import (
	"strings"
	"testing"
)

func TestSkipsAndFailuresAreTold(t *testing.T) {
	const passes = `{"Action":"pass","Package":"p","Test":"TestA"}`
	const skips = `{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:7: chromium is not installed\n"}
		{"Action":"skip","Package":"p","Test":"TestB"}`
	const hangs = `{"Action":"output","Package":"p","Test":"TestC","Output":"panic: timed out\n"} {"Action":"fail","Package":"p"}`
	for _, c := range []struct {
		events, want string
		ok           bool
	}{
		{passes + skips, "1 tests skipped; 1 because chromium is not installed\n", true},
		{passes + hangs, "panic: timed out\n", false},
		{passes + `{"Action":"build-fail"}`, "1 packages failed", false},
		{passes + "go: no such tool", "cannot read", false},
		{"", "0 tests passed", false},
	} {
		var out strings.Builder
		if ok := summarise(strings.NewReader(c.events), &out); ok != c.ok || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: %t with %q", c.events, ok, out.String())
		}
	}
}
