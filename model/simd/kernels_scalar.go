//go:build !amd64

package simd

func mulVecPrefix(_, _, _ []float64) int              { return 0 }
func mulVec3Prefix(_, _, _, _, _, _, _ []float64) int { return 0 }
func expPrefix([]float64) int                         { return 0 }

func distancesPrefix(_, _, _, _ []float64, _, _, _ float64) int { return 0 }
func taperPrefix(_, _ []float64, _, _, _ float64) int           { return 0 }

func dotNarrowPrefix([]float32, []float64, []float32) (float64, int) { return 0, 0 }
func axpyNarrowPrefix(float64, []float32, []float64, []float32) int  { return 0 }
