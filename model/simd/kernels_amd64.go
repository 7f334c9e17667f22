package simd

import "golang.org/x/sys/cpu"

var (
	accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512   = cpu.X86.HasAVX512F
)

func tile(k int, alpha float64, a, b view, beta float64, c view) {
	if hasAVX512 {
		tile8x16(k, alpha, &a.data[0], a.down, a.across, &b.data[0], b.down, beta, &c.data[0], c.down)
		return
	}
	tileInQuarters(k, alpha, a, b, beta, c)
}

// The Prefix functions do as many leading elements as fill whole vectors, and return that number.

func mulVecPrefix(dst, a, x []float64) int {
	if !accelerated {
		return 0
	}
	mulVec4(dst, a, x)
	return len(dst) &^ 3
}

func mulVec3Prefix(p, q, r, a, x, y, z []float64) int {
	if !accelerated || len(x) < 4 {
		return 0
	}
	// The last four columns come last, with zeros for those that whole fours have covered.
	var tails [3][4]float64
	for k, v := range [...][]float64{x, y, z} {
		copy(tails[k][4-len(x)%4:], v[len(x)&^3:])
	}
	mulVec4x3(p, q, r, a, x, y, z, &tails)
	return len(p) &^ 3
}

func expPrefix(x []float64) int {
	if !accelerated {
		return 0
	}
	exp4(x)
	return len(x) &^ 3
}

func distancesPrefix(x, negated, norms, times []float64, norm, t, weight float64) int {
	if !accelerated {
		return 0
	}
	distances4(x, negated, norms, times, norm, t, weight)
	return len(x) &^ 3
}

func taperPrefix(x, by []float64, scale, rise, offset float64) int {
	if !accelerated {
		return 0
	}
	taper4(x, by, scale, rise, offset)
	return len(x) &^ 3
}

func dotNarrowPrefix(a []float32, b []float64, next []float32) (sum float64, done int) {
	if !accelerated {
		return 0, 0
	}
	return dotNarrow8(a, b, next), len(a) &^ 7
}

func axpyNarrowPrefix(alpha float64, x []float32, y []float64, next []float32) int {
	if !accelerated {
		return 0
	}
	axpyNarrow4(alpha, x, y, next)
	return len(x) &^ 3
}

//go:noescape
func dotNarrow8(a []float32, b []float64, next []float32) float64

//go:noescape
func axpyNarrow4(alpha float64, x []float32, y []float64, next []float32)

//go:noescape
func tile8x16(k int, alpha float64, a *float64, aDown, aAcross int, b *float64, bDown int, beta float64, c *float64, cDown int)

//go:noescape
func mulVec4(dst, a, x []float64)

//go:noescape
func mulVec4x3(p, q, r, a, x, y, z []float64, tails *[3][4]float64)

//go:noescape
func exp4(x []float64)

//go:noescape
func distances4(x, negated, norms, times []float64, norm, t, weight float64)

//go:noescape
func taper4(x, by []float64, scale, rise, offset float64)
