package web

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/testbed"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Query string }
	}
}

// export writes the fake's last week, as the daemon would.
func export(t *testing.T, db *testbed.Influx, f *fake, plant string) {
	t.Helper()
	alarm := sensor.Alarm{Name: sensor.LabOverdue, Target: "cod", Active: true, Since: fakeNow.Add(-day), Message: "no lab for 3 days"}
	points := []influx.Point{influx.AlarmPoint(alarm), influx.ForecastPoint(someForecast), influx.OutlookPoint(someOutlook)}
	for i, target := range f.plant.Targets {
		replayed := f.estimate(i, 0)
		replayed.Replayed = true
		points = append(points, influx.EstimatePoint(replayed))
		for row := range f.effluent[i].Times {
			points = append(points, influx.EstimatePoint(f.estimate(i, row)))
		}
		for _, result := range lab.Results(f.labs, target.Name) {
			points = append(points, influx.LabPoint(result))
		}
	}
	writer, err := influx.NewWriter(influx.Settings{URL: db.URL, Bucket: db.Database}, plant)
	must(t, err)
	defer writer.Close()
	_, err = writer.Write(t.Context(), points)
	must(t, err)
}

func TestEveryDashboardQueryGetsRows(t *testing.T) {
	var board dashboard
	must(t, json.Unmarshal([]byte(readFile(t, "../../deploy/grafana-dashboard.json")), &board))
	db := testbed.StartInflux(t)
	export(t, db, newFake(t, 7*day), "mill1")
	// These are the values that Grafana would put in.
	period := "time >= '" + fakeNow.Add(-7*day).Format(time.RFC3339) + "' AND time <= '" + fakeNow.Add(day).Format(time.RFC3339) + "'"
	run := func(query, plant string) []testbed.Row {
		return db.Query(strings.NewReplacer("$plant", plant, "$target", "cod", "$horizon", "3h", "$limit", "month_max_60", "$timeFilter", period, "$__interval", "10m").Replace(query))
	}
	want := map[string]string{"plant": "mill1", "target": "cod", "horizon": "3h", "limit": "month_max_60"}
	for _, variable := range board.Templating.List {
		if variable.Type == "query" && slices.ContainsFunc(run(variable.Query, "mill1"), func(row testbed.Row) bool { return row["value"] == want[variable.Name] }) {
			delete(want, variable.Name)
		}
	}
	if len(want) > 0 || len(board.Panels) == 0 {
		t.Fatalf("%d panels, and no variable offers %v", len(board.Panels), want)
	}
	column := regexp.MustCompile(`"(\w+)"(?:,| FROM)`)
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			rows := run(target.Query, "mill1")
			if len(rows) == 0 || len(run(target.Query, "mill")) > 0 {
				t.Fatalf("%s: no rows, or rows of another plant, from %s", panel.Title, target.Query)
			}
			// InfluxDB answers a misspelt field with nulls, which a row leaves out.
			for _, name := range column.FindAllStringSubmatch(target.Query, -1) {
				if _, filled := rows[0][name[1]]; !filled {
					t.Errorf("%s: the column %s is empty in %v", panel.Title, name[1], rows[0])
				}
			}
		}
	}
}
