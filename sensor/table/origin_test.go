package table

import (
	"strings"
	"testing"

	"softsensor/sensor"
)

func TestPlacesAndUnitsAreNotMixed(t *testing.T) {
	for name, c := range map[string]struct{ content, says, column string }{
		"a column of units":  {"time,tag,value,unit\n2024-03-01,flow,1,m3/h\n2024-03-02,flow,2,L/s\n2024-03-03,flow,3,m3/h\n", `is in "L/s"`, "flow (m3/h)"},
		"units in the tags":  {"time,tag,value\n2024-03-01,Flow (m3/h),1\n2024-03-02,Flow (L/s),2\n2024-03-03,Flow (m3/h),3\n", `is in "L/s"`, "Flow (m3/h)"},
		"long, by place":     {"time,site,tag,value\n2024-03-01,Inlet,flow,1\n2024-03-02,Outlet,flow,2\n2024-03-03,inlet,flow,3\n", `is from "Outlet"`, "Inlet flow"},
		"long, by its words": {"time,x,tag,value\n2024-03-01,Inlet,flow,1\n2024-03-02,Outlet,flow,2\n2024-03-03,Inlet,flow,3\n", `is from "Outlet"`, "Inlet flow"},
		"InfluxDB's CSV":     {"_time,_value,_field,_measurement\n2024-03-01,1,flow,a\n2024-03-02,2,flow,b\n2024-03-03,3,flow,a\n", `is from "b"`, "a flow"},
		"wide, by place":     {"time,site,Flow (m3/h)\n2024-03-01,Line 1,1\n2024-03-02,Line 2,2\n2024-03-03,Line 1,3\n", `is from "Line 2"`, "Line 1 Flow (m3/h)"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Reader{Plant: plant}.Readings(t.Context(), text(c.content))
			wantError(t, err, "line 3", c.says, "on line 2", "setting its column")
			got, _ := readings(t, Settings{InputColumns: map[string]string{"flow": c.column}}, text(c.content))
			wantEqual(t, got, "Mar1T00:00=1 Mar3T00:00=3\n")

			found, _, err := Reader{}.SurveyReadings(t.Context(), text(c.content))
			if err != nil || len(found) != 2 || found[0].Column != c.column || found[0].Values != 2 {
				t.Errorf("the survey finds %+v, %v", found, err)
			}
			asLabs := Reader{plant, Settings{TargetColumns: map[string]string{"cod": "flow"}}}
			_, _, err = asLabs.Labs(t.Context(), text(c.content))
			wantError(t, err, "line 3", c.says)
			got, _ = labResults(t, Settings{TargetColumns: map[string]string{"cod": c.column}}, text(c.content))
			wantEqual(t, got, "03-01T00:00,03-01T06:00,cod,1,ok\n03-03T00:00,03-03T06:00,cod,3,ok\n")
		})
	}
}

func TestSpellingsOfOneUnitAreOne(t *testing.T) {
	got, _ := readings(t, Settings{}, text("time,tag,value,unit\n2024-03-01,flow,1,m³/hr\n2024-03-02,Flow,2,M3/H\n2024-03-03,flow,3,\n2024-03-04,flow,Bad,%\n"),
		text("time,\"Flow, m3/h\",pH (-)\n2024-03-05,5,7\n"), text("time,pH (s.u.)\n2024-03-06,8\n"))
	wantEqual(t, got, "Mar1T00:00=1 Mar2T00:00=2 Mar3T00:00=3 Mar5T00:00=5\nMar5T00:00=7 Mar6T00:00=8")
}

func TestTheClosestTagIsTaken(t *testing.T) {
	got, summary := readings(t, Settings{InputColumns: map[string]string{"ph": "AI_7"}},
		text("time,tag,value\n2024-03-01,flow %,50\n2024-03-02,flow,1\n2024-03-01,ph,4\n2024-03-02,AI_7,7\n"))
	wantEqual(t, got, "Mar2T00:00=1\nMar2T00:00=7")
	wantSaid(t, summary, `does not have: 2 ("flow %", "ph")`)
}

func TestUnitsAreComparedAcrossFilesAndWithTheConfig(t *testing.T) {
	const hourly, daily = "time,flow\n,m3/h\n2024-03-01,1\n", "time,Flow [m3/d]\n2024-03-02,24\n"
	r := Reader{Plant: sensor.Settings{Inputs: []sensor.Input{{Name: "flow", Unit: "m³/h"}}}}
	_, _, err := r.Readings(t.Context(), text(hourly), text(daily))
	wantError(t, err, `flow is in "m3/d" here and in "m3/h" in plant.csv`)
	for content, differs := range map[string]bool{hourly: false, daily: true} {
		_, summary, err := r.Readings(t.Context(), text(content))
		if err != nil || strings.Contains(summary.String(), "not the config's unit") != differs {
			t.Errorf("%v\n%s", err, summary)
		}
	}
}
