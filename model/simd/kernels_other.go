//go:build !amd64 && !arm64

package simd

var accelerated = false

const noKernel = "simd: no kernel for this processor"

func tile(int, float64, view, view, float64, view) { panic(noKernel) }
func dot(_, _ []float64) float64                   { panic(noKernel) }
func axpy(_ float64, _, _ []float64)               { panic(noKernel) }
