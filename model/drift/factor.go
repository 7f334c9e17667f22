package drift

import (
	"slices"

	"softsensor/model/simd"
)

// factor is a Cholesky factor L, each row up to its diagonal. It is most of a
// process's memory, so it is kept in single precision: the noise on the
// diagonal dwarfs that rounding. All arithmetic is in double.
type factor [][]float32

// jitter is the noise that a row of this variance lacks for that to hold. Labs
// with next to no noise would otherwise let the rounding grow from row to row, without bound.
func jitter(variance, noise float64) float64 { return max(1e-5*variance-noise, 0) }

func (f *factor) extend(row []float64) {
	narrow := make([]float32, len(row))
	for j, v := range row {
		narrow[j] = float32(v)
	}
	*f = append(*f, narrow)
}

// solveFrom replaces b with L⁻¹b, given that its first elements are already solved.
func (f factor) solveFrom(first int, b []float64) {
	for i := first; i < len(b); i++ {
		b[i] = (b[i] - simd.DotNarrow(f[i][:i], b, f[min(i+1, len(f)-1)])) / float64(f[i][i])
	}
}

// solveTransposed replaces b with L⁻ᵀb.
func (f factor) solveTransposed(b []float64) {
	for i, row := range slices.Backward(f) {
		b[i] /= float64(row[i])
		simd.AxpyNarrow(-b[i], row[:i], b, f[max(i-1, 0)])
	}
}
