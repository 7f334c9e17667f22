package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLongWorkLogsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		quick := showProgress(&log, "Quick")
		time.Sleep(time.Second)
		quick.end()
		long := showProgress(&log, "Long")
		time.Sleep(3 * time.Second)
		long.set(0.42)
		time.Sleep(5 * time.Second)
		long.end()
		if want := "Long: 2s so far\nLong: 42%, 7s so far\n"; log.String() != want {
			t.Errorf("the log has %q, want %q", log.String(), want)
		}
	})
}
