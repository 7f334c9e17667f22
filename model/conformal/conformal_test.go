package conformal

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestEachSideMissesItsShareOfSkewedErrors(t *testing.T) {
	random, c := rand.New(rand.NewPCG(1, 2)), New(0.9)
	const n = 6000
	var under, over float64
	for range n {
		score := random.ExpFloat64() - 0.7
		lower, upper := c.Shape().Interval(0, 1)
		if score < lower {
			under++
		} else if score > upper {
			over++
		}
		c.Add(score)
	}
	if !(math.Abs(under/n-0.05) < 0.01 && math.Abs(over/n-0.05) < 0.01) {
		t.Errorf("%.3f fell under and %.3f over, want 0.05 each", under/n, over/n)
	}
	if s := c.Shape(); !(s.Above > 2*s.Below) {
		t.Errorf("the sides are %+v, want a longer upper one", s)
	}
}

func TestTheChanceFollowsSkewedErrorsInsideTheInterval(t *testing.T) {
	random, c := rand.New(rand.NewPCG(3, 4)), New(0.9)
	levels, chances := []float64{0.2, 0.7, 1.5}, make([]float64, 3)
	for i := range 5000 {
		c.Add(random.ExpFloat64() - 1)
		for k, level := range levels {
			if i >= 1000 {
				chances[k] += c.Shape().Over(1, 1, level) / 4000
			}
		}
	}
	for k, level := range levels {
		if want := math.Exp(-level); !(math.Abs(chances[k]-want) < 0.03) {
			t.Errorf("over %g: got %.3f, want %.3f", level, chances[k], want)
		}
	}
}

func TestNoIntervalBeforeNineScores(t *testing.T) {
	c := New(0.9)
	for i := range 9 {
		if c.Shape().Known() {
			t.Fatalf("an interval from %d scores", i)
		}
		c.Add(float64(i) - 2)
		c.Add(math.NaN())
	}
	if lower, upper := c.Shape().Interval(10, 0.5); lower != 7 || upper != 13 {
		t.Errorf("got %g to %g, want 7 to 13", lower, upper)
	}
}

func TestChanceAgreesWithTheIntervalAndWithStudentsT(t *testing.T) {
	s := New(0.9).Shape()
	s.Below, s.Above = 1, 3
	lower, upper := s.Interval(20, 2)
	if got := s.Outside(20, 2, &lower, &upper); !(math.Abs(got-0.1) < 1e-9) {
		t.Errorf("the chance outside the interval is %g", got)
	}
	for _, level := range []float64{5, 20, 21, 30, 200} {
		want := distuv.StudentsT{Mu: 22, Sigma: 4 / s.reach, Nu: 4}.Survival(level)
		if got := s.Over(20, 2, level); !(math.Abs(got-want) < 1e-9) {
			t.Errorf("over %g: got %g, want %g", level, got, want)
		}
	}
	if got := s.Outside(20, 2, nil, nil); !math.IsNaN(got) {
		t.Errorf("a chance of %g with no limit", got)
	}
}
