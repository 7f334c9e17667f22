package feature

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model/pca"
	"softsensor/sensor"
)

// Experience is the range of inputs that a model has seen, singly and in combination.
type Experience struct {
	// Low and High bound each input.
	Low, High []float64
	// Components is nil when there were too few frames to judge combinations.
	Components *pca.Components
	// T2 and Residual bound the distance along the components and away from them.
	T2, Residual float64
}

const (
	// rangeMargin extends each input's range by this share of itself on either side.
	rangeMargin = 0.2
	// A squared distance is novel from distanceMargin times the quantile of those seen.
	distanceQuantile, distanceMargin = 0.995, 2.5
	// framesPerInput is how many frames each input needs before combinations are judged.
	framesPerInput = 5
)

// newExperience learns from rows of inputs, row-major.
func newExperience(ctx context.Context, rows []float64, inputs int) (x Experience) {
	n := len(rows) / inputs
	if n == 0 {
		return x
	}
	frames := mat.NewDense(n, inputs, rows)
	column := make([]float64, n)
	for i := range inputs {
		mat.Col(column, i, frames)
		low, high := slices.Min(column), slices.Max(column)
		margin := rangeMargin*(high-low) + 1e-6*max(high, -low)
		x.Low, x.High = append(x.Low, low-margin), append(x.High, high+margin)
	}
	components, err := pca.Fit(ctx, frames, pca.Settings{})
	if err != nil || n < framesPerInput*inputs {
		return x
	}
	t2, residual := column, make([]float64, n)
	for i := range n {
		t2[i], residual[i] = components.Distance(frames.RawRowView(i), nil, nil)
	}
	limit := func(distances []float64) float64 {
		slices.Sort(distances)
		// The floor keeps rounding from being novel where the components leave no residual.
		return max(distanceMargin*distances[int(distanceQuantile*float64(n))], 0.1)
	}
	x.Components, x.T2, x.Residual = components, limit(t2), limit(residual)
	return x
}

// Novelty returns the input most responsible for values being unfamiliar, and
// how, or -1. scratch has room for two numbers for each input.
func (x *Experience) Novelty(values, scratch []float64) (input int, how sensor.Cause) {
	input, furthest := -1, 0.0
	for i, low := range x.Low {
		high, v := x.High[i], values[i]
		if out := max(low-v, v-high) / (high - low + 1e-300); out > furthest {
			input, furthest, how = i, out, sensor.InputLow
			if v > high {
				how = sensor.InputHigh
			}
		}
	}
	if input >= 0 || x.Components == nil {
		return input, how
	}
	along, away := scratch[:len(values)], scratch[len(values):]
	t2, residual := x.Components.Distance(values, along, away)
	how = sensor.InputUnusual
	switch {
	case residual > x.Residual:
		return floats.MaxIdx(away), how
	case t2 > x.T2:
		return floats.MaxIdx(along), how
	}
	return -1, ""
}
