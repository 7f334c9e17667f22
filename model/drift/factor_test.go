package drift

import (
	"fmt"
	"slices"
	"testing"
)

// BenchmarkSolves times what each new lab costs the three processes of the default method.
func BenchmarkSolves(b *testing.B) {
	for _, n := range []int{100, 1100} {
		factors := make([]factor, 3)
		for f := range factors {
			for i := range n {
				factors[f].extend(append(slices.Repeat([]float64{1e-4}, i), 1))
			}
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			x := make([]float64, n)
			for b.Loop() {
				for _, f := range factors {
					for i := range x {
						x[i] = 1
					}
					f.solveFrom(0, x)
					f.solveTransposed(x)
				}
			}
		})
	}
}
