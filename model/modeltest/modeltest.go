// Package modeltest holds the checks that every learner must pass.
package modeltest

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"softsensor/model"
)

// Plant simulates rows of a plant. Each input fills up to six columns with ever
// slower filters of itself, in units of its own. The target is a noisy, mildly
// curved function of the first and last columns.
func Plant(rows, cols int, seed uint64) model.Data {
	rng := rand.New(rand.NewPCG(seed, 1))
	data := model.Data{X: mat.NewDense(rows, cols, nil), Y: make([]float64, rows), Seed: seed}
	state := make([]float64, cols)
	for i := range rows {
		for j := range state {
			if j%6 == 0 {
				state[j] = 0.5*state[j] + rng.NormFloat64()
			} else {
				state[j] += (state[j-1] - state[j]) / (1 + float64(j%6)/4)
			}
			data.X.Set(i, j, (state[j]+20)*math.Pow(10, float64(j/6%4-1)))
		}
		data.Y[i] = 60 + 5*state[0] + 3*state[cols-1] + state[0]*state[0] + rng.NormFloat64()
	}
	return data
}

// Conform runs the checks, each as a subtest.
func Conform(t *testing.T, learner model.Learner) {
	t.Helper()
	s := suite{learner}
	t.Run("learns", s.learns)
	t.Run("refuses unusable data", s.refuses)
	t.Run("survives awkward data", s.survives)
	t.Run("ignores units", s.ignoresUnits)
	t.Run("repeats on any number of cores", s.repeats)
	t.Run("leaves the data alone", s.leavesData)
	t.Run("refits alike when tuned", s.refits)
	t.Run("saves and loads", s.saves)
	t.Run("stops when cancelled", s.cancels)
	t.Run("predicts concurrently without allocating", s.predicts)
}

type suite struct{ learner model.Learner }

func usual() model.Data { return Plant(60, 9, 1) }

// Fit fits the learner, or ends the test.
func Fit(t testing.TB, learner model.Learner, data model.Data) model.Predictor {
	t.Helper()
	p, err := learner.Fit(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Predictions returns the prediction for each row of x.
func Predictions(p model.Predictor, x *mat.Dense) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = p.Predict(x.RawRowView(i))
	}
	return y
}

// Near fails the test if any element is further than tolerance from the one wanted.
func Near(t testing.TB, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d values, want %d", len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("value %d is %v, want %v ± %g", i, got[i], want[i], tolerance)
		}
	}
}

func (s suite) fitted(t *testing.T, data model.Data) []float64 {
	t.Helper()
	return Predictions(Fit(t, s.learner, data), data.X)
}

func (s suite) learns(t *testing.T) {
	train, test := Plant(200, 9, 1), Plant(200, 9, 2)
	if r2 := stat.RSquaredFrom(Predictions(Fit(t, s.learner, train), test.X), test.Y, nil); !(r2 > 0.8) {
		t.Errorf("R² on new rows is %.2f", r2)
	}
}

func changed(change func(d *model.Data)) model.Data {
	data := usual()
	change(&data)
	return data
}

func eachCell(cell func(x *mat.Dense, i, j int) float64) model.Data {
	return changed(func(d *model.Data) {
		old := mat.DenseCopyOf(d.X)
		d.X.Apply(func(i, j int, _ float64) float64 { return cell(old, i, j) }, old)
	})
}

func (s suite) refuses(t *testing.T) {
	for name, data := range map[string]model.Data{
		"empty":           {},
		"no inputs":       {Y: usual().Y},
		"no columns":      {X: &mat.Dense{}, Y: usual().Y},
		"one row":         Plant(1, 9, 1),
		"unequal lengths": changed(func(d *model.Data) { d.Y = d.Y[1:] }),
		"NaN input":       changed(func(d *model.Data) { d.X.Set(3, 2, math.NaN()) }),
		"infinite input":  changed(func(d *model.Data) { d.X.Set(3, 2, math.Inf(1)) }),
		"overflow":        changed(func(d *model.Data) { d.X.Set(3, 2, 1e300) }),
		"NaN target":      changed(func(d *model.Data) { d.Y[3] = math.NaN() }),
		"infinite target": changed(func(d *model.Data) { d.Y[3] = math.Inf(-1) }),
	} {
		if p, err := s.learner.Fit(t.Context(), data); err == nil || p != nil {
			t.Errorf("%s: got %T and error %v", name, p, err)
		}
	}
}

func (s suite) survives(t *testing.T) {
	for name, data := range map[string]model.Data{
		"fewest rows":            Plant(model.MinRows, 3, 1),
		"one column":             Plant(30, 1, 1),
		"more columns than rows": Plant(10, 70, 1),
		"constant target":        changed(func(d *model.Data) { d.Y = slices.Repeat([]float64{0.1}, len(d.Y)) }),
		"constant column":        changed(func(d *model.Data) { d.X.SetCol(1, slices.Repeat([]float64{7.3}, len(d.Y))) }),
		"constant inputs":        eachCell(func(*mat.Dense, int, int) float64 { return 0.1 }),
		"duplicated rows":        eachCell(func(x *mat.Dense, i, j int) float64 { return x.At(i%3, j) }),
		"collinear columns":      eachCell(func(x *mat.Dense, i, j int) float64 { return x.At(i, j%2) * float64(j+1) }),
		"wild input":             changed(func(d *model.Data) { d.X.Set(3, 2, 1e30) }),
		"wild target":            changed(func(d *model.Data) { d.Y[3] = 1e30 }),
		"part of a wider matrix": changed(func(d *model.Data) { d.X = d.X.Slice(0, len(d.Y), 1, 5).(*mat.Dense) }),
	} {
		t.Run(name, func(t *testing.T) {
			low, high := floats.Min(data.Y), floats.Max(data.Y)
			Near(t, s.fitted(t, data), slices.Repeat([]float64{(low + high) / 2}, len(data.Y)), 1.5*(high-low)+1e-9)
		})
	}
}

func (s suite) ignoresUnits(t *testing.T) {
	data := eachCell(func(x *mat.Dense, i, j int) float64 { return math.Ldexp(x.At(i, j), 8*(j-4)) })
	floats.Scale(1024, data.Y) // powers of two leave the digits as they are
	got := s.fitted(t, data)
	floats.Scale(1.0/1024, got)
	Near(t, got, s.fitted(t, usual()), 1e-6)
}

func (s suite) repeats(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := s.fitted(t, usual())
	runtime.GOMAXPROCS(4)
	Near(t, s.fitted(t, usual()), want, 0)
}

func (s suite) leavesData(t *testing.T) {
	data := usual()
	p := Fit(t, s.learner, data)
	want := Predictions(p, data.X)
	if !reflect.DeepEqual(data, usual()) {
		t.Error("the data changed")
	}
	data.X.Zero()
	clear(data.Y)
	Near(t, Predictions(p, usual().X), want, 0)
}

func (s suite) refits(t *testing.T) {
	data := usual()
	first := Fit(t, s.learner, data)
	Near(t, suite{first.Tuned()}.fitted(t, data), Predictions(first, data.X), 1e-6)
	if later := Fit(t, first.Tuned(), Plant(40, 9, 3)); !reflect.DeepEqual(later.Tuned(), first.Tuned()) {
		t.Errorf("a refit changed the settings from %+v to %+v", first.Tuned(), later.Tuned())
	}
}

func (s suite) saves(t *testing.T) {
	type stored struct {
		Learner   model.Learner
		Predictor model.Predictor
	}
	data := usual()
	saved, loaded := stored{s.learner, Fit(t, s.learner, data)}, stored{}
	var file bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&file).Encode(saved), gob.NewDecoder(&file).Decode(&loaded)); err != nil {
		t.Fatal(err)
	}
	Near(t, Predictions(loaded.Predictor, data.X), Predictions(saved.Predictor, data.X), 0)
	if !reflect.DeepEqual(loaded.Learner, s.learner) || !reflect.DeepEqual(loaded.Predictor.Tuned(), saved.Predictor.Tuned()) {
		t.Error("the settings changed")
	}
}

// countdown is a context that is cancelled once it has been asked often enough.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func (s suite) cancels(t *testing.T) {
	ctx := &countdown{Context: t.Context()}
	ctx.left.Store(math.MaxInt64)
	if _, err := s.learner.Fit(ctx, usual()); err != nil {
		t.Fatal(err)
	}
	asked := math.MaxInt64 - ctx.left.Load()
	for _, after := range []int64{0, asked / 2, asked - 1} {
		ctx.left.Store(after)
		if _, err := s.learner.Fit(ctx, usual()); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at check %d of %d, the error is %v", after, asked, err)
		}
	}
}

func (s suite) predicts(t *testing.T) {
	data := usual()
	p := Fit(t, s.learner, data)
	want := Predictions(p, data.X)
	results, err := model.Parallel(t.Context(), 50, func(int) ([]float64, error) { return Predictions(p, data.X), nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range results {
		Near(t, got, want, 0)
	}
	if allocs := testing.AllocsPerRun(100, func() { p.Predict(data.X.RawRowView(0)) }); allocs > 0 && !poolsLeak {
		t.Errorf("Predict allocates %v times", allocs)
	}
}
