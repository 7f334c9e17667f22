package influx

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

func TestOverviewGetsEachPlantsLatestState(t *testing.T) {
	t.Parallel()
	db := testbed.StartInflux(t)
	for plant, chance := range map[string]float64{"mill1": 0.1, "mill2": 0.9} {
		w, err := NewWriter(settingsOf(db), plant)
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		write(t, w, []Point{
			EstimatePoint(sensor.Estimate{Time: six, Target: "cod", Exceedance: 0.5, Quality: sensor.Uncertain}),
			EstimatePoint(sensor.Estimate{Time: six.Add(time.Hour), Target: "cod", Exceedance: chance, Quality: sensor.Good}),
			AlarmPoint(sensor.Alarm{Name: sensor.LikelyExceedance, Target: "cod", Since: six, Active: chance < 0.5}),
			AlarmPoint(sensor.Alarm{Name: sensor.LikelyExceedance, Target: "cod", Since: six.Add(time.Hour), Active: chance > 0.5}),
		})
	}
	board, err := os.ReadFile("../../deploy/grafana-overview.json")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"active mill1=false mill2=true", "exceedance mill1=0.1 mill2=0.9", "quality mill1=good mill2=good"} {
		column, _, _ := strings.Cut(want, " ")
		var got []string
		for _, row := range db.Query(strings.ReplaceAll(gjson.GetBytes(board, fmt.Sprint("panels.", i, ".targets.0.query")).Str, "$timeFilter", "time > 0")) {
			got = append(got, row["plant"]+"="+row[column])
		}
		if slices.Sort(got); column+" "+strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
