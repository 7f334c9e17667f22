package simd

var accelerated = true // every arm64 processor has NEON

func tile(k int, alpha float64, a, b view, beta float64, c view) {
	tileInQuarters(k, alpha, a, b, beta, c)
}
