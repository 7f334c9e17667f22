package blend

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"softsensor/model/is"
)

// rmseOver feeds the blend labs of zero, and scores its mix on each beforehand.
func rmseOver(t *testing.T, b *Blend, labs int, forecasts func() []float64) float64 {
	t.Helper()
	squares := 0.0
	for range labs {
		said := forecasts()
		squares += math.Pow(b.Mix().Of(said), 2)
		b.Observe(said, 0)
		if w := b.Mix().Weights; !is.AtLeast(slices.Min(w), 0) || !is.Near(floats.Sum(w), 1, 1e-9) {
			t.Fatalf("weights %v", w)
		}
	}
	return math.Sqrt(squares / float64(labs))
}

// With independent errors, the best fixed weights are the inverse variances.
func TestErrorApproachesTheOptimum(t *testing.T) {
	for _, best := range []float64{1, 0.01} {
		random, b := rand.New(rand.NewPCG(1, 0)), New([]float64{1, 1, 1})
		forecasts := func() []float64 {
			return []float64{best * random.NormFloat64(), 2 * random.NormFloat64(), 30 + random.NormFloat64()}
		}
		rmseOver(t, b, 500, forecasts)
		got, optimum := rmseOver(t, b, 2000, forecasts), 1/math.Sqrt(1/(best*best)+1.0/4)
		if !is.AtMost(got, 1.15*optimum) || !is.Near(b.RMSE(1), 2, 0.4) {
			t.Errorf("RMSE %g against %g with weights %v; the second member's is %g", got, optimum, b.Mix().Weights, b.RMSE(1))
		}
	}
}

func TestAMemberThatRunsAwayDoesLittleHarm(t *testing.T) {
	random, b, runaway := rand.New(rand.NewPCG(3, 0)), New([]float64{1, 1, 1, 1}), 0.0
	forecasts := func() []float64 {
		shared := random.NormFloat64()
		return []float64{shared + runaway, shared + 0.3*random.NormFloat64(), shared + 0.3*random.NormFloat64(), shared + 0.3*random.NormFloat64()}
	}
	rmseOver(t, b, 200, forecasts)
	runaway = 1000
	if got := rmseOver(t, b, 30, forecasts); !is.AtMost(got, 1.5) {
		t.Errorf("RMSE %g, where it was 1", got)
	}
}

func TestMixMinimisesHubersLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	for range 200 {
		m := Mix{[]float64{0.1, 0.2, 0.3, 0.4}, 0.2 + random.Float64()}
		numbers := []float64{10 * random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		loss := func(centre float64) (sum float64) {
			for i, v := range numbers {
				away := math.Abs(v - centre)
				near := min(away, m.Reach)
				sum += m.Weights[i] * near * (away - near/2)
			}
			return sum
		}
		least := math.Inf(1)
		for centre := -5.0; centre < 5; centre += 0.005 {
			least = min(least, loss(centre))
		}
		if got := loss(m.Of(numbers)); !is.AtMost(got, least+1e-9) {
			t.Errorf("%+v of %v loses %g, and a search finds %g", m, numbers, got, least)
		}
	}
}

func TestPerfectMembersKeepThePrior(t *testing.T) {
	b := New([]float64{3, 1})
	b.Observe([]float64{5, 5}, 5)
	if !slices.Equal(b.Mix().Weights, []float64{0.75, 0.25}) {
		t.Errorf("weights %v", b.Mix().Weights)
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
	if b.Shifted() {
		t.Error("one outlier is taken for a shift")
	}
	if observe(50, 0); !is.AtLeast(b.Mix().Weights[0], 0.5) {
		t.Errorf("weights %v, long after one outlier", b.Mix().Weights)
	}
	if observe(ShiftLabs, -20); !b.Shifted() {
		t.Error("a run went unnoticed")
	}
	if observe(1, 10); b.Shifted() {
		t.Error("the run outlasts the shift")
	}
}
