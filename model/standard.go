package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model/simd"
)

// MinRows is the smallest training set that a learner accepts.
const MinRows = FoldCount

// maxMagnitude keeps sums of squares finite.
const maxMagnitude = 1e100

// Check says why no learner can use the data, or returns nil.
func (d Data) Check() error {
	if len(d.Y) < MinRows {
		return fmt.Errorf("a fit needs at least %d rows, and there are %d", MinRows, len(d.Y))
	}
	if d.X == nil || d.X.IsEmpty() {
		return errors.New("a fit needs at least one input column")
	}
	if rows, _ := d.X.Dims(); rows != len(d.Y) {
		return fmt.Errorf("there are %d rows of inputs for %d target values", rows, len(d.Y))
	}
	for i, y := range d.Y {
		if !(math.Abs(y) <= maxMagnitude) {
			return fmt.Errorf("the target in row %d is %g, which cannot be fitted", i+1, y)
		}
		for j, x := range d.X.RawRowView(i) {
			if !(math.Abs(x) <= maxMagnitude) {
				return fmt.Errorf("column %d of row %d is %g, which cannot be fitted", j+1, i+1, x)
			}
		}
	}
	return nil
}

func checkSettings(settings []float64) error {
	for _, v := range settings {
		if !(v >= 0 && v <= maxMagnitude) {
			return fmt.Errorf("a setting is %g: it must be positive, or zero to be tuned", v)
		}
	}
	return nil
}

// Scaling converts between the caller's units and standard ones.
type Scaling struct {
	// A standard input is (x-Mean)·Gain. A constant column has no gain.
	Mean, Gain []float64
	// The target is Offset + Spread·(standard target).
	Offset, Spread float64
}

// Inputs writes x in standard units to dst.
func (s *Scaling) Inputs(dst, x []float64) {
	dst, x, gain := dst[:len(s.Mean)], x[:len(s.Mean)], s.Gain[:len(s.Mean)]
	for j, mean := range s.Mean {
		dst[j] = (x[j] - mean) * gain[j]
	}
}

// Target returns a standard target value in the caller's units.
func (s *Scaling) Target(y float64) float64 { return s.Offset + s.Spread*y }

// Standard is a training set in standard units.
type Standard struct {
	Scaling Scaling
	X       *mat.Dense
	Y       []float64
}

// Standardise begins a fit. It checks the data, and that the learner's settings
// are finite and not negative. It returns a copy of the data in which the target
// and each column have mean 0 and variance 1 (over n, not n-1), or are all zero.
func Standardise(ctx context.Context, data Data, settings ...float64) (Standard, error) {
	if err := cmp.Or(ctx.Err(), data.Check(), checkSettings(settings)); err != nil {
		return Standard{}, err
	}
	s := Standard{X: mat.DenseCopyOf(data.X), Y: append([]float64(nil), data.Y...)}
	s.Scaling.Mean, s.Scaling.Gain = normalise(s.X)
	offset, gain := normalise(mat.NewDense(len(s.Y), 1, s.Y))
	s.Scaling.Offset = offset[0]
	if gain[0] > 0 {
		s.Scaling.Spread = 1 / gain[0]
	}
	return s, nil
}

func normalise(x *mat.Dense) (mean, gain []float64) {
	rows, cols := x.Dims()
	mean, gain = Centre(x), make([]float64, cols)
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			gain[j] += v * v
		}
	}
	for j, squares := range gain {
		gain[j] = 0
		// A filter fed with a constant wanders in its last digits. That is no signal.
		if spread := math.Sqrt(squares / float64(rows)); spread > max(1e-10*math.Abs(mean[j]), 1/maxMagnitude) {
			gain[j] = 1 / spread
		}
	}
	for i := range rows {
		floats.Mul(x.RawRowView(i), gain)
	}
	return mean, gain
}

// Centre subtracts each column's mean from it, and returns the means.
func Centre(x *mat.Dense) []float64 {
	rows, cols := x.Dims()
	mean := make([]float64, cols)
	for i := range rows {
		simd.Axpy(1/float64(rows), x.RawRowView(i), mean)
	}
	for i := range rows {
		simd.Axpy(-1, mean, x.RawRowView(i))
	}
	return mean
}

// Rows returns a copy of the given rows, with the same scaling.
func (s Standard) Rows(rows []int) Standard {
	part := Standard{s.Scaling, mat.NewDense(len(rows), len(s.Scaling.Mean), nil), make([]float64, len(rows))}
	for i, row := range rows {
		part.X.SetRow(i, s.X.RawRowView(row))
		part.Y[i] = s.Y[row]
	}
	return part
}

// Thinned returns at most limit rows, evenly spaced, to make a search cheaper.
func (s Standard) Thinned(limit int) Standard {
	if len(s.Y) <= limit {
		return s
	}
	rows := make([]int, limit)
	for i := range rows {
		rows[i] = ((i+1)*len(s.Y) - 1) / limit
	}
	return s.Rows(rows)
}

// Scratch is borrowed working space, which lets Predict run without allocating.
type Scratch struct{ Values []float64 }

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow returns n values of no particular content.
func Borrow(n int) *Scratch {
	s := scratches.Get().(*Scratch)
	if cap(s.Values) < n {
		s.Values = make([]float64, n)
	}
	s.Values = s.Values[:n]
	return s
}

// Return gives the space back.
func (s *Scratch) Return() { scratches.Put(s) }
