package pca

import (
	"context"
	"encoding/gob"
	"errors"

	"gonum.org/v1/gonum/mat"

	"softsensor/model"
)

func init() {
	gob.RegisterName("pca.Learner", Learner{})
	gob.RegisterName("pca", &Predictor{})
}

// Learner projects the inputs on their leading components, and fits Inner to the scores.
type Learner struct {
	Keep  Settings
	Inner model.Learner
}

// Predictor is a fitted Learner.
type Predictor struct {
	Components *Components
	Inner      model.Predictor
}

// Fit implements model.Learner.
func (l Learner) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	if l.Inner == nil {
		return nil, errors.New("there is no learner to fit to the principal components")
	}
	components, err := Fit(ctx, data.X, l.Keep)
	if err != nil {
		return nil, err
	}
	rows, _ := data.X.Dims()
	scores := mat.NewDense(rows, len(components.Variances), nil)
	for i := range rows {
		components.Scores(scores.RawRowView(i), data.X.RawRowView(i))
	}
	data.X = scores
	inner, err := l.Inner.Fit(ctx, data)
	if err != nil {
		return nil, err
	}
	return &Predictor{components, inner}, nil
}

// Predict implements model.Predictor.
func (p *Predictor) Predict(x []float64) float64 {
	scores := model.Borrow(len(p.Components.Variances))
	defer scores.Return()
	p.Components.Scores(scores.Values, x)
	return p.Inner.Predict(scores.Values)
}

// Tuned implements model.Predictor.
func (p *Predictor) Tuned() model.Learner {
	return Learner{Settings{Count: len(p.Components.Variances)}, p.Inner.Tuned()}
}
