package svr

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"softsensor/model"
	"softsensor/model/is"
	"softsensor/model/modeltest"
	"softsensor/model/rbf"
)

// The primal and dual objectives are computed from their definitions. They meet only at the optimum.
func TestSolverClosesTheDualityGap(t *testing.T) {
	const n, epsilon = 80, 0.1
	for seed := range uint64(5) {
		data := modeltest.Plant(n, 7, seed)
		data.X.SetRow(1, data.X.RawRowView(0)) // no curvature between these
		s, err := model.Standardise(t.Context(), data)
		if err != nil {
			t.Fatal(err)
		}
		kernel, fold := make([]float64, n*n), model.Blocks(n)[2]
		rbf.Kernel(kernel, s.X, 0.05)
		smo := newSolver(kernel, s.Y, fold.Train, epsilon)
		for _, c := range []float64{0.01, 1, 50} {
			bias, err := smo.solve(t.Context(), c, 1e-8)
			if err != nil {
				t.Fatal(err)
			}
			var primal, dual float64
			for _, i := range fold.Train {
				beta, f := smo.beta[i], floats.Dot(kernel[i*n:][:n], smo.beta)
				primal += beta*f/2 + c*max(0, math.Abs(s.Y[i]-f-bias)-epsilon)
				dual += s.Y[i]*beta - beta*f/2 - epsilon*math.Abs(beta)
			}
			if !(math.Abs(primal-dual) < 1e-6*primal) {
				t.Errorf("seed %d, C %g: primal %v, dual %v", seed, c, primal, dual)
			}
			if sum, largest := floats.Sum(smo.beta), floats.Norm(smo.beta, math.Inf(1)); !is.AtMost(math.Abs(sum), 1e-9) || !is.AtMost(largest, c) {
				t.Errorf("seed %d, C %g: the coefficients sum to %g and reach %g", seed, c, sum, largest)
			}
		}
	}
}

func TestSolverReportsFailureToConverge(t *testing.T) {
	if _, err := (Learner{C: 1e12, Gamma: 1e-4}).Fit(t.Context(), modeltest.Plant(40, 2, 1)); err == nil {
		t.Error("no error")
	}
}
