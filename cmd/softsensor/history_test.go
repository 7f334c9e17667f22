package main_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/simulate"
	"softsensor/sensor/testbed"
)

// history is a plant's config and its two files, with a row of readings at every step.
type history struct {
	config, readings, labs string
	step                   time.Duration
	// oneTopic sends each row of readings as one message.
	oneTopic bool
}

func simulatedHistory(days int) history {
	settings := simulate.Settings()
	var config, readings, labs strings.Builder
	config.WriteString("step: 15m\ninputs:\n")
	readings.WriteString("time")
	for _, in := range settings.Inputs {
		fmt.Fprintf(&config, "  - {name: %s, topic: plant/sensors/%[1]s}\n", in.Name)
		readings.WriteString("," + in.Name)
	}
	config.WriteString("targets:\n")
	for _, target := range settings.Targets {
		fmt.Fprintf(&config, "  - {name: %s, lab_topic: plant/lab/%[1]s, limit: %v}\n", target.Name, *target.Limit)
	}
	labs.WriteString("sampled_at,reported_at,target,value\n")
	plant := simulate.New(7, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC))
	for range time.Duration(days) * 24 * time.Hour / simulate.Step {
		tick := plant.Next()
		readings.WriteString("\n" + tick.Time.Format(time.RFC3339))
		for _, r := range tick.Readings {
			fmt.Fprintf(&readings, ",%v", r.Value)
		}
		for _, lab := range tick.Labs {
			fmt.Fprintf(&labs, "%s,%s,%s,%v\n", lab.SampledAt.Format(time.RFC3339), lab.ReportedAt.Format(time.RFC3339), lab.Target, lab.Value)
		}
	}
	return history{
		config:   strings.Replace(config.String(), "flow_in,", "flow_in, role: flow,", 1),
		readings: readings.String(), labs: labs.String(), step: simulate.Step,
	}
}

// onOneTopic suits a broker that keeps order only within a topic, since the data clock goes by order.
func (h history) onOneTopic() history {
	h.config, h.oneTopic = strings.ReplaceAll(h.config, "topic: plant/sensors/", "topic: plant/sensors, value_path: "), true
	return h
}

// manresaHistory is the UCI Water Treatment Plant data, if it has been put beside the checkout.
func manresaHistory(t *testing.T) history {
	t.Helper()
	const dir = "../../../shared/cases/manresa/"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the benchmark cases are not beside this checkout")
	}
	return history{config: readFile(t, dir+"config.yaml"), readings: readFile(t, dir+"readings.csv"), labs: readFile(t, dir+"labs.csv"), step: 24 * time.Hour}
}

// install writes the files, and as plant.yaml the config with more lines.
func (h history) install(s *site, more string) {
	s.write("plant.yaml", h.config+"state_dir: state\nhttp: {listen: off}\n"+more)
	s.write("readings.csv", h.readings)
	s.write("labs.csv", h.labs)
}

// backtest returns the rows of estimates that the installed history gives offline.
func backtest(s *site) []string {
	s.t.Helper()
	s.run("backtest --config plant.yaml --readings readings.csv --labs labs.csv --out backtest.csv --forecasts forecasts.csv")
	text := readFile(s.t, s.dir+"/backtest.csv")
	if strings.Count(text, ",good,") < strings.Count(text, "\n")/4 {
		s.t.Fatal("the backtest has too few good estimates for a comparison to mean much")
	}
	return rowsOf(s.t, text, estimateColumns)
}

const estimateColumns, forecastColumns, labColumns = 8, 8, 4

// message is a publication, and the time from which the plant would have known it.
type message struct{ known, topic, payload string }

func (h history) labMessages(t *testing.T) []message {
	t.Helper()
	var messages []message
	for _, lab := range parseCSV(t, h.labs)[1:] {
		messages = append(messages, message{lab[1], "plant/lab/" + lab[2], fmt.Sprintf(`{"sampled_at":%q,"reported_at":%q,"value":%s}`, lab[0], lab[1], lab[3])})
	}
	return messages
}

// readingMessages ends with one more reading, which closes the last frame.
func (h history) readingMessages(t *testing.T) []message {
	t.Helper()
	rows := parseCSV(t, h.readings)
	last, err := time.Parse(time.RFC3339, rows[len(rows)-1][0])
	must(t, err)
	var messages []message
	for _, row := range append(rows[1:], []string{last.Add(h.step).Format(time.RFC3339), "1"}) {
		var values []byte
		for i, value := range row[1:] {
			if name := rows[0][i+1]; h.oneTopic {
				values = fmt.Appendf(values, ",%q:%s", name, value)
			} else if value != "" {
				messages = append(messages, message{row[0], "plant/sensors/" + name, fmt.Sprintf(`{"time":%q,"value":%s}`, row[0], value)})
			}
		}
		if h.oneTopic {
			messages = append(messages, message{row[0], "plant/sensors", fmt.Sprintf(`{"time":%q%s}`, row[0], values)})
		}
	}
	return messages
}

func publish(peer *testbed.Peer, messages []message) {
	for _, m := range messages {
		peer.Stream(m.topic, m.payload)
	}
	peer.Flush()
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

// rowsOf returns a CSV's first columns, without the header, in a form that can be compared.
func rowsOf(t *testing.T, text string, columns int) []string {
	t.Helper()
	var rows []string
	for _, cells := range parseCSV(t, text)[1:] {
		rows = append(rows, joinCells(cells[:columns]...))
	}
	slices.Sort(rows)
	return rows
}

// joinCells spells each number one way, with the digits that a CSV of estimates has.
func joinCells(cells ...string) string {
	for i, cell := range cells {
		if number, err := strconv.ParseFloat(cell, 64); err == nil {
			cells[i] = fmt.Sprintf("%.7g", number)
		}
	}
	return strings.Join(cells, " | ")
}

// influxEstimates returns InfluxDB's estimates as rowsOf would a CSV's.
func influxEstimates(db *testbed.Influx) []string {
	var rows []string
	for _, r := range db.Query("SELECT * FROM effluent_estimate WHERE plant = 'plant'") {
		rows = append(rows, joinCells(r["time"], r["target"], r["value"], r["lower"], r["upper"], r["quality"], r["reason"], r["model"]))
	}
	slices.Sort(rows)
	return rows
}

func sameRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s first differ in row %d of %d:\n got %s\nwant %s", what, i+1, len(want), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s have %d rows, want %d", what, len(got), len(want))
	}
}
