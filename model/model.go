// Package model defines what every learner offers. The learners live in the
// packages below it and know only matrices.
package model

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Data is a training set, oldest row first. Learners do not change or keep it.
type Data struct {
	// X has one row for each element of Y, in any units.
	X *mat.Dense
	Y []float64
	// Seed fixes every random choice: the same data and seed give the same fit.
	Seed uint64
}

// Learner holds settings. A setting left at zero is tuned on the data.
type Learner interface {
	// Fit returns an error, and never panics or hangs, on data that it cannot use.
	Fit(ctx context.Context, data Data) (Predictor, error)
}

// Predictor is a fitted model. It is immutable and safe for concurrent use.
// Its exported fields and its registered gob name are the stored format: a field
// may be added if zero keeps the old meaning, but none may be renamed or changed.
type Predictor interface {
	// Predict does not allocate.
	Predict(x []float64) float64
	// Tuned returns the learner with the settings that this fit used, so that
	// a later fit can skip the search.
	Tuned() Learner
}

// CrossFitter is a Learner that can be a member of a stack.
type CrossFitter interface {
	Learner
	// CrossFit tunes and scales once, on all rows, and fits one model to each
	// fold's training rows. It returns the mean of those models, and for each
	// row the prediction of the model whose fold tests it.
	CrossFit(ctx context.Context, data Data, folds []Fold) (mean Predictor, heldOut []float64, err error)
}
