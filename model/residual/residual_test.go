package residual

import (
	"math/rand/v2"
	"testing"

	"softsensor/model/is"
)

func learn(slope float64) (rule Rule) {
	random, g := rand.New(rand.NewPCG(1, 2)), New(6)
	for range 1000 {
		x := []float64{100 * random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), 0}
		rule = g.Observe(x, slope*x[0]+0.5*random.NormFloat64(), rule)
	}
	return rule
}

func TestAFeatureThatHelpsEarnsItsSlopeInAnyUnit(t *testing.T) {
	rule := learn(0.006)
	if got := rule.Of([]float64{100, 0, 0, 0, 0, 0}); !is.Near(got, 0.6, 0.06) || !is.Above(rule.Weight, 0.95) {
		t.Errorf("got %g with weight %g, want 0.6", got, rule.Weight)
	}
	if wild := rule.Of([]float64{1e9, 0, 0, 0, 0, 1e9}); !is.Near(wild, reach*0.6, 0.5) {
		t.Errorf("a wild feature gives %g", wild)
	}
}

func TestFeaturesThatDoNotHelpEarnNothing(t *testing.T) {
	if rule := learn(0); !is.Below(rule.Weight, 0.3) || !is.Near(rule.Of([]float64{100, 1, 1, 1, 1, 0}), 0, 0.02) {
		t.Errorf("noise has earned %+v", rule)
	}
}
