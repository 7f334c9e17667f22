package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestOPCQualityMayTurnGoodLate(t *testing.T) {
	for header, layout := range map[string]string{"time,flow,quality\n": "%d,%d,%d\n", "time,tag,value,quality\n": "%d,flow,%d,%d\n"} {
		content := []byte(header)
		for i := range int64(2 * headerRows) {
			content = fmt.Appendf(content, layout, march.Unix()-1-i, 0, 24)
		}
		got, summary := readings(t, Settings{}, text(string(fmt.Appendf(content, layout, march.Unix(), 5, 192))))
		wantEqual(t, got, "Mar1T08:00=5\n")
		wantSaid(t, summary, "600 of bad quality")
	}
}

func TestFaultsAreFaultyReadings(t *testing.T) {
	for name, c := range map[string]struct{ header, layout, good, bad string }{
		"a word in the cell":   {"time,flow", "%s,%.0s%s", "", ""},
		"words":                {"time,tag,Güte,value", "%s,flow,%s,%s", "Gut", "Schlecht"},
		"OPC, wide":            {"time,x,flow", "%s,%s,%s", "192", "0"},
		"a flag by its header": {"time,Valid,flow", "%s,%s,%s", "1", "0"},
		"a flag by its zeros":  {"time,tag,Tila,value", "%s,flow,%s,%s", "0", "1"},
		"OPC UA":               {"time,tag,x,value", "%s,flow,%s,%s", "0", "2156658688"},
	} {
		failed := map[bool]string{true: "Bad", false: "0"}[c.bad == ""]
		content := fmt.Sprintf(c.header+strings.Repeat("\n"+c.layout, 4), "2024-03-01", c.good, "5", "2024-03-02", c.bad, failed,
			"2024-03-03", c.good, "7", "2024-03-04", c.good, "-9999")
		t.Run(name, func(t *testing.T) {
			series, _, err := Reader{plant, Settings{Sentinels: map[string][]float64{"flow": {-9999}}}}.Readings(t.Context(), text(content))
			if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, show(series), "Mar1T00:00=5 Mar3T00:00=7\n")
			wantEqual(t, faults(series), "Mar2T00:00 Mar4T00:00\n")
		})
	}
}

func TestRejectedResultsAreVoid(t *testing.T) {
	for _, pair := range [][2]string{{"Accepted", "Rejected"}, {"Validé", "Rejeté"}, {"", "invalid"}, {"Good", "Bad"}} {
		got, _ := labResults(t, Settings{}, text(fmt.Sprintf("Date,review,COD\n2024-03-01,%s,50\n2024-03-02,%s,95\n", pair[0], pair[1])))
		wantEqual(t, got, "03-01T00:00,03-01T06:00,cod,50,ok\n03-02T00:00,03-02T06:00,cod,95,void\n")
	}
}
