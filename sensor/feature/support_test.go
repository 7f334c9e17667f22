package feature

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestCoveredByAgreesWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 200 {
		var starts, ends []float64
		for range 1 + random.IntN(12) {
			start := 10 * random.Float64()
			starts, ends = append(starts, start), append(ends, start+3*random.Float64())
		}
		need := 1 + random.IntN(len(starts))
		bounds := coveredBy(need, slices.Clone(starts), slices.Clone(ends))
		for x := -1.0; x < 14; x += 0.1 {
			count := 0
			for i := range starts {
				if starts[i] <= x && x <= ends[i] {
					count++
				}
			}
			if at, _ := slices.BinarySearch(bounds, x); (at%2 == 1) != (count >= need) {
				t.Fatalf("%g lies in %d of %v to %v, yet %d cover %v", x, count, starts, ends, need, bounds)
			}
		}
	}
}

func TestALevelThatNoLabSawIsUnsupported(t *testing.T) {
	// The last labs, too few, were taken at a tenth of the flow, and then there were none.
	past := varying{func(h int) (x, flow float64) {
		if h > 560 {
			return 5, 0.1
		}
		return 5 + float64(h%7)/10, 1
	}}
	var windows []Window
	var following, unrelated []float64
	random := rand.New(rand.NewPCG(1, 4))
	for h := 0; h < 700; h += 6 {
		windows = append(windows, WindowOf(plant, sensor.Lab{SampledAt: hour(h)}))
		x, _ := past.at(h)
		following, unrelated = append(following, 20-x), append(unrelated, random.Float64())
	}
	for _, c := range []struct {
		labs    []float64
		x, flow float64
		want    string
	}{
		{unrelated, 5, 1, ""}, {unrelated, 5, 0.1, "flow"}, {unrelated, 5, 0.6, "flow"}, {unrelated, 50, 1, "x"},
		{unrelated, 0, 2, ""}, {unrelated, 0.5, 1, ""}, {unrelated, -3, 1, "x"},
		{following, 4, 1, ""}, {following, 0, 2, "x"}, {following, 0.5, 1, "x"}, {following, 2, 1, "x"},
	} {
		trained, err := Train(t.Context(), plant, past, windows, c.labs, hour(2000).UnixNano(), nil)
		if err != nil {
			t.Fatal(err)
		}
		b, got := NewFilterBank(plant, trained.Recipe, FilterState{}), ""
		b.Push(signal{func(int) float64 { return c.x }, c.flow}.frame(0))
		for _, r := range trained.Support.Unsupported(b, nil) {
			got += r.Input
		}
		if got != c.want {
			t.Errorf("x %g and flow %g, with labs from %g: %q is unsupported, want %q", c.x, c.flow, c.labs[0], got, c.want)
		}
	}
}

func TestALeadingInputThatHasRestedBeforeMayRestAgain(t *testing.T) {
	for stops, supported := range map[int]bool{1: false, 2: true} {
		past := varying{func(h int) (x, flow float64) {
			if h%200 >= 190 && h < 200*stops {
				return 0, 1
			}
			return 5 + float64(h%7)/10, 1
		}}
		var windows []Window
		var labs []float64
		for h := 0; h < 700; h += 6 {
			x, _ := past.at(h)
			windows, labs = append(windows, WindowOf(plant, sensor.Lab{SampledAt: hour(h)})), append(labs, x)
		}
		trained, err := Train(t.Context(), plant, past, windows, labs, hour(700).UnixNano(), nil)
		if err != nil {
			t.Fatal(err)
		}
		b := NewFilterBank(plant, trained.Recipe, FilterState{})
		b.Push(signal{func(int) float64 { return 0 }, 1}.frame(0))
		if got := trained.Support.Unsupported(b, nil); (got == nil) != supported {
			t.Errorf("after %d stops: %v", stops, got)
		}
	}
}

// varying is a signal whose flow changes too.
type varying struct{ at func(h int) (x, flow float64) }

func (v varying) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	return signal{func(h int) float64 { return float64(h) }, 0}.Frames(after, until, func(f sensor.Frame) {
		f.Values[0], f.Values[1] = v.at(int(f.Values[0]))
		visit(f)
	})
}
