package feature

import (
	"cmp"
	"math"
)

// An input leads when its changes and the labs' go the same way, or opposite ways, in
// leadingShare more of the cases than not, and by leadingErrors standard errors.
const leadingShare, leadingErrors = 0.2, 2.5

// leadingInputs tells, from the labs' rows and values, which inputs the target plainly follows.
// Only the direction of each change counts, so neither a shared trend nor a meter's fault sways it.
func leadingInputs(r *Recipe, rows [][]float64, values []float64) []bool {
	leading, levels := make([]bool, len(r.Inputs)), r.Levels()
	agreement, changes := make([]int, len(leading)*levels), make([]int, len(leading)*levels)
	for lab := 1; lab < len(values); lab++ {
		way := cmp.Compare(values[lab], values[lab-1])
		for j := range agreement {
			same := way * cmp.Compare(rows[lab][j], rows[lab-1][j])
			agreement[j], changes[j] = agreement[j]+same, changes[j]+same*same
		}
	}
	for j := range agreement {
		if n := float64(changes[j]); math.Abs(float64(agreement[j])) > max(leadingShare*n, leadingErrors*math.Sqrt(n)) {
			leading[j/levels] = true
		}
	}
	return leading
}
