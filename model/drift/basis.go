package drift

import (
	"gonum.org/v1/gonum/stat"
)

// Basis turns features into contrasts: contrast j is Own[j]·x[j] - Next[j]·x[j+1].
// The difference of neighbouring filters picks out one band of ages. The zero Basis changes nothing.
type Basis struct {
	Own, Next []float64
}

// newBasis takes each feature's next slower filter off it, and scales the result to unit variance, by at most ten.
func newBasis(rows *Rows) Basis {
	d := len(rows.Columns)
	b := Basis{make([]float64, d), make([]float64, d)}
	contrast := make([]float64, len(rows.Y))
	for j, c := range rows.Columns {
		b.Own[j] = 1
		if j+1 == d || rows.Columns[j+1] != (Column{c.Input, c.Scale + 1}) {
			continue
		}
		for i := range contrast {
			x := rows.Row(i)
			contrast[i] = x[j] - x[j+1]
		}
		b.Own[j] = 1 / max(stat.PopStdDev(contrast, nil), 0.1)
		b.Next[j] = b.Own[j]
	}
	return b
}

// apply writes the contrasts of x to dst.
func (b Basis) apply(dst, x []float64) {
	copy(dst, x)
	for j := range len(b.Own) - 1 {
		dst[j] = b.Own[j]*x[j] - b.Next[j]*x[j+1]
	}
}

// transpose multiplies x by the transpose of apply's matrix, in place.
func (b Basis) transpose(x []float64) {
	for j := len(b.Own) - 1; j > 0; j-- {
		x[j] = b.Own[j]*x[j] - b.Next[j-1]*x[j-1]
	}
	if b.Own != nil {
		x[0] *= b.Own[0]
	}
}

// view returns the rows from up to to in this basis, all in X, with y as the target of every row.
func (b Basis) view(r *Rows, from, to int, y []float64) *Rows {
	d := len(r.Columns)
	out := &Rows{Columns: r.Columns, T: r.T[from:to], Y: y[from:to]}
	if b.Own == nil && r.added == nil {
		out.X = r.X[from*d : to*d]
		return out
	}
	out.X = make([]float64, (to-from)*d)
	for i := range out.Y {
		b.apply(out.Row(i), r.Row(from+i))
	}
	return out
}
