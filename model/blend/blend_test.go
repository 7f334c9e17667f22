package blend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// With independent errors, the best weights are the inverse variances.
func TestWeightsApproachTheOptimum(t *testing.T) {
	random, b, mean := rand.New(rand.NewPCG(1, 0)), New([]float64{1, 1, 1}), make([]float64, 3)
	const labs = 4000
	for range labs {
		b.Observe([]float64{random.NormFloat64(), 2 * random.NormFloat64(), 30 + random.NormFloat64()}, 0)
		w := b.Weights()
		if slices.Min(w) < 0 || math.Abs(floats.Sum(w)-1) > 1e-9 {
			t.Fatalf("weights %v", w)
		}
		floats.AddScaled(mean, 1.0/labs, w)
	}
	if !floats.EqualApprox(mean, []float64{0.8, 0.2, 0}, 0.03) || math.Abs(b.RMSE(1)-2) > 0.4 {
		t.Errorf("mean weights %v, second RMSE %g", mean, b.RMSE(1))
	}
}

func TestPerfectMembersKeepThePrior(t *testing.T) {
	b := New([]float64{3, 1})
	b.Observe([]float64{5, 5}, 5)
	if !slices.Equal(b.Weights(), []float64{0.75, 0.25}) {
		t.Errorf("weights %v", b.Weights())
	}
}

func TestAnOutlierIsNoShiftButARunIs(t *testing.T) {
	random, b := rand.New(rand.NewPCG(2, 0)), New([]float64{1, 1})
	observe := func(labs int, level float64) {
		for range labs {
			b.Observe([]float64{random.NormFloat64(), 3 * random.NormFloat64()}, level)
		}
	}
	observe(100, 0)
	b.Observe([]float64{0, 50}, 50)
	if b.Shifted() || b.Weights()[0] < 0.5 {
		t.Errorf("one outlier: shifted %t, weights %v", b.Shifted(), b.Weights())
	}
	observe(50, 0)
	if observe(ShiftLabs, -20); !b.Shifted() {
		t.Error("a run went unnoticed")
	}
	if observe(1, 10); b.Shifted() {
		t.Error("the run outlasts the shift")
	}
}
