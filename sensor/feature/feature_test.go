package feature

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
)

var plant = sensor.Settings{Step: time.Hour, Location: time.UTC, Inputs: []sensor.Input{{Name: "x"}, {Name: "flow", Flow: true}}}

func hour(h int) time.Time { return time.Unix(int64(480_000+h)*3600, 0) }

// signal is a history without end: x by the hour, at a steady flow.
type signal struct {
	x    func(h int) float64
	flow float64
}

func (s signal) frame(h int) sensor.Frame {
	return sensor.Frame{Time: hour(h), Values: []float64{s.x(h), s.flow}, States: []sensor.InputState{sensor.Fresh, sensor.Fresh}}
}

func (s signal) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	for h := int(after.Sub(hour(0)).Hours()) + 1; !hour(h).After(until); h++ {
		visit(s.frame(h))
	}
	return nil
}

func plainRecipe(delay int) *Recipe {
	r := &Recipe{Step: time.Hour, Inputs: []Input{{Name: "x", Delay: delay}, {Name: "flow", Usual: 1}}, Flow: 1, Filters: 4, Stride: 1, LabInterval: 6 * time.Hour, Zone: "UTC"}
	r.Mean, r.Gain = make([]float64, r.Width()), slices.Repeat([]float64{1}, r.Width())
	return r
}

// A cascade's answer to a pulse has unit area, and its mean age is the sum of its filters'.
func TestTheFilterBankSpreadsAPulseByItsAge(t *testing.T) {
	for _, c := range []struct {
		delay int
		flow  float64
	}{{0, 1}, {7, 1}, {0, 3}} {
		r, pulse := plainRecipe(c.delay), signal{func(h int) float64 { return float64(1 - min(h*h, 1)) }, c.flow}
		b, x := NewFilterBank(plant, r, FilterState{}), make([]float64, r.Width())
		var area, moment [5]float64
		for h := -5; h < 1000; h++ {
			b.Push(pulse.frame(h))
			b.Row(x)
			for k := range area {
				area[k], moment[k] = area[k]+x[k], moment[k]+float64(h)*x[k]
			}
		}
		for k, age := range []float64{0, 0.8, 3.04, 7.872, 17.3696} {
			want := age/math.Pow(c.flow, 0.75) + float64(c.delay)
			if !is.Near(area[k], 1, 1e-9) || !is.Near(moment[k], want, 1e-9) || !is.Near(r.Age(k), age, 1e-9) {
				t.Errorf("%+v, filter %d: area %g and age %g, want 1 and %g", c, k, area[k], moment[k], want)
			}
		}
	}
}

func TestTrainingAndEstimatingMakeTheSameRows(t *testing.T) {
	waves := signal{func(h int) float64 { return math.Sin(float64(h) / 5) }, 1}
	var windows []Window
	for h := 0; h < 200; h += 7 {
		windows = append(windows, WindowOf(plant, sensor.Lab{SampledAt: hour(h)}))
	}
	trained, err := Train(t.Context(), plant, waves, windows, nil, hour(200).UnixNano(), nil)
	if err != nil {
		t.Fatal(err)
	}
	d := trained.Recipe.Width()
	live, x := NewFilterBank(plant, trained.Recipe, FilterState{}), make([]float64, d)
	for i, w := range windows {
		if err := live.CatchUp(waves, w.To); err != nil {
			t.Fatal(err)
		}
		if live.Row(x); !slices.EqualFunc(x, trained.X[i*d:][:d], func(a, b float64) bool { return is.Near(a, b, 0.05) }) || x[0] == 0 {
			t.Fatalf("lab %d: live %v, trained %v", i, x, trained.X[i*d:][:d])
		}
	}
}

func TestAGapUnsettlesTheFiltersForAsLong(t *testing.T) {
	steady, b := signal{func(int) float64 { return 2 }, 1}, NewFilterBank(plant, plainRecipe(0), FilterState{})
	var unsettled []int
	for _, h := range []int{0, 1, 2, 3, 4, 5, 9, 10, 11} {
		b.Push(steady.frame(h))
		unsettled = append(unsettled, b.Unsettled)
	}
	if !slices.Equal(unsettled, []int{5, 4, 3, 2, 1, 0, 2, 1, 0}) || b.Levels[1] != 2 {
		t.Errorf("unsettled for %v frames, at levels %v", unsettled, b.Levels)
	}
}

func TestNoveltyNamesTheInputAndHow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []float64
	for range 500 {
		common := random.Float64()
		rows = append(rows, common+0.01*random.NormFloat64(), common+0.01*random.NormFloat64(), common+0.01*random.NormFloat64(), random.Float64())
	}
	x := newExperience(t.Context(), rows, 4)
	for _, c := range []struct {
		values []float64
		input  int
		how    sensor.Cause
	}{
		{[]float64{0.9, 0.9, 0.9, 1.1}, -1, ""},
		{[]float64{0.5, 0.5, 0.5, 1.3}, 3, sensor.InputHigh},
		{[]float64{-0.4, 0, 0, 0.5}, 0, sensor.InputLow},
		{[]float64{0.2, 0.8, 0.2, 0.5}, 1, sensor.InputUnusual},
	} {
		if input, how := x.Novelty(c.values, make([]float64, 8)); input != c.input || how != c.how {
			t.Errorf("%v: got input %d %q, want %d %q", c.values, input, how, c.input, c.how)
		}
	}
}

func TestExtremesThatWereNeverSeenTogetherAreNovel(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]float64, 12*1000)
	for i := range rows {
		rows[i] = random.NormFloat64()
	}
	x, values := newExperience(t.Context(), rows, 12), slices.Repeat([]float64{3}, 12)
	if x.Residual = math.Inf(1); x.High[0] < 3 {
		t.Fatalf("3 is beyond %v", x.High)
	}
	if _, how := x.Novelty(values, make([]float64, 24)); how != sensor.InputUnusual {
		t.Errorf("got %q", how)
	}
}

func TestImputedValuesReachEstimatesAndNeverTraining(t *testing.T) {
	steady := signal{func(int) float64 { return 2 }, 1}
	imputed := steady.frame(1)
	imputed.Values[0], imputed.States[0] = 9, sensor.Frozen
	for impute, want := range map[bool]float64{true: 9, false: 2} {
		b := NewFilterBank(plant, plainRecipe(0), FilterState{})
		b.Impute = impute
		b.Push(steady.frame(0))
		if b.Push(imputed); b.Levels[0] != want {
			t.Errorf("with Impute %t the filters take in %g", impute, b.Levels[0])
		}
	}
}
