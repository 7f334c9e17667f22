package status

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

var start = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func walk(seed uint64, n int) []sensor.Estimate {
	random, value := rand.New(rand.NewPCG(seed, 0)), 50.0
	estimates := make([]sensor.Estimate, n)
	for i := range estimates {
		value += random.NormFloat64()
		estimates[i] = sensor.Estimate{
			Time: start.Add(time.Duration(i) * time.Minute), Value: value, Lower: value - 3, Upper: value + 4, Quality: sensor.Good, Model: "a",
		}
	}
	return estimates
}

func thin(estimates []sensor.Estimate, maxSlices int) Trend {
	d := NewDownsampler(time.Minute, maxSlices)
	for _, e := range estimates {
		d.Add(e)
	}
	return d.Trend()
}

func TestShortTrendIsWhole(t *testing.T) {
	estimates := walk(1, 6)
	estimates[1].Quality, estimates[1].Reasons = sensor.Uncertain, sensor.RecordedReasons("flow is held")
	estimates[3] = sensor.Estimate{Time: estimates[3].Time, Value: math.NaN(), Quality: sensor.Bad, Reasons: sensor.RecordedReasons("no inputs")}
	estimates[5].Model = "b"
	trend := thin(estimates, 10)
	for row, e := range estimates {
		if trend.Times[row] != Seconds(e.Time) || trend.Values[row] != e.Value && row != 3 {
			t.Errorf("row %d is %v at %v, want %+v", row, trend.Values[row], trend.Times[row], e)
		}
	}
	if want := (map[int]string{1: "flow is held", 3: "no inputs"}); !reflect.DeepEqual(trend.Doubts, want) || !math.IsNaN(trend.Values[3]) {
		t.Errorf("doubts are %v and the bad row is %v", trend.Doubts, trend.Values[3])
	}
	if want := []ModelChange{{Seconds(estimates[5].Time), "b"}}; !slices.Equal(trend.Models, want) {
		t.Errorf("model changes are %v, want %v", trend.Models, want)
	}
}

func TestThinningKeepsPeaksGapsAndEnds(t *testing.T) {
	const maxSlices = 50
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		estimates := walk(seed, 1000+random.IntN(20000))
		tenth := len(estimates) / 10
		within := func(part int) int { return part*tenth + random.IntN(tenth) }
		peak, bad, trough, absent := within(1), within(3), within(5), within(7)
		estimates[peak].Value, estimates[trough].Value, estimates[bad].Value = 1e4, -1e4, math.NaN()
		kept := []sensor.Estimate{
			estimates[0], estimates[peak], estimates[trough], estimates[bad-1], estimates[bad+1],
			estimates[absent-1], estimates[absent+9], estimates[len(estimates)-1],
		}
		gaps := []float64{Seconds(estimates[bad].Time), Seconds(estimates[absent+4].Time)}
		trend := thin(slices.Delete(estimates, absent, absent+9), maxSlices)

		if rows := len(trend.Times); rows > 2*maxSlices+8 || rows < maxSlices/2 || !slices.IsSorted(trend.Times) {
			t.Fatalf("seed %d: %d rows, sorted: %v", seed, rows, slices.IsSorted(trend.Times))
		}
		for _, e := range kept {
			row := slices.Index(trend.Times, Seconds(e.Time))
			if row < 0 || trend.Values[row] != e.Value || trend.Lower[row] != e.Lower || trend.Upper[row] != e.Upper {
				t.Fatalf("seed %d: lost %+v", seed, e)
			}
		}
		var holes []float64
		for row, value := range trend.Values {
			if math.IsNaN(value) {
				holes = append(holes, trend.Times[row])
			}
		}
		if !slices.Equal(holes, gaps) {
			t.Fatalf("seed %d: gaps at %v, want %v", seed, holes, gaps)
		}
	}
}

func TestGapsAtTheEndsAreKept(t *testing.T) {
	estimates := walk(1, 9)
	for _, i := range []int{0, 1, 6, 7, 8} {
		estimates[i].Value, estimates[i].Quality, estimates[i].Reasons = math.NaN(), sensor.Bad, sensor.RecordedReasons("no inputs")
	}
	if trend := thin(estimates, 10); len(trend.Times) != 6 || trend.Doubts[0] == "" || trend.Doubts[5] == "" || trend.Times[5] != Seconds(estimates[8].Time) {
		t.Errorf("got %+v", trend)
	}
	if trend := thin(estimates[6:], 10); len(trend.Times) != 2 || len(trend.Doubts) != 2 {
		t.Errorf("with no value at all, got %+v", trend)
	}
}

func TestHistoryOnALongerStepIsALine(t *testing.T) {
	d := NewDownsampler(time.Second, 1e6)
	for _, e := range walk(1, 100) {
		d.Add(e)
	}
	// Only the first pause cannot be told from a gap.
	if trend := d.Trend(); len(trend.Doubts) != 1 {
		t.Errorf("the gaps are %v", trend.Doubts)
	}
}

func TestTrendJSON(t *testing.T) {
	empty, err := json.Marshal(thin(nil, 10))
	if want := `{"times":[],"values":[],"lower":[],"upper":[],"doubts":{},"models":[],"estimates":0}`; err != nil || string(empty) != want {
		t.Errorf("an empty trend is %s, %v", empty, err)
	}
	column, err := json.Marshal(Column{61.2, math.NaN(), math.Inf(-1), 1e300, 1.0 / 3})
	if want := `[61.2,null,null,null,0.33333334]`; err != nil || string(column) != want {
		t.Errorf("the column is %s, %v; want %s", column, err, want)
	}
}

func BenchmarkDownsampleYearOfMinutes(b *testing.B) {
	estimates := walk(1, 365*24*60)
	for b.Loop() {
		thin(estimates, 1000)
	}
}
