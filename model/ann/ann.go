// Package ann fits a neural network with one hidden layer of tanh units.
package ann

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"softsensor/model"
	"softsensor/model/simd"
)

func init() {
	gob.RegisterName("ann.Learner", Learner{})
	gob.RegisterName("ann", &Predictor{})
}

const (
	defaultHidden = 8
	maxHidden     = 1000
	// Training stops after this many evaluations of the loss. Longer training
	// fits the rows more closely, and gave no better estimates.
	fitBudget    = 60
	searchBudget = 40
)

// Learner holds the settings of the network.
type Learner struct {
	// Hidden is the number of hidden units, at most 1000. Zero means 8.
	Hidden int
	// Decay weighs the squared weights against the sum of squared errors, in
	// standard units. Zero means chosen by cross-validation.
	Decay float64
}

// Predictor is a fitted network.
type Predictor struct {
	Scaling  model.Scaling
	Network  Network
	Settings Learner
}

// Predict implements model.Predictor.
func (p *Predictor) Predict(x []float64) float64 {
	scratch := model.Borrow(len(x) + len(p.Network.Output))
	defer scratch.Return()
	z, units := scratch.Values[:len(x)], scratch.Values[len(x):]
	p.Scaling.Inputs(z, x)
	return p.Scaling.Target(p.Network.evaluate(z, units))
}

// Tuned implements model.Predictor.
func (p *Predictor) Tuned() model.Learner { return p.Settings }

// Fit implements model.Learner.
func (l Learner) Fit(ctx context.Context, data model.Data) (model.Predictor, error) {
	return model.FitWhole(ctx, l, data)
}

// CrossFit implements model.CrossFitter. The mean of the folds' networks is one wider network.
func (l Learner) CrossFit(ctx context.Context, data model.Data, folds []model.Fold) (model.Predictor, []float64, error) {
	s, err := model.Standardise(ctx, data, float64(l.Hidden), l.Decay)
	if err != nil {
		return nil, nil, err
	}
	if l.Hidden = cmp.Or(l.Hidden, defaultHidden); l.Hidden > maxHidden {
		return nil, nil, fmt.Errorf("the network may have at most %d hidden units", maxHidden)
	}
	if l.Decay == 0 {
		if l.Decay, err = l.tuneDecay(ctx, s, data.Seed); err != nil {
			return nil, nil, err
		}
	}
	networks, heldOut, err := model.FitFolds(ctx, s, folds, func(f model.Fold) (Network, []float64, error) {
		return l.trainer(s, f, data.Seed)(ctx, l.Decay, fitBudget)
	})
	if err != nil {
		return nil, nil, err
	}
	var mean Network
	for _, n := range networks {
		mean = Network{append(mean.Input, n.Input...), append(mean.Thresholds, n.Thresholds...), append(mean.Output, n.Output...), mean.Bias + n.Bias}
	}
	floats.Scale(1/float64(len(networks)), mean.Output)
	mean.Bias /= float64(len(networks))
	return &Predictor{s.Scaling, mean, l}, heldOut, nil
}

func (l Learner) tuneDecay(ctx context.Context, s model.Standard, seed uint64) (float64, error) {
	folds := model.Blocks(len(s.Y))
	trainers := make([]training, len(folds))
	for f, fold := range folds {
		trainers[f] = l.trainer(s, fold, seed)
	}
	decay, _, err := model.Descend([]float64{40, 12, 4, 1.2}, func(decay float64) (float64, error) {
		losses, err := model.Parallel(ctx, len(folds), func(f int) (float64, error) {
			_, predicted, err := trainers[f](ctx, decay, searchBudget)
			return folds[f].SquaredError(predicted, s.Y), err
		})
		return floats.Sum(losses), err
	})
	return decay, err
}

type training func(ctx context.Context, decay float64, budget int) (Network, []float64, error)

// trainer returns a function that trains a network on the fold, always from
// the same start, and predicts the fold's test rows.
func (l Learner) trainer(s model.Standard, f model.Fold, seed uint64) training {
	train := s.Rows(f.Train)
	objective := newLoss(shape{l.Hidden, len(s.Scaling.Mean)}, train.X, train.Y)
	var stream uint64 // folds start apart, so that their mean averages out the luck of the start
	if len(f.Test) > 0 {
		stream = uint64(f.Test[0])
	}
	start := objective.random(rand.New(rand.NewPCG(seed, stream)))
	return func(ctx context.Context, decay float64, budget int) (Network, []float64, error) {
		objective.decay = decay
		net := objective.network(minimise(ctx, objective, start, budget))
		predicted, units := make([]float64, len(f.Test)), make([]float64, l.Hidden)
		for i, row := range f.Test {
			predicted[i] = net.evaluate(s.X.RawRowView(row), units)
		}
		return net, predicted, ctx.Err()
	}
}

// minimise returns the best point that L-BFGS reaches. It drives gonum's method
// directly, since optimize.Minimize hands every evaluation to another goroutine.
func minimise(ctx context.Context, objective *loss, start []float64, budget int) []float64 {
	method := optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: 8}, Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}}
	here := &optimize.Location{X: slices.Clone(start), Gradient: make([]float64, len(start))}
	here.F = objective.at(here.X, here.Gradient)
	best := slices.Clone(start)
	// An error means that the line search can make no more progress.
	for op, err := method.Init(here); err == nil && budget > 0 && ctx.Err() == nil; op, err = method.Iterate(here) {
		if op != optimize.MajorIteration {
			here.F = objective.at(here.X, here.Gradient)
			budget--
			continue
		}
		copy(best, here.X)
		if simd.Dot(here.Gradient, here.Gradient) < 1e-8 {
			break
		}
	}
	return best
}
