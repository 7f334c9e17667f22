package derive_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/derive"
	"softsensor/sensor/formula"
)

var epoch = time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)

func at(hour int) time.Time { return epoch.Add(time.Duration(hour) * time.Hour) }

// withFormulas has the sensors a and b, the lab's svi, and then f0, f1 and so on.
func withFormulas(t testing.TB, texts ...string) sensor.Settings {
	s := sensor.Settings{Step: time.Hour, Inputs: []sensor.Input{{Name: "a"}, {Name: "b"}, {Name: "svi", LabDelay: 6 * time.Hour, Min: new(0.0)}}}
	names := []string{"a", "b", "svi"}
	for i := range texts {
		names = append(names, fmt.Sprint("f", i))
	}
	for i, text := range texts {
		f, err := formula.Parse(text, names)
		if err != nil {
			t.Fatal(err)
		}
		s.Inputs = append(s.Inputs, sensor.Input{Name: names[3+i], Formula: f, Max: new(1000.0)})
	}
	return s
}

// complete returns a frame whose derived inputs began with what a store might hold of them.
func complete(d *derive.Inputs, width, hour int, b float64, state sensor.InputState) sensor.Frame {
	f := sensor.Frame{Time: at(hour), Values: slices.Repeat([]float64{8}, width), States: make([]sensor.InputState, width)}
	f.States[0], f.Values[1], f.States[1] = sensor.Carried, b, state
	_ = d.Complete(f)
	return f
}

func cell(f sensor.Frame, i int) string { return fmt.Sprintf("%g %s", f.Values[i], f.States[i]) }

func TestAFormulaFailsWithItsOperands(t *testing.T) {
	d := derive.New(withFormulas(t, "f1 + 1", "a / b"))
	for _, c := range []struct {
		b     float64
		state sensor.InputState
		want  string
	}{
		{2, sensor.Fresh, "5 fresh"}, {2, sensor.Carried, "5 held"}, {2, sensor.Frozen, "5 frozen"}, {math.NaN(), sensor.Missing, "NaN missing"},
		{0, sensor.Fresh, "NaN out of range"}, {0.001, sensor.Fresh, "NaN out of range"},
	} {
		if got := cell(complete(d, 5, 0, c.b, c.state), 3); got != c.want {
			t.Errorf("b is %g (%s): got %s, want %s", c.b, c.state, got, c.want)
		}
	}
}

func TestCyclesAreFound(t *testing.T) {
	for want, texts := range map[string][]string{"[]": {"f1 + f2", "f2", "a"}, "[3]": {"f0 + a"}, "[4 5]": {"f1", "a + f2", "f1"}} {
		if got := fmt.Sprint(derive.Cycle(withFormulas(t, texts...).Inputs)); got != want {
			t.Errorf("%q: got %s, want %s", texts, got, want)
		}
	}
}

func TestALabInputCountsFromItsReport(t *testing.T) {
	result := func(sampled, reported int, value float64) sensor.Lab {
		return sensor.Lab{Target: "svi", SampledAt: at(sampled), ReportedAt: at(reported), Value: value}
	}
	var labs []sensor.Lab
	for day := range 10 {
		labs = append(labs, result(24*day, 24*day+6, float64(100+day)))
	}
	void := result(264, 275, 0)
	void.Action = sensor.Void
	labs = append(labs, result(12, 230, 90), result(240, 246, 1100), result(240, 250, 110), result(264, 270, -5), void)
	want := map[int]string{
		5: "NaN missing", 6: "100 fresh", 29: "100 held", 30: "101 fresh", 231: "109 held", 246: "NaN spike", 251: "110 held",
		270: "NaN out of range", 276: "110 held", 246 + 96: "110 held", 246 + 97: "NaN missing",
	}
	s := withFormulas(t, "2 * svi")
	ahead, live := derive.New(s), derive.New(s)
	for _, l := range slices.Backward(labs) {
		ahead.AddLabs(&l)
	}
	for hour := range 400 {
		for ; len(labs) > 0 && !labs[0].ReportedAt.After(at(hour)); labs = labs[1:] {
			live.AddLabs(&labs[0])
		}
		got, backtest := complete(live, 4, hour, 1, sensor.Fresh), complete(ahead, 4, hour, 1, sensor.Fresh)
		if w, ok := want[hour]; ok && cell(got, 2) != w || fmt.Sprint(got) != fmt.Sprint(backtest) || got.States[3] != got.States[2] {
			t.Errorf("hour %d: %v live and %v with every lab at hand, want %q", hour, got, backtest, w)
		}
	}
	down := sensor.Frame{Time: at(50), Values: make([]float64, 4), States: slices.Repeat([]sensor.InputState{sensor.Frozen}, 4)}
	if err := live.Complete(down); err != nil || slices.ContainsFunc(down.States, sensor.InputState.Sound) {
		t.Errorf("with every sensor down, the frame is %v", down)
	}
}

func BenchmarkComplete(b *testing.B) {
	for _, n := range []int{1, 100} {
		b.Run(fmt.Sprint(n, " formulas"), func(b *testing.B) {
			d := derive.New(withFormulas(b, slices.Repeat([]string{"(a + b) * svi / 1000"}, n)...))
			for day := range 30 * n {
				d.AddLabs(&sensor.Lab{Target: "svi", SampledAt: at(24 * day), ReportedAt: at(24*day + 6), Value: 100})
			}
			for f := complete(d, 3+n, 500, 1, sensor.Fresh); b.Loop(); {
				_ = d.Complete(f)
			}
		})
	}
}

func TestACrashLeavesTheDerivedInputsMissing(t *testing.T) {
	slip := &sensor.Formula{Operands: []int{0}, Of: func([]float64) float64 { panic("a slip") }}
	f := sensor.Frame{Values: []float64{1, 2}, States: make([]sensor.InputState, 2)}
	crash := derive.New(sensor.Settings{Inputs: []sensor.Input{{Name: "flow"}, {Name: "load", Formula: slip}}}).Complete(f)
	if crash == nil || f.Values[0] != 1 || !math.IsNaN(f.Values[1]) || f.States[1] != sensor.Missing {
		t.Errorf("got %+v", f)
	}
}
