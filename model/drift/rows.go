package drift

import "softsensor/model/simd"

// Rows is a growing training set that several processes share.
type Rows struct {
	// Columns describes the features, which are standardised.
	Columns []Column
	// X holds the features of the first rows, row-major. It is never written,
	// so it can be the stored model's own; appended rows go to added.
	X, added []float64
	// T is each row's sample time, in units of the usual interval between rows.
	T, Y []float64
}

// Column places a feature in the bank of filters, so that features of one
// input, or of one time scale, can share their relevance.
type Column struct {
	Input, Scale int
}

// Append adds a row.
func (r *Rows) Append(x []float64, t, y float64) {
	r.added, r.T, r.Y = append(r.added, x...), append(r.T, t), append(r.Y, y)
}

// Row returns the features of row i.
func (r *Rows) Row(i int) []float64 {
	d := len(r.Columns)
	if i*d < len(r.X) {
		return r.X[i*d:][:d]
	}
	return r.added[i*d-len(r.X):][:d]
}

// products sets dst to the inner products of x with the first rows, which include all of X.
func (r *Rows) products(dst, x []float64) {
	first := len(r.X) / len(x)
	simd.MulVec(dst[:first], r.X, x)
	simd.MulVec(dst[first:], r.added[:(len(dst)-first)*len(x)], x)
}

// products3 is products for three vectors at once.
func (r *Rows) products3(dst, x [3][]float64) {
	first := len(r.X) / len(x[0])
	simd.MulVec3(&[3][]float64{dst[0][:first], dst[1], dst[2]}, r.X, &x)
	simd.MulVec3(&[3][]float64{dst[0][first:], dst[1][first:], dst[2][first:]}, r.added, &x)
}
