package published_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/ann"
	"softsensor/model/modeltest"
	"softsensor/model/pls"
	"softsensor/model/published"
	"softsensor/model/svr"
)

// The method is put together again here, with a QR solve for the regression.
func TestSELRegressesOnHeldOutPredictions(t *testing.T) {
	const n = 70
	data := modeltest.Plant(n, 9, 4)
	heldOut, averages := mat.NewDense(n, 4, nil), mat.NewDense(n, 4, nil)
	for m, member := range []model.CrossFitter{pls.Learner{}, svr.Learner{}, ann.Learner{}} {
		mean, column, err := member.CrossFit(t.Context(), data, model.RandomFolds(n, data.Seed))
		if err != nil {
			t.Fatal(err)
		}
		heldOut.SetCol(m, column)
		averages.SetCol(m, modeltest.Predictions(mean, data.X))
	}
	for i := range n {
		heldOut.Set(i, 3, 1)
		averages.Set(i, 3, 1)
	}
	var weights, want mat.VecDense
	if err := weights.SolveVec(heldOut, mat.NewVecDense(n, data.Y)); err != nil {
		t.Fatal(err)
	}
	want.MulVec(averages, &weights)
	modeltest.Near(t, modeltest.Predictions(modeltest.Fit(t, published.SEL(), data), data.X), want.RawVector().Data, 1e-5)
}
