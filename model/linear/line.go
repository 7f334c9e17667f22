package linear

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model"
	"softsensor/model/simd"
)

// Line is the function Weights·x + Intercept.
type Line struct {
	Weights   []float64
	Intercept float64
}

// Predict evaluates the line.
func (l Line) Predict(x []float64) float64 { return simd.Dot(l.Weights, x) + l.Intercept }

// Solver returns the weights that each of the settings gives for centred x and y.
// Nil weights mean that the setting has no solution.
type Solver func(x *mat.Dense, y, settings []float64) [][]float64

// CrossFit does the work of model.CrossFitter for any linear method, choosing
// among the settings by cross-validation. The line is in the caller's units.
func CrossFit(ctx context.Context, s model.Standard, folds []model.Fold, solve Solver, settings []float64) (mean Line, setting float64, heldOut []float64, err error) {
	if setting, err = choose(ctx, s, solve, settings); err != nil {
		return Line{}, 0, nil, err
	}
	lines, heldOut, err := model.FitFolds(ctx, s, folds, func(f model.Fold) (Line, []float64, error) {
		line := fitLines(s.Rows(f.Train), solve, []float64{setting})[0]
		if line.Weights == nil {
			return line, nil, errSingular
		}
		return line, line.predictRows(s.X, f.Test), nil
	})
	if err != nil {
		return Line{}, 0, nil, err
	}
	share := 1 / float64(len(lines))
	mean.Weights = make([]float64, len(s.Scaling.Gain))
	for _, line := range lines {
		simd.Axpy(share*s.Scaling.Spread, line.Weights, mean.Weights)
		mean.Intercept += share * line.Intercept
	}
	floats.Mul(mean.Weights, s.Scaling.Gain)
	mean.Intercept = s.Scaling.Target(mean.Intercept) - simd.Dot(mean.Weights, s.Scaling.Mean)
	return mean, setting, heldOut, nil
}

func choose(ctx context.Context, s model.Standard, solve Solver, settings []float64) (float64, error) {
	if len(settings) == 1 {
		return settings[0], nil
	}
	errs, err := model.Validate(ctx, len(s.Y), func(f model.Fold) ([]float64, error) {
		var errs []float64
		for _, line := range fitLines(s.Rows(f.Train), solve, settings) {
			if line.Weights == nil {
				return nil, errSingular
			}
			errs = append(errs, f.SquaredError(line.predictRows(s.X, f.Test), s.Y))
		}
		return errs, nil
	})
	if err != nil {
		return 0, err
	}
	best, err := model.Least(errs)
	return settings[best], err
}

// fitLines centres train in place.
func fitLines(train model.Standard, solve Solver, settings []float64) []Line {
	xMean, yMean := model.Centre(train.X), model.Centre(mat.NewDense(len(train.Y), 1, train.Y))[0]
	var lines []Line
	for _, weights := range solve(train.X, train.Y, settings) {
		lines = append(lines, Line{weights, yMean - simd.Dot(weights, xMean)})
	}
	return lines
}

func (l Line) predictRows(x *mat.Dense, rows []int) []float64 {
	predicted := make([]float64, len(rows))
	for i, row := range rows {
		predicted[i] = l.Predict(x.RawRowView(row))
	}
	return predicted
}

// Project returns xᵀ·y.
func Project(x *mat.Dense, y []float64) []float64 {
	sum := make([]float64, x.RawMatrix().Cols)
	for i, v := range y {
		simd.Axpy(v, x.RawRowView(i), sum)
	}
	return sum
}
