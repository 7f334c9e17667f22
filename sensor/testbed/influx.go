package testbed

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Influx is a real InfluxDB.
type Influx struct {
	*Process
	// URL is http://127.0.0.1:port.
	URL string
	// Database exists from the start, and is the one that Query and Write use.
	Database string
}

// Both spellings turn usage reports off: upstream reads one and Debian the other.
const influxConfig = `reporting-disabled = true
reporting-enabled = false
bind-address = %[1]q
[meta]
dir = "%[2]s/meta"
[data]
dir = "%[2]s/data"
wal-dir = "%[2]s/wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = %[3]q
flux-enabled = false
log-enabled = false
`

// InfluxAdmin is the user:password of every test server's administrator. It
// matters once a config line says "auth-enabled = true".
const InfluxAdmin = "admin:admin-password"

// StartInflux runs InfluxDB 1.8. The lines are added to its config's [http] section.
func StartInflux(t testing.TB, lines ...string) *Influx {
	t.Helper()
	return startInflux(t, "influxd", lines)
}

// StartOldInflux runs Debian 12's InfluxDB 1.6, installed under the name influxd-1.6.
func StartOldInflux(t testing.TB, lines ...string) *Influx {
	t.Helper()
	return startInflux(t, "influxd-1.6", lines)
}

func startInflux(t testing.TB, name string, lines []string) *Influx {
	t.Helper()
	binary, address := Find(t, name), FreeAddress(t)
	db := &Influx{Process: newProcess(t), URL: "http://" + address, Database: "effluent"}
	config := fmt.Sprintf(influxConfig, "127.0.0.1:0", db.Dir, address) + strings.Join(lines, "\n")
	db.command = []string{binary, "run", "-config", db.write("influxdb.conf", config)}
	db.ready = func() bool {
		_, err := db.request(http.MethodGet, "/ping", "")
		return err == nil
	}
	db.Start()
	user, password, _ := strings.Cut(InfluxAdmin, ":")
	db.Query(fmt.Sprintf("CREATE USER %s WITH PASSWORD '%s' WITH ALL PRIVILEGES", user, password))
	db.Query("CREATE DATABASE " + db.Database)
	return db
}

func (db *Influx) request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(db.t.Context(), method, db.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	user, password, _ := strings.Cut(InfluxAdmin, ":")
	request.SetBasicAuth(user, password)
	request.Close = true // the server may be restarted
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return nil, fmt.Errorf("%s: %s %s", path, response.Status, reply)
	}
	return reply, err
}

// Write stores lines of line protocol.
func (db *Influx) Write(lines ...string) {
	db.t.Helper()
	_, err := db.request(http.MethodPost, "/write?db="+db.Database, strings.Join(lines, "\n"))
	must(db.t, err)
}

// Row maps each column and tag of an answer to its text. A null is left out.
type Row map[string]string

// Float returns a column's number, and whether it has one.
func (r Row) Float(column string) (float64, bool) {
	x, err := strconv.ParseFloat(r[column], 64)
	return x, err == nil
}

// Time returns the row's time.
func (r Row) Time() time.Time {
	at, _ := time.Parse(time.RFC3339Nano, r["time"])
	return at
}

// Query runs InfluxQL and returns the rows of every series. An error fails the test.
func (db *Influx) Query(statement string) []Row {
	db.t.Helper()
	reply, err := db.request(http.MethodPost, "/query?"+url.Values{"db": {db.Database}, "q": {statement}}.Encode(), "")
	must(db.t, err)
	var answer struct {
		Results []struct {
			Error  string
			Series []struct {
				Tags    Row
				Columns []string
				Values  [][]json.RawMessage
			}
		}
	}
	must(db.t, json.Unmarshal(reply, &answer))
	var rows []Row
	for _, result := range answer.Results {
		if result.Error != "" {
			db.t.Fatalf("%s: %s", statement, result.Error)
		}
		for _, series := range result.Series {
			for _, values := range series.Values {
				rows = append(rows, newRow(series.Tags, series.Columns, values))
			}
		}
	}
	return rows
}

func newRow(tags Row, columns []string, values []json.RawMessage) Row {
	row := Row{}
	maps.Copy(row, tags)
	for i, raw := range values {
		if text := string(raw); text != "null" {
			_ = json.Unmarshal(raw, &text) // unquotes a string and leaves anything else
			row[columns[i]] = text
		}
	}
	return row
}
