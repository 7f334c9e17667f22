package main_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor/testbed"
)

// derivedHistory has the lab measure cod_in and ss_in every eight hours. The first stays among the readings, and the second goes with the labs.
func derivedHistory(t *testing.T) history {
	h := simulatedHistory(16)
	h.config = strings.NewReplacer(
		"flow_in, role: flow,", "flow_in,",
		"name: cod_in,", "name: cod_in, lab_delay: 6h,",
		"topic: plant/sensors/ss_in", "lab_delay: 2h, lab_topic: plant/lab/ss_in",
		"targets:", "  - {name: load, formula: flow * cod_in / 1000}\n  - {name: flow, formula: 24 * flow_in, role: flow}\ntargets:",
	).Replace(h.config)
	rows := parseCSV(t, h.readings)
	h.readings = ""
	for i, row := range rows {
		if sampled, err := time.Parse(time.RFC3339, row[0]); i%32 == 1 {
			must(t, err)
			h.labs += fmt.Sprintf("%s,%s,ss_in,%s\n", row[0], sampled.Add(3*time.Hour).Format(time.RFC3339), row[3])
		} else if i > 0 {
			row[2] = ""
		}
		h.readings += strings.Join(slices.Delete(row, 3, 4), ",") + "\n"
	}
	return h
}

func TestDerivedInputsAreTheSameLiveAndInABacktest(t *testing.T) {
	testbed.NeedMosquitto(t)
	r := newReplay(t, derivedHistory(t), testbed.StartBroker(t).URL, "")
	daemon := r.startOnline()
	labs := r.history.labMessages(t)
	publish(r.peer, labs)
	daemon.await("it had stored the labs", func() bool { return len(r.storedLabs()) >= len(labs) })
	publish(r.peer, r.history.readingMessages(t))
	var stored []string
	daemon.await("it had made every estimate", func() bool {
		time.Sleep(100 * time.Millisecond)
		stored = rowsOf(t, r.run("export estimates --config plant.yaml"), estimateColumns)
		return len(stored) >= len(r.want)
	})
	sameRows(t, "the live estimates and the backtest's", stored, r.want)
}

func TestANewFormulaCoversTheStoredHistory(t *testing.T) {
	h, s := derivedHistory(t), newSite(t)
	h.install(s, "")
	s.run("import --config plant.yaml --readings readings.csv --labs labs.csv")
	h.config = strings.Replace(h.config, "targets:", "  - {name: ratio, formula: cod_in / ss_in}\ntargets:", 1)
	h.install(s, "")
	frames := parseCSV(t, s.run("export frames --config plant.yaml"))
	cell := func(row int, name string) string { return frames[row][slices.Index(frames[0], name)] }
	const known = 1 + 6*4 // the first cod_in, six hours after its sample
	if cell(known-1, "cod_in") != "" || cell(known-1, "ratio") != "" || cell(known, "cod_in") != parseCSV(t, h.readings)[1][2] {
		t.Errorf("cod_in must count from its report:\n%q", frames[known-1:known+1])
	}
	number := func(name string) float64 {
		x, err := strconv.ParseFloat(cell(known, name), 64)
		must(t, err)
		return x
	}
	if !is.Near(number("ratio"), number("cod_in")/number("ss_in"), 1e-6) {
		t.Errorf("%q\n%q", frames[0], frames[known])
	}
}
