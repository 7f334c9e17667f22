package model_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/linear"
	"softsensor/model/lssvm"
	"softsensor/model/modeltest"
	"softsensor/model/pca"
	"softsensor/model/pls"
	"softsensor/model/svr"
)

// reference loads what testdata/reference.py wrote.
func reference(t *testing.T) (want map[string][]float64, data model.Data, query *mat.Dense) {
	t.Helper()
	text, err := os.ReadFile("testdata/reference.json")
	if err == nil {
		err = json.Unmarshal(text, &want)
	}
	if err != nil {
		t.Fatal(err)
	}
	cols := len(want["x"]) / len(want["y"])
	data = model.Data{X: mat.NewDense(len(want["y"]), cols, want["x"]), Y: want["y"]}
	return want, data, mat.NewDense(len(want["query"])/cols, cols, want["query"])
}

func TestLearnersMatchScikitLearnAndNumPy(t *testing.T) {
	want, data, query := reference(t)
	for name, c := range map[string]struct {
		learner   model.Learner
		tolerance float64
	}{
		"least squares": {linear.Learner{Ridge: linear.LeastSquares}, 1e-4},
		"ridge":         {linear.Learner{Ridge: 0.1}, 1e-9},
		"pls":           {pls.Learner{Components: 3}, 1e-9},
		"svr":           {svr.Learner{C: 3, Gamma: 0.2}, 0.1}, // the solver stops early; the target's deviation is about 4
		"lssvm":         {lssvm.Learner{Width: 2, Penalty: 10}, 1e-9},
		"pca-lssvm":     {pca.Learner{Keep: pca.Settings{Count: 3}, Inner: lssvm.Learner{Width: 2, Penalty: 10, SameUnits: true}}, 1e-9},
	} {
		t.Run(name, func(t *testing.T) {
			modeltest.Near(t, modeltest.Predictions(modeltest.Fit(t, c.learner, data), query), want[name], c.tolerance)
		})
	}
}

func TestPCAMatchesScikitLearn(t *testing.T) {
	want, data, query := reference(t)
	components, err := pca.Fit(t.Context(), data.X, pca.Settings{Count: 3})
	if err != nil {
		t.Fatal(err)
	}
	modeltest.Near(t, components.Variances, want["variances"], 1e-10)
	rows, cols := query.Dims()
	t2Parts, residualParts := make([]float64, cols), make([]float64, cols)
	for i := range rows {
		t2, residual := components.Distance(query.RawRowView(i), t2Parts, residualParts)
		totals := []float64{want["t2"][i], want["residual"][i]}
		modeltest.Near(t, []float64{t2, residual}, totals, 1e-9)
		modeltest.Near(t, []float64{floats.Sum(t2Parts), floats.Sum(residualParts)}, totals, 1e-9)
	}
}

// Plants keep their models across upgrades. stored.gob has one of each learner,
// fitted to the reference data by the first release. Never regenerate it.
func TestModelsOfTheFirstReleaseStillLoad(t *testing.T) {
	_, data, query := reference(t)
	var stored map[string]struct {
		Predictor   model.Predictor
		Predictions []float64
	}
	file, err := os.ReadFile("testdata/stored.gob")
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(file)).Decode(&stored)
	}
	if err != nil || len(stored) == 0 {
		t.Fatalf("%d models, error %v", len(stored), err)
	}
	for name, s := range stored {
		t.Run(name, func(t *testing.T) {
			modeltest.Near(t, modeltest.Predictions(s.Predictor, query), s.Predictions, 1e-8)
			modeltest.Fit(t, s.Predictor.Tuned(), data)
		})
	}
}
