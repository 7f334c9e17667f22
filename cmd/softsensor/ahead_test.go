package main_test

import (
	"fmt"
	"strings"
	"testing"

	"softsensor/model/is"
)

// TestForecastsHaveNotSlipped scores the forecasts on the benchmark of docs/forecasts.md.
func TestForecastsHaveNotSlipped(t *testing.T) {
	const mean, worst = 0.92, 1.06 // as multiples of the best peer's error
	lines := scoreAgainstPeers(t, "*", "permit.py", "ahead")
	for i, line := range lines {
		var toBest, toHeld, covered float64
		series, figures, _ := strings.Cut(line, "/best")
		_, err := fmt.Sscanf(figures, "%g /held %g cover %g", &toBest, &toHeld, &covered)
		must(t, err)
		if !is.AtMost(toBest, worst) || !is.AtMost(toHeld, 1.03) || i == len(lines)-1 && !(is.AtMost(toBest, mean) && is.Near(covered, 0.9, 0.03)) {
			t.Errorf("%s: %g of the best peer's error and %g of holding the estimate, covered %g", series, toBest, toHeld, covered)
		}
	}
}

func TestBacktestScoresForecastsAndWritesThemAndTheOutlook(t *testing.T) {
	s, h := newSite(t), simulatedHistory(16)
	h.config = strings.Replace(h.config, "limit: 90", "limit: 90, limits: [{max: 75, over: week}]", 1)
	h.install(s, "horizons: [3h]\n")
	said := s.run("backtest --config plant.yaml --readings readings.csv --labs labs.csv --forecasts f.csv --outlook o.csv")
	contains(t, said, "holding the estimate", "3h ahead")
	contains(t, readFile(t, s.dir+"/f.csv"), "made_at,time,target,value,lower,upper,exceedance,quality\n2024-03-01T00:00:00Z,2024-03-01T03:00:00Z,cod,,,,,bad\n", ",good\n")
	contains(t, readFile(t, s.dir+"/o.csv"), "time,target,limit,from,to,so_far,value,lower,upper,exceedance,headroom\n", "\n2024-03-12T00:00:00Z,cod,75,2024-03-1")
	s.start("backtest --config plant.yaml --readings readings.csv --labs labs.csv --forecasts f.csv --outlook ./f.csv").exits(2)
}
