package ann

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"softsensor/model"
	"softsensor/model/modeltest"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, shape := range []shape{{1, 1}, {3, 5}, {8, 19}} {
		s, err := model.Standardise(t.Context(), modeltest.Plant(37, shape.inputs, 1))
		if err != nil {
			t.Fatal(err)
		}
		objective := newLoss(shape, s.X, s.Y)
		objective.decay = 2
		parameters := shape.random(rand.New(rand.NewPCG(1, 2)))
		got, unused := make([]float64, shape.size()), make([]float64, shape.size())
		objective.at(parameters, got)
		want := fd.Gradient(nil, func(p []float64) float64 { return objective.at(p, unused) }, parameters, &fd.Settings{Formula: fd.Central})
		modeltest.Near(t, got, want, 1e-8)
	}
}
