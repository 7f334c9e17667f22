package main_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

const twoInputs = "step: 1h\ntimezone: UTC\nstate_dir: state\ninputs: [{name: flow, column: FI_101}, {name: ph}]\ntargets: [{name: cod}]\n"

// fails returns the standard error of a command that must exit with the code.
func fails(s *site, code int, line string) string {
	s.t.Helper()
	p := s.start(line)
	p.exits(code)
	return p.stderr.String()
}

func stored(s *site) string {
	s.t.Helper()
	// The store puts a correction a microsecond after what it corrects.
	return s.run("export frames -c plant.yaml") + strings.ReplaceAll(s.run("export labs -c plant.yaml"), ".000001Z", "Z")
}

func TestImportsMergeAndRepeatHarmlessly(t *testing.T) {
	s := newSite(t)
	s.write("plant.yaml", twoInputs)
	s.write("late.csv", "Time;FI_101\n13.03.2024 10:00;1.300,5\n")
	s.write("early.csv", "Time;FI_101\n13.03.2024 08:00;1200\n13.03.2024 09:00;1250\n")
	s.write("ph.csv", "tag,time,value\nph,2024-03-13 08:00,7.1\nph,2024-03-13 09:00,7.2\nph,2024-03-13 10:00,7.3\n")
	s.write("labs.csv", "Date,COD\n3/13/2024 9:00 AM,612\n3/13/2024 9:00 AM,61.2\n3/13/2024 10:00 AM,<5\n")
	const want = `time,flow,ph
2024-03-13T08:00:00Z,1200,7.1
2024-03-13T09:00:00Z,1250,7.2
2024-03-13T10:00:00Z,1300.5,7.3
sampled_at,reported_at,target,value,status
2024-03-13T09:00:00Z,2024-03-14T09:00:00Z,cod,61.2,ok
2024-03-13T10:00:00Z,2024-03-14T10:00:00Z,cod,<5,censored
`
	for round := range 2 {
		for _, file := range []string{"--readings late.csv", "--readings early.csv", "--readings ph.csv", "--labs labs.csv"} {
			if said := s.run("import -c plant.yaml " + file); strings.Contains(said, "Nothing changed") != (round > 0) {
				t.Errorf("round %d of %s says:\n%s", round, file, said)
			}
		}
		if got := stored(s); got != want {
			t.Fatalf("after round %d the store holds\n%s\nwant\n%s", round, got, want)
		}
	}

	s.write("more.csv", "time,ph\n2024-03-13 11:00,7.4\n")
	s.write("ambiguous.csv", "time,ph\n01/02/2024,7\n")
	s.write("future.csv", "time,cod,ph\n2124-03-13,50,7\n")
	contains(t, fails(s, 1, "import -c plant.yaml --readings more.csv --readings ambiguous.csv"), "nothing was imported", "ambiguous.csv", "--date-order")
	contains(t, fails(s, 1, "import -c plant.yaml --readings more.csv --labs future.csv"), "2124", "future")
	contains(t, fails(s, 1, "import -c plant.yaml --readings future.csv"), "ph", "future")
	contains(t, fails(s, 2, "import -c plant.yaml"), "--readings")
	contains(t, fails(s, 2, "import -c plant.yaml --readings more.csv --date-order dym"), "dmy")
	if got := stored(s); got != want {
		t.Fatalf("failed imports left\n%s", got)
	}
	contains(t, s.run("import -c plant.yaml --readings ambiguous.csv --date-order mdy --timezone Asia/Tokyo"), "2024-01-01T15:00:00Z")
}

func TestImportAndBacktestNameTheLabsThatDoNotCount(t *testing.T) {
	s, h := newSite(t), simulatedHistory(20)
	h.install(s, "timezone: UTC\nmodel: {method: pls}\n")
	s.write("typo.csv", "time,cod\n2024-03-19 23:00,61200\n")
	const files = " -c plant.yaml --readings readings.csv --labs labs.csv --labs typo.csv"
	contains(t, s.run("backtest"+files), "likely typos: 1, the first 61200 sampled at 2024-03-19T23:00:00Z", "of them: still learning.")
	contains(t, s.run("import"+files), "120 new, 0 already stored, 1 held")
	s.run("lab add cod 61.2 -c plant.yaml --sampled-at 2024-03-19T23:00")
	contains(t, s.run("import"+files), "Nothing changed", "overruled  cod     2024-03-19 23:00  61.2  61200")
}

func TestSampleNumbersMayStartAgainEachYear(t *testing.T) {
	s := newSite(t)
	s.write("plant.yaml", twoInputs)
	for year, value := range map[string]string{"2023": "50", "2024": "60"} {
		s.write("labs.csv", "Sample no,Date,COD\n17,"+year+"-01-17 08:00,"+value+"\n")
		s.run("import -c plant.yaml --labs labs.csv")
	}
	contains(t, fails(s, 1, "lab void cod --id 17 -c plant.yaml"), "more than one")
	s.run("lab void cod --id 17 --sampled-at 2023-01-17T08:00 -c plant.yaml")
	contains(t, s.run("export labs -c plant.yaml"), "cod,50,void,17", "cod,60,ok,17")
}

func TestExportsImportToTheSameStore(t *testing.T) {
	first, second := newSite(t), newSite(t)
	for _, s := range []*site{first, second} {
		simulatedHistory(10).install(s, "")
	}
	first.run("import -c plant.yaml --readings readings.csv --labs labs.csv")
	second.write("readings.csv", first.run("export frames -c plant.yaml"))
	second.write("labs.csv", first.run("export labs -c plant.yaml"))
	second.run("import -c plant.yaml --readings readings.csv --labs labs.csv")
	sameRows(t, "the exports", strings.Split(stored(second), "\n"), strings.Split(stored(first), "\n"))
}

func TestImportFromInfluxDB(t *testing.T) {
	db, s := testbed.StartInflux(t), newSite(t)
	at := func(hour int) int64 { return time.Date(2024, 3, 13, hour, 0, 0, 0, time.UTC).UnixNano() }
	db.Write(fmt.Sprint("scada FI_101=1100 ", at(7)), fmt.Sprint("scada FI_101=1200 ", at(8)), fmt.Sprint("scada FI_101=1250 ", at(9)), fmt.Sprint("lab cod=61.2 ", at(9)))
	s.write("plant.yaml", twoInputs)
	line := "import -c plant.yaml --from-influxdb --from 2024-03-13T08:00 --url " + db.URL + " --bucket " + db.Database
	contains(t, s.run(line), "flow: 2 values", "ph: not in InfluxDB", "cod: 1 values")
	contains(t, stored(s), "time,flow,ph\n2024-03-13T08:00:00Z,1200,\n2024-03-13T09:00:00Z,1250,\n", "2024-03-13T09:00:00Z,2024-03-14T09:00:00Z,cod,61.2,ok")
	contains(t, s.run(line), "Nothing changed")
	contains(t, fails(s, 1, line+" --to 2020-01-01"), "nothing was imported")
}

func TestInitToBacktest(t *testing.T) {
	s, h := newSite(t), simulatedHistory(25)
	s.write("history.csv", strings.Replace(h.readings, "flow_in", "Inlet Flow (m3/h)", 1))
	s.write("labs.csv", h.labs)
	const files = " --readings history.csv --labs labs.csv --config plant.yaml"
	s.run("init --timezone Europe/Madrid" + files)
	config := readFile(t, s.dir+"/plant.yaml")
	contains(t, config, "step: 15m", "timezone: Europe/Madrid", "- name: inlet_flow\n    column: Inlet Flow (m3/h)\n    unit: m3/h\n    role: flow", "lab_topic: plant/lab/ss")
	contains(t, fails(s, 1, "init"+files), "--force")
	contains(t, fails(s, 2, "backtest --out history.csv"+files), "another file")
	if readFile(t, s.dir+"/plant.yaml") != config {
		t.Error("init replaced the config")
	}

	said := s.run("backtest --out estimates.csv --report report.html" + files)
	contains(t, said, "history.csv: 2400 rows", "RMSE", "hold the last lab", "Coverage", "% good", "beat holding the last lab")
	contains(t, readFile(t, s.dir+"/report.html"), "<html")
	if rows := len(parseCSV(t, readFile(t, s.dir+"/estimates.csv"))); rows != 1+2*2400 {
		t.Errorf("%d rows of estimates, want a header and two for each frame", rows)
	}
	if want := []string{"estimates.csv", "history.csv", "labs.csv", "plant.yaml", "report.html"}; !slices.Equal(s.files(), want) {
		t.Errorf("the folder holds %v", s.files())
	}
	s.write("labs.csv", "time,cod\n2019-01-01,50\n")
	contains(t, fails(s, 1, "backtest"+files), "no lab was sampled during")
}

func TestInitFromABroker(t *testing.T) {
	s, url := newSite(t), testbed.StartEmbeddedBroker(t)
	peer := testbed.Connect(t, url)
	peer.Retain("gw/values", `{"timestamp":1798869600400,"values":[{"id":"FI_101","v":1240.5,"q":true,"t":1798869600000}]}`)
	peer.Retain("basin/oxygen", "2.1")
	// Init listens for a set time, which on a busy machine may end before both messages have come.
	draft := func(flags string) (config string) {
		for wait := 250 * time.Millisecond; wait < patience && (!strings.Contains(config, "basin/oxygen") || !strings.Contains(config, "gw/values")); wait *= 2 {
			p := s.start(fmt.Sprintf("init --duration %s --broker %s%s", wait, url, flags))
			<-p.ended
			config = p.stdout.String()
		}
		return config
	}
	contains(t, draft(""), "\n  - name: oxygen\n    topic: basin/oxygen", "format: kepware", "this is only an example")

	s.write("daily.csv", "day,FI_101,pH,Line,COD\n2024-03-01,1200,7.1,2,50\n2024-03-02,1250,7.2,2,55\n")
	contains(t, draft(" --readings daily.csv --target cod"), "step: 1d", "  - name: fi_101\n    column: FI_101\n    topic: gw/values\n    format: kepware\n    tag: FI_101",
		"was heard, so the topic is made up.\n  - name: ph", "#- name: oxygen", "#- name: line", "targets:\n  - name: cod\n    column: COD")
}

// The file is generated in the public one's layout: its numbers are noise, but for the outlet's COD.
func TestPublicDataExample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var data strings.Builder
	for _, day := range random.Perm(120) {
		cells := []string{time.Date(1990, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("D-2/1/06")}
		inletCOD := 300 + random.IntN(200)
		for column := 1; column <= 38; column++ {
			switch {
			case column == 5:
				cells = append(cells, fmt.Sprint(inletCOD))
			case column == 25:
				cells = append(cells, fmt.Sprint(inletCOD/5))
			case day%30 == column:
				cells = append(cells, "?")
			default:
				cells = append(cells, fmt.Sprintf("%.2f", 20+5*random.Float64()))
			}
		}
		data.WriteString(strings.Join(cells, ",") + "\n")
	}
	s := newSite(t)
	s.write("water-treatment.data", data.String()+"\n\n")
	s.write("uci.yaml", readFile(t, "../../deploy/examples/uci-water-treatment.yaml"))
	said := s.run("backtest --config uci.yaml --readings water-treatment.data --labs water-treatment.data")
	contains(t, said, "120 rows, 1990-01-01T00:00:00Z to 1990-04-30T00:00:00Z", `skipped 4 "?"`)
	targets := strings.Split(said, "\n\n")
	contains(t, targets[1], "cod: ", "beat holding the last lab")
	contains(t, targets[2], "ss: ", "No skill")
}

func TestBacktestNamesTheCommonestReasonInFull(t *testing.T) {
	s, h := newSite(t), simulatedHistory(25)
	h.install(s, "timezone: UTC\nmodel: {method: pls}\n")
	rows := parseCSV(t, h.readings)
	for failed, want := range map[int]string{2: "of them: cod_in: missing, flow_in: missing.", len(rows[0]) - 2: "of them: too few inputs."} {
		var readings strings.Builder
		for i, row := range rows {
			if row = slices.Clone(row); i > len(rows)/3 {
				clear(row[1 : 1+failed])
			}
			readings.WriteString(strings.Join(row, ",") + "\n")
		}
		s.write("gaps.csv", readings.String())
		contains(t, strings.ReplaceAll(s.run("backtest -c plant.yaml --readings gaps.csv --labs labs.csv"), " (rebuilt from the other inputs)", ""), want)
	}
}

func TestAColumnThatIsBothInputAndTargetIsNamed(t *testing.T) {
	s := newSite(t)
	s.write("plant.yaml", strings.Replace(twoInputs, "FI_101", "COD", 1))
	s.write("daily.csv", "day,pH,COD\n2024-03-01,7.1,50\n")
	contains(t, s.run("import -c plant.yaml --readings daily.csv --labs daily.csv"), `"COD" is both the input flow and the target cod`)
}

func TestInitFromAWholeHistorian(t *testing.T) {
	s, history := newSite(t), []byte("tag,time,value\n")
	for i := range 12_000 {
		history = fmt.Appendf(history, "Area.Line.Probe%d,2024-03-01,1\n", i)
	}
	s.write("history.csv", string(history))
	contains(t, s.run("init --readings history.csv"), "\n  - name: area_line_probe199\n", "#- name: area_line_probe200\n", "Another 11300 are left out")
}
