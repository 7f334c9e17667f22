package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"softsensor/sensor"
)

// daily writes a row for each day from 1 March, whose cells are taken in turn from lists such as "1,2,1".
func daily(header string, columns ...string) File {
	content := []byte(header)
	for day := range strings.Count(columns[0], ",") + 1 {
		content = fmt.Appendf(content, "\n2024-03-%02d", day+1)
		for _, cells := range columns {
			content = fmt.Append(content, ";", strings.Split(cells, ",")[day])
		}
	}
	return text(string(content) + "\n")
}

func TestNumbersAndFlagsThatLabelRows(t *testing.T) {
	for name, c := range map[string]struct{ header, cells, flows string }{
		"places with their own levels":   {"Pkt", "101,101,205,205", "7.9,7.8,6.4,6.5"},
		"places that take turns":         {"Kohde", "1,2,1,2", "7.9,7.8,7.7,7.9"},
		"places in the remarks":          {"Notes", "weir,weir,outfall,outfall", "7.9,7.8,6.4,6.5"},
		"a flag that comes with zeros":   {"Platnost", "1,1,0,1", "18.4,18.7,0,19.5"},
		"a lone flag that mostly holds":  {"Geçerli", "True,True,False,True", "18.4,18.7,18.7,19.5"},
		"places under a harmless header": {"Batch", "pool,pool,ditch,ditch", "7.9,7.8,6.4,6.5"},
		"places with like values":        {"Becken", "1,1,2,2", "7.9,7.8,7.7,7.9"},
		"places with long numbers":       {"STN", "4021,4035,4035,4021", "7.9,7.8,7.7,7.9"},
		"places that do not start at 1":  {"Vasca", "3,4,4,3", "7.9,7.8,7.7,7.9"},
		"a flag over a held value":       {"Platnost", "1,1,0,1", "18.4,18.7,18.7,19.5"},
		"a flag that is seldom set":      {"Chyba", ",,1,", "18.4,18.7,18.7,19.5"},
		"codes over a held value":        {"Tila", "0,0,2,0", "18.4,18.7,18.7,19.5"},
		"places along a river":           {"River km", "12.5,12.5,14.2,14.2", "7.9,7.8,7.7,7.9"},
		"places named after a machine":   {"Aeration basin", "1,1,2,2", "7.9,7.8,7.7,7.9"},
		"two places in three rows":       {"Loc", "1,1,2", "7.9,7.8,7.7"},
		"a probe's own state":            {"Cal", "0,0,1,0", "7.9,7.8,7.7,7.9"},
		"a footnote":                     {"x", ",,*,", "18.4,18.7,18.7,19.5"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Reader{Plant: plant}.Readings(t.Context(), daily("time;"+c.header+";flow", c.cells, c.flows))
			wantError(t, err, c.header, "--keep")
			_, _, err = Reader{Plant: plant}.Readings(t.Context(), daily("time;flow;"+c.header, c.flows, c.cells))
			wantError(t, err, c.header, "--keep")
		})
	}
}

func TestASwitchIsASensorUnlessTheReadingsStickWithIt(t *testing.T) {
	for flows, refused := range map[string]bool{"7.1 7.3 7.2": false, "0 0 0": true, "299.5 299.5 299.5": true} {
		content := []byte("time,flow,Bypass\n")
		for i := range headerRows {
			content = fmt.Appendf(content, "%d,%d.5,0\n", march.Unix()+int64(i), i)
		}
		for i, flow := range strings.Fields(flows) {
			content = fmt.Appendf(content, "%d,%s,1\n", march.Unix()+int64(headerRows+i), flow)
		}
		if _, _, err := (Reader{Plant: plant}).Readings(t.Context(), text(string(content))); refused != (err != nil) {
			t.Errorf("with %s: %v", flows, err)
		}
	}
}

func TestAFlagAfterEachValueIsNoTag(t *testing.T) {
	columns := []string{"7.9,7.8,7.7,7.9", "0,0,1,0", "14.2,14.3,14.5,14.1", "0,0,0,0"}
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), daily("time;flow;F1;Temp;F2", columns...))
	wantError(t, err, "F1", "--keep")
	readings(t, Settings{}, daily("time;flow;P1;Flow2;P2", columns...))
}

func TestAmongManySwitchesOnlyAValuesOwnFlagIsDoubted(t *testing.T) {
	const flows, flags = "18.4,18.7,18.7,19.5", "1,1,0,1"
	got, _ := readings(t, Settings{}, daily("time;flow;Gate;Screen;Press;Scraper", flows, flags, flags, flags, flags))
	wantEqual(t, got, "Mar1T00:00=18.4 Mar2T00:00=18.7 Mar3T00:00=18.7 Mar4T00:00=19.5\n")
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), daily("time;flow;flow.Q;Gate;Screen;Press;Scraper", flows, flags, flags, flags, flags, flags))
	wantError(t, err, "flow.Q", "--keep")
}

func TestAColumnThatIsSteadyInTheHeadIsJudgedByTheRest(t *testing.T) {
	for later, refused := range map[string]bool{"2": true, "0": false, "1.5": false, "2 3 4 5 6": true, "2 3 4 5 6 7 8 9 10 11 12 13": false, "Bad": false} {
		content, cells := []byte("time,x,flow\n"), slices.Concat(slices.Repeat([]string{"1"}, headerRows), strings.Fields(later))
		for i, cell := range cells {
			content = fmt.Appendf(content, "%d,%s,%d.5\n", march.Unix()+int64(i), cell, i)
		}
		if _, _, err := (Reader{Plant: plant}).Readings(t.Context(), text(string(content))); refused != (err != nil) {
			t.Errorf("with %s later: %v", later, err)
		}
	}
}

func TestASurveyDoesNotTakePlacesForAnInput(t *testing.T) {
	const header, places, flows = "time;Becken;flow", "1,1,2,2", "7.9,7.8,7.7,7.9"
	_, _, err := Reader{}.SurveyReadings(t.Context(), daily(header, places, flows))
	wantError(t, err, "Becken", "--keep")
	found, _, err := Reader{Settings: Settings{Keep: map[string][]string{"Becken": {"2"}}}}.SurveyReadings(t.Context(), daily(header, places, flows))
	if err != nil || len(found) != 1 || found[0].Values != 2 {
		t.Errorf("the survey finds %+v, %v", found, err)
	}
}

func TestADoubtedColumnMayBeSaidToBeASensor(t *testing.T) {
	const header, flows, flags = "time;flow;Bypass", "7.9,7.8,7.8,7.9", "0,0,1,0"
	_, _, err := Reader{}.SurveyReadings(t.Context(), daily(header, flows, flags))
	wantError(t, err, "Bypass=ignore", "the role value")
	found, _, err := Reader{Settings: Settings{Roles: map[string]Role{"Bypass": RoleValue}}}.SurveyReadings(t.Context(), daily(header, flows, flags))
	if err != nil || len(found) != 2 {
		t.Errorf("the survey finds %+v, %v", found, err)
	}
}

func TestALoggerMayPollManyPlaces(t *testing.T) {
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), daily("time;Cell;flow", "1,2,3,4,5,6,1,2,3,4,5,6", "7,8,7,8,8,7,8,7,7,7,8,8"))
	wantError(t, err, "Cell", "--keep")
}

func TestSmallWholeResultsAreNoPlaces(t *testing.T) {
	got, _ := labResults(t, Settings{}, daily("Date;COD;Oil", "50,51,50,52", "5,6,5,5"))
	wantEqual(t, fmt.Sprint(strings.Count(got, "cod")), "4")
}

func TestUnitsOfOneLetterBehindReadings(t *testing.T) {
	got, _ := readings(t, Settings{}, daily("time;flow;ph", "1.5 m,2 m", "14 C,2C"))
	wantEqual(t, got, "Mar1T00:00=1.5 Mar2T00:00=2\nMar1T00:00=14")
}

func TestPartsOfTheDateAreNoPlaces(t *testing.T) {
	got, _ := readings(t, Settings{}, text("time,Kuu,flow\n2024-02-28,2,5.5\n2024-02-29,2,6\n2024-03-01,3,7\n2024-03-02,3,6\n"))
	wantEqual(t, got, "Feb28T00:00=5.5 Feb29T00:00=6 Mar1T00:00=7 Mar2T00:00=6\n")
}

func TestOtherSensorsAndRemarksDoNoHarm(t *testing.T) {
	for header, cells := range map[string]string{
		"Pumpe": "1,1,0,1", "P101": "True,True,False,True", "Schnecke": "Ein,Ein,Aus,Ein", "Mode": "Auto,Hand,Auto,Auto", "Shift": "A,B,A,B",
		"Temp": "14,15,15,14", "DO Set Point": "2,2,3,3", "Gate": "Open,Closed,Moving,Open", "flow setpoint": "18,18,1,18", "Comment": ",Fault cleared,calibration,",
	} {
		t.Run(header, func(t *testing.T) {
			got, _ := readings(t, Settings{}, daily("time;flow;"+header, "18.4,18.7,0,19.5", cells))
			wantEqual(t, got, "Mar1T00:00=18.4 Mar2T00:00=18.7 Mar3T00:00=0 Mar4T00:00=19.5\n")
		})
	}
}

func TestOnePlaceAfterAnotherIsRefused(t *testing.T) {
	content := []byte("time,K1,flow\n")
	for i := range int64(4 * headerRows) {
		content = fmt.Appendf(content, "%d,%d,%d.5\n", march.Unix()+i%(2*headerRows), 1+i/(2*headerRows), i)
	}
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), text(string(content)))
	wantError(t, err, "600 values of flow", "--keep")
}

func TestAWordThatComesOnlyWithZerosIsAFault(t *testing.T) {
	for header, cells := range map[string]string{
		"Laatu": "Hyvä,Huono,Hyvä", "Status": ",E,", "Comment": ",Comm Fail,", "Sample count": "60,0,60", "Quality flag": "false,true,false",
	} {
		got, _ := readings(t, Settings{}, daily("time;tag;value;Marker;"+header, "flow,flow,flow", "5,0,7", "B,,", cells))
		wantEqual(t, header+got, header+"Mar1T00:00=5 Mar3T00:00=7\n")
	}
}

func TestWhatALongLabFileSaysOfItsRows(t *testing.T) {
	read := func(header, cells string) ([]string, error) {
		labs, _, err := Reader{Plant: plant}.Labs(t.Context(), daily("Date;Test;Result;"+header, "COD,COD,COD,COD,COD", "12,3,11,60,13", cells))
		var values []string
		for _, l := range labs {
			if !slices.ContainsFunc(labs, func(r sensor.Lab) bool { return r.Action == sensor.Void && r.SampledAt.Equal(l.SampledAt) }) {
				values = append(values, fmt.Sprintf("%s%g", l.Bound, l.Value))
			}
		}
		return values, err
	}
	for header, cells := range map[string]string{"Notes": ",Below detection limit,,,", "Remarque": ",Non détecté,,,", "x": ",U,,,", "NonDetect": "0,1,0,0,0",
		"Operator": "EQ,LE,EQ,EQ,EQ", "<LOD": "N,Y,N,N,N", "QualityBelowLOQ": "false,true,false,false,false", "Bemerkung": ",unter BG,,,",
		"Libellé":          "Résultat > seuil de quantification et < saturation,Résultat < au seuil de quantification,,,",
		"Remarque analyse": ",Résultat < seuil de quantification,,,"} {
		if got, err := read(header, cells); fmt.Sprint(got) != "[12 <3 11 60 13]" {
			t.Errorf("%s: got %v, %v", header, got, err)
		}
	}
	for header, cells := range map[string]string{"Comment": ",,,Above permit limit,", "Notes": ",Bad weather,,,", "Analyst": "JS,LT,JS,JS,JS"} {
		if got, err := read(header, cells); fmt.Sprint(got) != "[12 3 11 60 13]" {
			t.Errorf("%s has no bearing: got %v, %v", header, got, err)
		}
	}
	for header, cells := range map[string]string{
		"sample_type_code": "N,FB,N,MS1,N", "Batch QC type": "Regular,Method blank,Regular,Laboratory Control Sample,Regular",
		"Qualifier": ",R,J,R,", "QA": "Passed,Failed,Passed,Failed,Passed", "Review": "Authorised,Superseded,Authorised,Excluded,Authorised",
	} {
		if got, err := read(header, cells); fmt.Sprint(got) != "[12 11 13]" {
			t.Errorf("%s leaves two out: got %v, %v", header, got, err)
		}
	}
	for header, cells := range map[string]string{
		"Notes": ",the second run came out below the detection limit,,,", "Remarks": ",below our limit,,,", "Note": ",Sample was discarded,,,", "SP": "10,20,30,10,40",
		"Comments": ",Blank was below detection limit,,,", "Remark code": ",K,,,", "Remark": ",Failed QC,,,", "Pond": "N,FB,N,MS,N",
		"Comment": ",field blank,,,", "Sample ID": "S-11,BLANK-1,S-12,SPIKE-1,S-13", "Kohde": "1,2,3,1,2", "Site name": "P1,P2,P3,P4,P5",
	} {
		_, err := read(header, cells)
		wantError(t, err, header, "--keep")
	}
}

func TestEachResultMayHaveItsOwnTimeOfDay(t *testing.T) {
	got, _ := labResults(t, Settings{}, daily("Dag;Tid;TSS;Tid;COD", "14:00", "9", "08:10", "61"))
	wantEqual(t, got, "03-01T08:10,03-01T14:10,cod,61,ok\n03-01T14:00,03-02T14:00,tss,9,ok\n")
}

func TestHeadersAsPeopleWriteThem(t *testing.T) {
	for _, header := range []string{"Day/Month/Year;Flow in l/s", "DATE_DDMMYYYY;flow_l_s", "Дата (ДД.ММ.ГГГГ);Flow [l/sek]"} {
		r := Reader{Plant: plant}
		r.Plant.Inputs = []sensor.Input{{Name: "flow", Unit: "m3/h"}}
		series, _, err := r.Readings(t.Context(), text(header+"\n04/09/2024;10\n"))
		if got := show(series); got != "Sep4T00:00=36" {
			t.Errorf("%s: got %s, %v", header, got, err)
		}
	}
}

func TestAZoneThatIsNotKnownIsNotPassedOver(t *testing.T) {
	_, _, err := Reader{Plant: plant}.Labs(t.Context(), daily("Date;Time;Tidszon;COD", "14:00", "W. Europe Standard Time", "61"))
	wantError(t, err, "W. Europe Standard Time")
}

func TestASurveyKeepsANameThatEndsInItsUnit(t *testing.T) {
	found, _, err := Reader{}.SurveyReadings(t.Context(), daily("time;flow_m3_d", "5"))
	if err != nil || found[0].Name != "flow_m3_d" || found[0].Unit != "m3/d" {
		t.Errorf("the survey finds %+v, %v", found, err)
	}
}

func TestAUnitOfThePlantIsAPlace(t *testing.T) {
	_, _, err := Reader{Plant: plant}.Labs(t.Context(), daily("Date;Unit;Test;Result;UOM", "North,South", "COD,COD", "60,600", "mg/L,mg/L"))
	wantError(t, err, `"North", "South"`)
	_, _, err = Reader{Plant: plant}.Readings(t.Context(), daily("time;unit;tag;value", "A,B", "flow,flow", "6,7"))
	wantError(t, err, `"A", "B"`)
}
