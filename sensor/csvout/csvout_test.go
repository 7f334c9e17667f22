package csvout

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var march = time.Date(2024, time.March, 1, 8, 0, 0, 0, time.UTC)

func TestEstimateRows(t *testing.T) {
	var out strings.Builder
	w, nan := NewEstimateWriter(&out), math.NaN()
	w.Write(sensor.Estimate{Time: march.In(time.FixedZone("", 3600)), Target: "cod", Value: 1.0 / 3, Lower: -2.50000001, Upper: 123456789.4, Exceedance: 0.25, Quality: sensor.Good, Model: "a1"})
	w.Write(sensor.Estimate{Time: march, Target: "cod", Value: nan, Lower: nan, Upper: math.Inf(1), Exceedance: nan, Quality: sensor.Bad, Reasons: sensor.RecordedReasons(`=1+1, "x"`)})
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	const want = `time,target,value,lower,upper,quality,reason,model,exceedance
2024-03-01T08:00:00Z,cod,0.3333333,-2.5,123456789,good,,a1,0.25
2024-03-01T08:00:00Z,cod,,,,bad,"'=1+1, ""x""",,
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	full := errors.New("disk full")
	r.CloseWithError(full)
	if err := NewEstimateWriter(w).Flush(); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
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

func TestAnImputedValueIsNotExported(t *testing.T) {
	var out strings.Builder
	w := NewFrameWriter(&out, []sensor.Input{{Name: "a"}, {Name: "b"}})
	w.Write(sensor.Frame{Time: march, Values: []float64{1, 2}, States: []sensor.InputState{sensor.Carried, sensor.Frozen}})
	if err := w.Flush(); err != nil || out.String() != "time,a,b\n2024-03-01T08:00:00Z,1,\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
