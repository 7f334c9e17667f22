package influx

import (
	"os"
	"regexp"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

func TestDocumentedQueriesFindWhatIsWritten(t *testing.T) {
	page, err := os.ReadFile("../../docs/outputs.md")
	queries := regexp.MustCompile("(?s)```sql\n(.*?)\n```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(queries) == 0 {
		t.Fatal("no queries: ", err)
	}
	onEachVersion(t, nil, func(t *testing.T, db *testbed.Influx) {
		w, at := writerFor(t, settingsOf(db)), time.Now().Add(-time.Hour)
		w.plant = "mill1"
		write(t, w, []Point{
			EstimatePoint(sensor.Estimate{Time: at, Target: "cod", Value: 61, Lower: 50, Upper: 70, Quality: sensor.Good}),
			LabPoint(sensor.Result{Lab: sensor.Lab{Target: "cod", SampledAt: at, Value: 60}, Status: sensor.LabOK}),
			ForecastPoint(sensor.Forecast{MadeAt: at, Time: at.Add(3 * time.Hour), Target: "cod", Value: 66, Lower: 55, Upper: 81}),
			OutlookPoint(sensor.Outlook{Time: at, Target: "cod", Limit: sensor.Limit{Value: 60, Over: sensor.Month}, SoFar: 54, Value: 58}),
			AlarmPoint(sensor.Alarm{Name: sensor.LabOverdue, Target: "cod", Active: true, Since: at, Message: "late"}),
		})
		selected := regexp.MustCompile(`(\w+)(?:\(\w+\))?(?:,| FROM)`)
		for _, query := range queries {
			rows := db.Query(query[1])
			if len(rows) != 1 {
				t.Fatalf("%s: got %v", query[1], rows)
			}
			for _, column := range selected.FindAllStringSubmatch(query[1], -1) {
				if rows[0][column[1]] == "" {
					t.Errorf("%s: no %s in %v", query[1], column[1], rows[0])
				}
			}
		}
	})
}
