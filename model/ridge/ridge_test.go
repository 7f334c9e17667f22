package ridge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func learn(r *Regression, x []float64, y ...float64) (said []float64) {
	said, trials := make([]float64, len(y)), make([]float64, len(y)*Trials)
	r.Predict(x, said, trials)
	r.Add(x, y, trials)
	return said
}

// The reference is gonum's QR least squares on the standardised rows, with the penalties as further rows.
func TestEachTrialIsTheRidgeSolution(t *testing.T) {
	const n, p = 20, 3 // up to 20 rows, each is followed by a solve
	random, penalties := rand.New(rand.NewPCG(1, 1)), []float64{0.01, 0.1, 1}
	r := New(penalties, 1, math.Inf(1))
	x, y := mat.NewDense(n+p, p, nil), mat.NewVecDense(n+p, nil)
	for i := range n {
		row := []float64{1e6 + random.NormFloat64(), 40 * random.NormFloat64(), random.NormFloat64()}
		x.SetRow(i, row)
		y.SetVec(i, 2*(row[0]-1e6)-0.1*row[1]+random.NormFloat64())
		learn(r, row, y.AtVec(i))
	}
	query := []float64{1e6 + 1, -30, 0.5}
	got, z := make([]float64, Trials), mat.NewVecDense(p, nil)
	r.Predict(query, []float64{0}, got)
	for j := range p {
		mean, deviation := stat.PopMeanStdDev(mat.Col(nil, j, x)[:n], nil)
		z.SetVec(j, (query[j]-mean)/deviation)
		for i := range n {
			x.Set(i, j, (x.At(i, j)-mean)/deviation)
		}
	}
	for trial, strength := range strengths {
		for j, penalty := range penalties {
			x.Set(n+j, j, math.Sqrt(strength*penalty))
		}
		var coefficients mat.VecDense
		if err := coefficients.SolveVec(x, y); err != nil {
			t.Fatal(err)
		}
		if want := mat.Dot(&coefficients, z); !(math.Abs(got[trial]-want) < 1e-7) {
			t.Errorf("under %g: got %g, want %g", strength, got[trial], want)
		}
	}
}

func TestEachOutputGetsThePenaltyThatSuitsIt(t *testing.T) {
	random, r := rand.New(rand.NewPCG(2, 2)), New(slices.Repeat([]float64{1}, 30), 2, 1000)
	var missed, invented float64
	for i := range 600 {
		x := make([]float64, 30)
		for j := range x[1:] { // the last never varies
			x[j] = random.NormFloat64()
		}
		signal := x[0] + x[1]
		if i%7 == 0 {
			learn(r, x, math.NaN(), random.NormFloat64())
		} else if said := learn(r, x, signal, random.NormFloat64()); i >= 500 {
			missed, invented = missed+math.Abs(said[0]-signal)/86, invented+math.Abs(said[1])/86
		}
	}
	if !(missed < 0.2 && invented < 0.1) {
		t.Errorf("a clean signal is missed by %.2f, and noise is predicted as %.2f", missed, invented)
	}
}

func TestOneWildRowDoesNotSwampTheRest(t *testing.T) {
	random, r := rand.New(rand.NewPCG(3, 3)), New([]float64{1}, 1, 1000)
	for i := range 900 {
		x := random.NormFloat64()
		if i == 400 {
			learn(r, []float64{1e12}, 0)
		}
		learn(r, []float64{x}, x)
	}
	if said := learn(r, []float64{2}, 2)[0]; !(math.Abs(said-2) < 0.4) {
		t.Errorf("got %g, want about 2", said)
	}
}
