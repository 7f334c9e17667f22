package model_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"softsensor/model"
	"softsensor/model/ann"
	"softsensor/model/linear"
	"softsensor/model/lssvm"
	"softsensor/model/modeltest"
	"softsensor/model/pca"
	"softsensor/model/pls"
	"softsensor/model/published"
	"softsensor/model/simd"
	"softsensor/model/svr"
)

var learners = map[string]model.Learner{
	"linear":    linear.Learner{},
	"pls":       pls.Learner{},
	"svr":       svr.Learner{},
	"ann":       ann.Learner{},
	"lssvm":     lssvm.Learner{},
	"pca-lssvm": published.PCALSSVM(),
	"sel":       published.SEL(),
}

func TestMain(m *testing.M) {
	simd.AccelerateGonum()
	m.Run()
}

func TestLearnersConform(t *testing.T) {
	for name, learner := range learners {
		t.Run(name, func(t *testing.T) { modeltest.Conform(t, learner) })
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, learner := range []model.Learner{
		linear.Learner{Ridge: -1}, pls.Learner{Components: -1}, svr.Learner{C: math.NaN()}, svr.Learner{Gamma: math.Inf(1)},
		ann.Learner{Hidden: -1}, ann.Learner{Hidden: 1 << 30}, lssvm.Learner{Width: -1}, lssvm.Learner{Width: 1e-300},
		pca.Learner{}, pca.Learner{Keep: pca.Settings{Count: -1}, Inner: pls.Learner{}}, published.Stack{},
	} {
		if _, err := learner.Fit(t.Context(), modeltest.Plant(20, 3, 1)); err == nil {
			t.Errorf("%#v was accepted", learner)
		}
	}
}

// With one fold at a time, CrossFit gives that fold's model. All folds at once
// must give their mean, and their predictions for the rows that they did not see.
func TestCrossFitIsTheMeanOfItsFolds(t *testing.T) {
	data := modeltest.Plant(53, 7, 1)
	folds := model.RandomFolds(len(data.Y), 1)
	for name, learner := range learners {
		member, ok := learner.(model.CrossFitter)
		if !ok {
			continue
		}
		t.Run(name, func(t *testing.T) {
			crossFit := func(folds ...model.Fold) (fitted, heldOut []float64) {
				p, heldOut, err := member.CrossFit(t.Context(), data, folds)
				if err != nil {
					t.Fatal(err)
				}
				return modeltest.Predictions(p, data.X), heldOut
			}
			wantMean, wantHeldOut := make([]float64, len(data.Y)), make([]float64, len(data.Y))
			for _, fold := range folds {
				fitted, _ := crossFit(fold)
				floats.AddScaled(wantMean, 1.0/model.FoldCount, fitted)
				for _, row := range fold.Test {
					wantHeldOut[row] = fitted[row]
				}
			}
			mean, heldOut := crossFit(folds...)
			modeltest.Near(t, mean, wantMean, 1e-8)
			modeltest.Near(t, heldOut, wantHeldOut, 1e-8)
		})
	}
}

// Targets that are pure noise can be predicted only by a model that has seen them.
func TestHeldOutRowsAreUnseen(t *testing.T) {
	data, rng := modeltest.Plant(100, 72, 1), rand.New(rand.NewPCG(1, 1))
	for i := range data.Y {
		data.Y[i] = rng.NormFloat64()
	}
	for _, member := range []model.CrossFitter{pls.Learner{Components: 40}, svr.Learner{C: 100, Gamma: 1}, ann.Learner{Decay: 0.01}} {
		p, heldOut, err := member.CrossFit(t.Context(), data, model.RandomFolds(len(data.Y), 1))
		if err != nil {
			t.Fatal(err)
		}
		seen, unseen := stat.Correlation(modeltest.Predictions(p, data.X), data.Y, nil), stat.Correlation(heldOut, data.Y, nil)
		if !(seen > 0.5 && unseen < 0.3) {
			t.Errorf("%T: correlation is %.2f on seen rows and %.2f on held-out ones", member, seen, unseen)
		}
	}
}

func TestTuningCopesWithAnyShapeAndNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(40) {
		data := modeltest.Plant(model.MinRows+rng.IntN(1<<(1+seed%7)), 1+rng.IntN(1<<(seed%6)), seed)
		if seed%3 == 0 { // coarse probes, which repeat rows
			data.X.Apply(func(_, _ int, x float64) float64 { return math.Round(x) }, data.X)
		}
		if seed%4 == 0 { // no noise
			mat.Col(data.Y, 0, data.X)
		}
		for name, learner := range learners {
			p, err := learner.Fit(t.Context(), data)
			if err != nil {
				t.Fatalf("%s, seed %d: %v", name, seed, err)
			}
			if sum := floats.Sum(modeltest.Predictions(p, data.X)); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Fatalf("%s, seed %d: the predictions sum to %v", name, seed, sum)
			}
		}
	}
}

func BenchmarkLearners(b *testing.B) {
	for _, cols := range []int{60, 400} {
		data := modeltest.Plant(903, cols, 1)
		for _, name := range slices.Sorted(maps.Keys(learners)) {
			b.Run(fmt.Sprintf("%s/903x%d", name, cols), func(b *testing.B) {
				p := modeltest.Fit(b, learners[name], data)
				measure(b, "tune", func() { modeltest.Fit(b, learners[name], data) })
				measure(b, "refit", func() { modeltest.Fit(b, p.Tuned(), data) })
				measure(b, "predict", func() { p.Predict(data.X.RawRowView(0)) })
			})
		}
	}
}

func measure(b *testing.B, name string, run func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			run()
		}
	})
}
