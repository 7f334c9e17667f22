// Package simd holds the dense kernels that the learners spend their time in.
// Matrices are row-major. The kernels use one core and make no garbage.
//
// On amd64 with AVX2 and FMA, and on arm64, AccelerateGonum also puts
// its matrix multiply under gonum. Elsewhere gonum does the work. Results
// repeat exactly on one machine; between processors the last digits may differ.
package simd

import "math"

// Dot returns the inner product of a and b[:len(a)].
func Dot(a, b []float64) float64 {
	if accelerated {
		return dot(a, b[:len(a)])
	}
	var sum float64 // gonum's routine would move the caller's arrays to the heap
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// Axpy adds alpha·x to y[:len(x)].
func Axpy(alpha float64, x, y []float64) {
	if accelerated {
		axpy(alpha, x, y[:len(x)])
		return
	}
	for i, v := range x {
		y[i] += alpha * v
	}
}

// DotNarrow is Dot for an a that is stored in single precision. It sums in double.
// Next, which may be nil, is the a of the next call, and is fetched into the cache meanwhile.
func DotNarrow(a []float32, b []float64, next []float32) float64 {
	sum, i := dotNarrowPrefix(a, b[:len(a)], next)
	for ; i < len(a); i++ {
		sum += float64(a[i]) * b[i]
	}
	return sum
}

// AxpyNarrow is Axpy for an x that is stored in single precision. Next is as for DotNarrow.
func AxpyNarrow(alpha float64, x []float32, y []float64, next []float32) {
	for i := axpyNarrowPrefix(alpha, x, y[:len(x)], next); i < len(x); i++ {
		y[i] += alpha * float64(x[i])
	}
}

// MulVec sets dst to a·x, where a is len(dst)×len(x).
func MulVec(dst, a, x []float64) {
	for i := mulVecPrefix(dst, a[:len(dst)*len(x)], x); i < len(dst); i++ {
		dst[i] = Dot(x, a[i*len(x):])
	}
}

// MulVec3 is MulVec for three vectors of one length. It reads a only once, which is most of the time.
func MulVec3(dst *[3][]float64, a []float64, x *[3][]float64) {
	rows, cols := len(dst[0]), len(x[0])
	done := mulVec3Prefix(dst[0], dst[1][:rows], dst[2][:rows], a[:rows*cols], x[0], x[1][:cols], x[2][:cols])
	for k := range dst {
		MulVec(dst[k][done:rows], a[done*cols:], x[k][:cols])
	}
}

// Exp replaces each element with its exponential, to a relative error of 1e-15.
// It gives zero below -708, and may give +Inf above 709.
func Exp(x []float64) {
	for i := expPrefix(x); i < len(x); i++ {
		if x[i] < -708 { // subnormal results would slow all later arithmetic
			x[i] = 0
		} else {
			x[i] = math.Exp(x[i])
		}
	}
}

// Distances replaces inner products with distances, and sets negated to their negatives. Element j becomes
// the root of norm + norms[j] - 2·products[j] + weight·(t - times[j])².
func Distances(products, negated, norms, times []float64, norm, t, weight float64) {
	n := len(products)
	for j := distancesPrefix(products, negated[:n], norms[:n], times[:n], norm, t, weight); j < n; j++ {
		dt := t - times[j]
		products[j] = math.Sqrt(norm + norms[j] - 2*products[j] + weight*dt*dt)
		negated[j] = -products[j]
	}
}

// Taper replaces x[j] with scale·(1 + rise·x[j])·by[j] + offset.
func Taper(x, by []float64, scale, rise, offset float64) {
	for j := taperPrefix(x, by[:len(x)], scale, rise, offset); j < len(x); j++ {
		x[j] = scale*(1+rise*x[j])*by[j] + offset
	}
}
