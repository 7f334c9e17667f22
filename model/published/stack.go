package published

import (
	"context"
	"encoding/gob"
	"errors"

	"gonum.org/v1/gonum/mat"

	"softsensor/model"
)

func init() {
	gob.RegisterName("stack.Learner", Stack{})
	gob.RegisterName("stack", &FittedStack{})
}

// Stack is stacked generalisation. It deals the rows at random into five folds. Each member is fitted five
// times, on four folds, and predicts the fifth. Combiner is fitted on those
// predictions, a column for each member. To estimate, each member's five models
// are averaged, and the averages go through the combiner.
type Stack struct {
	Members  []model.CrossFitter
	Combiner model.Learner
}

// FittedStack is what a Stack has learnt.
type FittedStack struct {
	Members  []model.Predictor
	Combiner model.Predictor
}

// Fit implements model.Learner.
func (l Stack) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	if len(l.Members) == 0 || l.Combiner == nil {
		return nil, errors.New("a stack needs members and a combiner")
	}
	if err := data.Check(); err != nil {
		return nil, err
	}
	folds, columns := model.RandomFolds(len(data.Y), data.Seed), mat.NewDense(len(data.Y), len(l.Members), nil)
	members, err := model.Parallel(ctx, len(l.Members), func(m int) (model.Predictor, error) {
		member, heldOut, err := l.Members[m].CrossFit(ctx, data, folds)
		if err == nil {
			columns.SetCol(m, heldOut)
		}
		return member, err
	})
	if err != nil {
		return nil, err
	}
	combiner, err := l.Combiner.Fit(ctx, model.Data{X: columns, Y: data.Y, Seed: data.Seed})
	if err != nil {
		return nil, err
	}
	return &FittedStack{members, combiner}, nil
}

// Predict implements model.Predictor.
func (p *FittedStack) Predict(x []float64) float64 {
	estimates := model.Borrow(len(p.Members))
	defer estimates.Return()
	for m, member := range p.Members {
		estimates.Values[m] = member.Predict(x)
	}
	return p.Combiner.Predict(estimates.Values)
}

// Tuned implements model.Predictor.
func (p *FittedStack) Tuned() model.Learner {
	l := Stack{Combiner: p.Combiner.Tuned()}
	for _, member := range p.Members {
		l.Members = append(l.Members, member.Tuned().(model.CrossFitter))
	}
	return l
}
