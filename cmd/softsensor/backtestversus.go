package main

import (
	"fmt"
	"io"

	"softsensor/sensor"
	"softsensor/sensor/replay"
)

// printVersus compares the backtests of two configs.
func printVersus(out io.Writer, paths []string, first, second *replay.Backtest) error {
	pairs := replay.Compare(first, second)
	if len(pairs) == 0 {
		return fmt.Errorf("%s and %s have no target of the same name and unit to compare", paths[0], paths[1])
	}
	w := newColumns(out)
	for _, v := range pairs {
		fmt.Fprintf(w, "%s: both configs on the same %d labs\n", v.Target, v.First.Labs)
		if v.First.Labs > 0 {
			fmt.Fprintln(w, "  \tRMSE\tMAE\tr\tcoverage")
			for i, s := range []sensor.Score{v.First, v.Second} {
				fmt.Fprintf(w, "  %s\t%s\t%s\n", paths[i], accuracyCells(s.Model), coverageCell(s.Coverage))
			}
			fmt.Fprintf(w, "  hold the last lab\t%s\t-\n", accuracyCells(v.First.LastLab))
		}
		switch v.Verdict {
		case sensor.Skilled:
			fmt.Fprintf(w, "  %s is clearly better.\n", paths[1])
		case sensor.Losing:
			fmt.Fprintf(w, "  %s is clearly better.\n", paths[0])
		case sensor.NoSkill:
			fmt.Fprintln(w, "  Neither is clearly better.")
		default:
			fmt.Fprintln(w, "  That is too few labs to tell.")
		}
	}
	return w.Flush()
}
