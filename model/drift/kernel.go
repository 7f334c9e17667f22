// Package drift is a drift-aware LSSVM: the mean of a Gaussian process whose
// kernel adds a Matérn 3/2 part and a linear part on the features to two
// exponential parts on sample time. The time parts are a bias update whose gain
// comes from the data. Settings are tuned by marginal likelihood (Rasmussen and
// Williams, Gaussian Processes for Machine Learning, chapter 5), and a fitted
// process absorbs one row at a time.
package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Rows is a growing training set that several processes share.
type Rows struct {
	// Columns describes the features, which are standardised.
	Columns []Column
	// X is row-major, with one row for each element of T and Y.
	X []float64
	// T is the sample time, in units of the usual interval between rows.
	T, Y []float64
}

// Column places a feature in the bank of filters, so that features of one
// input, or of one time scale, can share their relevance.
type Column struct {
	Input, Scale int
}

// Append adds a row.
func (r *Rows) Append(x []float64, t, y float64) {
	r.X, r.T, r.Y = append(r.X, x...), append(r.T, t), append(r.Y, y)
}

// Row returns the features of row i.
func (r *Rows) Row(i int) []float64 {
	d := len(r.Columns)
	return r.X[i*d : (i+1)*d]
}

// Slice returns a view of rows from up to, but not including, to.
func (r *Rows) Slice(from, to int) *Rows {
	d := len(r.Columns)
	return &Rows{r.Columns, r.X[from*d : to*d], r.T[from:to], r.Y[from:to]}
}

// Variant chooses the form of the kernel.
type Variant struct {
	// Log models the logarithm of the target.
	Log bool
	// Curved and Linear switch those parts on, with the freedom that their relevances get.
	Curved, Linear *Freedom
}

// Freedom holds the prior standard deviations of the log relevance that the
// features of one input share, that those of one time scale share, and that
// each feature has alone. With all zero, every feature counts the same.
type Freedom struct {
	Input, Scale, Feature float64
}

// Kernel is a tuned covariance function. It is plain data and never changes.
type Kernel struct {
	Warp Warp
	// Theta holds the tuned parameters, as the next tuning starts from them.
	Theta []float64
	// Distance and Slope weigh each feature in the curved and the linear part; nil turns the part off.
	Distance, Slope []float64
	// Variances of the curved part, the two time parts and the noise.
	Curved, Fast, Slow, Noise float64
	// FastTime is the memory of the fast time part.
	FastTime float64
}

const (
	slowTime = 60.0
	// level is the variance of a constant offset: the LSSVM's bias term.
	level = 1.0
)

// Warp maps the target to the standardised scale that the process models.
type Warp struct {
	Log bool
	// Shift keeps the logarithm's argument positive, and Floor is its least value.
	Shift, Floor float64
	Mean, Std    float64
	// Ceiling caps a modelled value, since the exponential magnifies extrapolation.
	Ceiling float64
	// Smear is half the error variance, which turns a median into a mean.
	Smear float64
}

func newWarp(y []float64, log bool) Warp {
	w := Warp{Log: log, Std: 1}
	if log {
		low := min(slices.Min(y), 0)
		margin := max(0.1*(stat.Mean(y, nil)-low), 1e-12)
		w.Shift, w.Floor = margin-low, margin/2
	}
	warped := w.forwardAll(y)
	w.Mean, w.Std = stat.PopMeanStdDev(warped, nil)
	w.Std = max(w.Std, 1e-3*math.Abs(w.Mean), 1e-12)
	w.Ceiling = (slices.Max(warped)-w.Mean)/w.Std + 1
	return w
}

func (w Warp) forward(y float64) float64 {
	if w.Log {
		y = math.Log(max(y+w.Shift, w.Floor))
	}
	return (y - w.Mean) / w.Std
}

func (w Warp) forwardAll(y []float64) []float64 {
	warped := make([]float64, len(y))
	for i, v := range y {
		warped[i] = w.forward(v)
	}
	return warped
}

func (w Warp) back(z, ceiling float64) float64 {
	if w.Log {
		return math.Exp(min(z, ceiling)*w.Std+w.Mean+w.Smear) - w.Shift
	}
	return z*w.Std + w.Mean
}
