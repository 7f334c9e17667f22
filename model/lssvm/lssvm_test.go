package lssvm

import (
	"slices"
	"testing"

	"softsensor/model"
	"softsensor/model/modeltest"
	"softsensor/model/rbf"
)

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	const n, gamma, penalty = 30, 0.1, 20
	s, err := model.Standardise(t.Context(), modeltest.Plant(n, 7, 1))
	if err != nil {
		t.Fatal(err)
	}
	s.Scaling.Offset, s.Scaling.Spread = 0, 1
	kernel, raw := make([]float64, n*n), modeltest.Plant(n, 7, 1).X
	var want float64
	for i, y := range s.Y {
		rest := s.Rows(slices.Delete(model.Whole(n)[0].Train, i, i+1))
		rbf.Kernel(kernel[:(n-1)*(n-1)], rest.X, gamma)
		fit, _ := solve(kernel, rest.Y, penalty)
		expansion := rbf.Expand(rest, gamma, fit.alpha, fit.bias)
		e := y - expansion.Predict(raw.RawRowView(i))
		want += e * e
	}
	rbf.Kernel(kernel, s.X, gamma)
	modeltest.Near(t, []float64{leaveOneOut(kernel, s.Y, penalty)}, []float64{want}, 1e-9)
}
