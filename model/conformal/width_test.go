package conformal

import (
	"math"
	"math/rand/v2"
	"testing"

	"softsensor/model/is"
)

func TestWidthIsTheQuantileOfTheScores(t *testing.T) {
	scores := []float64{9, 8, 7, 6, 5, 4, 3, 2, 1}
	if few, enough := Width(scores[:8], 0.9), Width(scores, 0.9); !math.IsNaN(few) || enough != 9 {
		t.Errorf("8 scores give %g and 9 give %g, want none and the largest", few, enough)
	}
	random, mean := rand.New(rand.NewPCG(1, 2)), 0.0
	for range 100 {
		scores = scores[:0]
		for range 300 {
			scores = append(scores, math.Abs(random.NormFloat64()))
		}
		mean += Width(scores, 0.9) / 100
	}
	if !is.Near(mean, 1.645, 0.1) {
		t.Errorf("normal errors give a width of %g, want about 1.645", mean)
	}
}
