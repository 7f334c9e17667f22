package table

import (
	"fmt"
	"strings"
	"testing"
	"time"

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

func TestUnitsAreConvertedOrRefused(t *testing.T) {
	const hourly, daily = "time,flow\n,m3/h\n2024-03-01,1\n", "time,Flow [m3/d]\n2024-03-02,48\n"
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), text(hourly), text(daily))
	wantError(t, err, `Flow is in "m3/d" here and in "m3/h" on line 3 of plant.csv`, "give it a unit")

	r := Reader{Plant: sensor.Settings{Inputs: []sensor.Input{{Name: "flow", Unit: "m³/h"}}, Targets: []sensor.Target{{Name: "cod", Unit: "mg/L"}}}}
	series, summary, err := r.Readings(t.Context(), text(hourly), text(daily), text("time,tag,value,unit\n2024-03-03,flow,1,L/s\n2024-03-04,flow,4,m3/h\n"),
		text("time,flow\n2024-03-05,120 m3/d\n"))
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, show(series), "Mar1T00:00=1 Mar2T00:00=2 Mar3T00:00=3.6 Mar4T00:00=4 Mar5T00:00=5")
	wantSaid(t, summary, `converted from "m3/d" to "m³/h"`)

	labs, _, err := r.Labs(t.Context(), text("Date,COD (g/L)\n2024-03-01,<0.062\n"))
	if err != nil || labs[0].Value != 62 || labs[0].Bound != sensor.Below {
		t.Errorf("got %+v, %v", labs, err)
	}
	_, _, err = r.Labs(t.Context(), text("Date,COD (kg/d)\n2024-03-01,900\n"))
	wantError(t, err, "line 2", `"kg/d" cannot be converted to "mg/L"`)
}

func TestWhatIsNotUnderstoodIsNotMerged(t *testing.T) {
	for name, c := range map[string]struct{ header, layout, usual, other string }{
		"words in a wide file":   {"time,Ort,flow", "%s,%s,%d", "Wehr", "Bad Ems"},
		"words in a long file":   {"time,Ort,tag,value", "%s,%s,flow,%d", "Nord", "Süd"},
		"a rare mark":            {"time,Ort,tag,value", "%s,%s,flow,%d", emptyCell, "*"},
		"numbers in a long file": {"time,Ort,tag,value", "%s,%s,flow,%d", "1", "2"},
	} {
		// The other value comes in the head, or long after it.
		for _, before := range []int{2, 2 * headerRows} {
			content := []byte(c.header + "\n")
			for i := range before + 1 {
				cell := strings.TrimPrefix(c.usual, emptyCell)
				if i == before {
					cell = c.other
				}
				content = fmt.Appendf(content, c.layout+"\n", march.Add(time.Duration(i)*time.Hour).Format(time.DateTime), cell, 10+i*i%7)
			}
			t.Run(name, func(t *testing.T) {
				_, _, err := Reader{Plant: plant}.Readings(t.Context(), text(string(content)))
				wantError(t, err, fmt.Sprint("line ", before+2), `column "Ort"`, c.usual, c.other, "--keep", "--role")
				for values, s := range map[int]Settings{
					before: {Keep: map[string][]string{"ort": {c.usual}}}, 1: {Keep: map[string][]string{"plant*#2": {c.other}}},
					before + 1: {Roles: map[string]Role{"2": RoleIgnore, "other.csv#1": RoleIgnore}},
				} {
					if got, _ := readings(t, s, text(string(content))); strings.Count(got, "=") != values {
						t.Errorf("with %+v: want %d values, got %.100s", s, values, got)
					}
				}
			})
		}
	}
}

func TestNumberedTanksAreNotMerged(t *testing.T) {
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), text("time,Allas,flow\n2024-03-01,1,5\n2024-03-01,2,9\n2024-03-02,1,6\n2024-03-02,2,8\n"))
	wantError(t, err, `"Allas"`, `"1", "2"`)
}

func TestKeepingNothingIsAMistake(t *testing.T) {
	_, _, err := Reader{plant, Settings{Keep: map[string][]string{"site": {"Wier"}}}}.Readings(t.Context(), text("time,site,flow\n2024-03-01,Weir,5\n"))
	wantError(t, err, `no row has "wier"`, `"Weir"`)
}

func TestColumnsWithOneHeader(t *testing.T) {
	const content = "date,flow,COD,COD\n2024-03-01,5,600,60\n"
	for _, s := range []Settings{{Roles: map[string]Role{"3": RoleIgnore}}, {TargetColumns: map[string]string{"cod": "COD #4"}}} {
		got, _ := labResults(t, s, text(content))
		wantEqual(t, got, "03-01T00:00,03-01T06:00,cod,60,ok\n")
	}
	found, _, err := Reader{}.SurveyLabs(t.Context(), text(content))
	if err != nil || len(found) != 3 || found[1].Column != "COD #3" || found[2].Column != "COD #4" {
		t.Errorf("the survey finds %+v, %v", found, err)
	}
}

func TestASurveyKeepsARowOfUnits(t *testing.T) {
	found, _, err := Reader{}.SurveyReadings(t.Context(), text("time,flow,COD,turbidity\n,m³/h,[mg O2/l],NTU\n2024-03-01,5,60,3\n"))
	if err != nil || len(found) != 3 || found[0].Unit != "m³/h" || found[1].Unit != "mg O2/l" || found[2].Unit != "NTU" {
		t.Errorf("the survey finds %+v, %v", found, err)
	}
}

func TestPlacesThatSoundLikeQualifiers(t *testing.T) {
	for _, c := range [][3]string{
		{"x", "Above outfall", "Below outfall"}, {"x", "U", "D"}, {"x", "Final clarifier 1", "Final clarifier 2"}, {"x", "Grab A", "Grab B"},
		{"x", "001", "002"}, {"Station No", "1", "2"}, {"x", "7", "Weir"}, {"Site operator", "North", "South"},
	} {
		content := fmt.Sprintf("Date,%s,COD\n2024-03-01,%s,50\n2024-03-02,%[3]s,600\n2024-03-03,%[2]s,51\n2024-03-04,%[3]s,610\n", c[0], c[1], c[2])
		_, _, err := Reader{Plant: plant}.Labs(t.Context(), text(content))
		wantError(t, err, c[1], c[2], "--keep")
	}
}

func TestIDsOfTwoPlacesAreNotMerged(t *testing.T) {
	_, _, err := Reader{Plant: plant}.Labs(t.Context(), text("Sample ID,Date,COD\nINF-301,2024-03-01,600\nEFF-301,2024-03-01,60\nEFF-302,2024-03-02,61\n"))
	wantError(t, err, `"INF-301", "EFF-301"`)
}

func TestAnotherAnalysisIsNoQualifier(t *testing.T) {
	got, _ := labResults(t, Settings{}, text("Date,COD,Cyanide,Phenol (mg/L),Oil\n2024-03-01,50,Not detected,,nil\n2024-03-02,51,<DL,BDL,\n"))
	wantEqual(t, got, "03-01T00:00,03-01T06:00,cod,50,ok\n03-02T00:00,03-02T06:00,cod,51,ok\n")
}

func TestASensorThatStartsLateIsNoQualifier(t *testing.T) {
	content := []byte("time,flow,x,y\n")
	for i := range 2 * headerRows {
		late := map[bool]string{false: ",Pt Created", true: "3,4.5"}[i > headerRows]
		content = fmt.Appendf(content, "%d,%d,%s\n", march.Unix()+int64(i), i, late)
	}
	if got, _ := readings(t, Settings{}, text(string(content))); strings.Count(got, "=") != 2*headerRows {
		t.Errorf("got %.100s", got)
	}
}
