package table

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var march = time.Date(2024, time.March, 1, 8, 0, 0, 0, time.UTC)

func TestEstimateRows(t *testing.T) {
	var out strings.Builder
	w, nan := NewEstimateWriter(&out), math.NaN()
	w.Write(sensor.Estimate{Time: march.In(time.FixedZone("", 3600)), Target: "cod", Value: 1.0 / 3, Lower: -2, Upper: 1e6, Exceedance: 0.25, Quality: sensor.Good, Model: "a1"})
	w.Write(sensor.Estimate{Time: march, Target: "cod", Value: nan, Lower: nan, Upper: math.Inf(1), Exceedance: nan, Quality: sensor.Bad, Reasons: sensor.RecordedReasons(`=1+1, "x"`)})
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, out.String(), `time,target,value,lower,upper,quality,reason,model,exceedance
2024-03-01T08:00:00Z,cod,0.3333333333333333,-2,1000000,good,,a1,0.25
2024-03-01T08:00:00Z,cod,,,,bad,"'=1+1, ""x""",,
`)
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	full := errors.New("disk full")
	r.CloseWithError(full)
	if err := NewEstimateWriter(w).Flush(); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

// What export writes must be read back whatever the config says about the plant's own files.
var ownFiles = Settings{
	InputColumns: map[string]string{"flow": "FI_101"}, TargetColumns: map[string]string{"cod": "DQO"},
	TimeFormat: "D-%d/%m/%y", TimeColumn: "day", Decimal: Comma, Header: []string{"day", "DQO", "FI_101"}, Sheet: "effluent",
}

func TestExportedFramesImportAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var out strings.Builder
	w, want := NewFrameWriter(&out, plant.Inputs), make([]sensor.Series, 2)
	for i := range 500 {
		f := sensor.Frame{Time: march.Add(time.Duration(i) * time.Hour), Values: []float64{1.234, random.NormFloat64() * math.Pow10(random.IntN(26)-12)}}
		f.States = []sensor.InputState{sensor.Fresh, sensor.InputState(random.IntN(4))}
		w.Write(f)
		for j, state := range f.States {
			if state.Sound() {
				want[j].Times, want[j].Values = append(want[j].Times, f.Time.UnixNano()), append(want[j].Values, f.Values[j])
			}
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	if got, _ := readings(t, ownFiles, text(out.String())); got != show(want) {
		t.Error("the frames came back changed")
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

func BenchmarkWriteEstimates(b *testing.B) {
	for b.Loop() {
		w := NewEstimateWriter(io.Discard)
		for i := range 150_000 {
			value := 50 + math.Sin(float64(i))
			w.Write(sensor.Estimate{Time: march.Add(time.Duration(i) * time.Minute), Target: "cod", Value: value, Lower: value - 5, Upper: value + 5, Quality: sensor.Good, Model: "06d2ceb627"})
		}
		if err := w.Flush(); err != nil {
			b.Fatal(err)
		}
	}
}
