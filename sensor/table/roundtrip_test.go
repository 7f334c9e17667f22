package table

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/csvout"
)

var march = time.Date(2024, time.March, 1, 8, 0, 0, 0, time.UTC)

// What export writes must be read back whatever the config says about the plant's own files.
var ownFiles = Settings{
	InputColumns: map[string]string{"flow": "FI_101"}, TargetColumns: map[string]string{"cod": "DQO"},
	TimeFormat: "D-%d/%m/%y", TimeColumn: "day", Decimal: Comma, Header: []string{"day", "DQO", "FI_101"}, Sheet: "effluent",
}

func TestExportedFramesImportAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var out strings.Builder
	w, want := csvout.NewFrameWriter(&out, plant.Inputs), make([]sensor.Series, 2)
	for i := range 500 {
		f := sensor.Frame{Time: march.Add(time.Duration(i) * time.Hour), Values: []float64{1.234, random.NormFloat64() * math.Pow10(random.IntN(26)-12)}}
		f.States = []sensor.InputState{sensor.Fresh, sensor.InputState(random.IntN(4))}
		w.Write(f)
		for j, state := range f.States {
			if state.Sound() {
				want[j].Values = append(want[j].Values, f.Values[j])
			}
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	got, _, err := Reader{plant, ownFiles}.Readings(t.Context(), text(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if !slices.EqualFunc(slices.DeleteFunc(got[i].Values, math.IsNaN), want[i].Values, func(a, b float64) bool { return math.Abs(a/b-1) <= 5e-10 }) {
			t.Errorf("input %d came back changed", i)
		}
	}
}

func TestExportedLabsImportAgain(t *testing.T) {
	var labs []sensor.Lab
	for i := range 60 {
		at := march.AddDate(0, 0, i)
		labs = append(labs, sensor.Lab{Target: "cod", SampledAt: at, ReportedAt: at.Add(time.Hour), Value: 45.125 + float64(i%5)})
	}
	labs[3].Bound, labs[4].ID, labs[5].ID, labs[6].SampledFrom = sensor.Below, "=cmd|' /C calc'!A0", "'-7", labs[5].SampledAt
	labs[30].Value, labs[50].Value = 450, 4500
	void, accept := labs[7], labs[30]
	void.Action, accept.Action = sensor.Void, sensor.Accept
	first := export(t, append(labs, void, accept))
	for _, part := range []string{",held,", ",void,", ",censored,", ",accepted\n", ",'=cmd"} {
		if !strings.Contains(first, part) {
			t.Fatalf("%q is not in\n%s", part, first)
		}
	}
	again, _, err := Reader{plant, ownFiles}.Labs(t.Context(), text(first))
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, export(t, again), first)
}
