package model

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
)

// FoldCount is the number of parts into which cross-validation cuts the rows.
const FoldCount = 5

// Fold lists, in ascending order, the rows that a model learns from and those that test it.
type Fold struct{ Train, Test []int }

// Whole returns the one fold that trains on all n rows.
func Whole(n int) []Fold {
	return split(n, 1, func(int) int { return -1 })
}

// Blocks cuts n rows into consecutive folds. Neighbouring rows are alike, so
// only a test on a whole stretch of time shows how a setting will carry forward.
func Blocks(n int) []Fold {
	return split(n, FoldCount, func(row int) int { return row * FoldCount / n })
}

// RandomFolds deals n rows at random into folds of equal size, to within a row.
func RandomFolds(n int, seed uint64) []Fold {
	order := rand.New(rand.NewPCG(seed, 0)).Perm(n)
	return split(n, FoldCount, func(row int) int { return order[row] % FoldCount })
}

func split(n, count int, testedBy func(row int) int) []Fold {
	folds := make([]Fold, count)
	for f := range folds {
		fold := &folds[f]
		for row := range n {
			if testedBy(row) == f {
				fold.Test = append(fold.Test, row)
			} else {
				fold.Train = append(fold.Train, row)
			}
		}
	}
	return folds
}

// SquaredError sums the squared errors of predicted, which has one value for each test row.
func (f Fold) SquaredError(predicted, y []float64) float64 {
	var sum float64
	for i, row := range f.Test {
		sum += (predicted[i] - y[row]) * (predicted[i] - y[row])
	}
	return sum
}

// Validate returns each candidate setting's error summed over the Blocks of n
// rows. The folds run in parallel; score returns one fold's errors, by candidate.
func Validate(ctx context.Context, n int, score func(Fold) ([]float64, error)) ([]float64, error) {
	folds := Blocks(n)
	scores, err := Parallel(ctx, len(folds), func(f int) ([]float64, error) { return score(folds[f]) })
	if err != nil {
		return nil, err
	}
	for _, fold := range scores[1:] {
		for c, e := range fold {
			scores[0][c] += e
		}
	}
	return scores[0], nil
}

// Least returns the index of the first smallest error, passing over NaN and infinity.
func Least(errs []float64) (int, error) {
	best, least := -1, math.Inf(1)
	for i, e := range errs {
		if e < least {
			best, least = i, e
		}
	}
	if best < 0 {
		return 0, errors.New("no setting gives a usable fit")
	}
	return best, nil
}

// Descend tries the settings, from the simplest model on, for as long as the loss falls, and returns the last that it did for.
func Descend(settings []float64, loss func(setting float64) (float64, error)) (best, least float64, err error) {
	var losses []float64
	for i, setting := range settings {
		next, err := loss(setting)
		if err != nil {
			return 0, 0, err
		}
		if losses = append(losses, next); i > 0 && next >= losses[i-1] {
			break
		}
	}
	i, err := Least(losses)
	return settings[i], losses[i], err
}

// Candidates returns the setting alone if it is fixed, and the grid if it is zero.
func Candidates(setting float64, grid ...float64) []float64 {
	if setting != 0 {
		return []float64{setting}
	}
	return grid
}

// FitFolds fits one model to each fold, in parallel. fit also returns its
// predictions for the fold's test rows, which become heldOut in the caller's units.
func FitFolds[M any](ctx context.Context, s Standard, folds []Fold, fit func(Fold) (M, []float64, error)) (models []M, heldOut []float64, err error) {
	heldOut = make([]float64, len(s.Y))
	models, err = Parallel(ctx, len(folds), func(f int) (M, error) {
		m, predicted, err := fit(folds[f])
		for i, y := range predicted {
			heldOut[folds[f].Test[i]] = s.Scaling.Target(y)
		}
		return m, err
	})
	return models, heldOut, err
}

// FitWhole is Fit for a CrossFitter.
func FitWhole(ctx context.Context, l CrossFitter, data Data) (Predictor, error) {
	p, _, err := l.CrossFit(ctx, data, Whole(len(data.Y)))
	return p, err
}
