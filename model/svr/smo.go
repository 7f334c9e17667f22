package svr

import (
	"context"
	"math"
	"slices"

	"softsensor/model/simd"
)

// solver minimises the dual of ε-SVR,
//
//	½·βᵀKβ - yᵀβ + ε·Σ|βᵢ|   subject to   Σβᵢ = 0,  |βᵢ| ≤ C,
//
// by sequential minimal optimisation with second-order pair selection (Fan,
// Chen and Lin, 2005). Each βᵢ stands for the usual pair αᵢ - αᵢ*, of which at
// most one is ever positive. K has a unit diagonal.
type solver struct {
	kernel     []float64
	train      []int
	c, epsilon float64
	beta       []float64
	// residual is y - Kβ, for the rows outside train too.
	residual []float64
	// Raising βᵢ lowers the objective at the rate residual+up, and lowering it
	// at the rate -(residual+down). A move that is not allowed has the rate -Inf.
	up, down []float64
}

// minCurvature stands in for the zero curvature between duplicate rows.
const minCurvature = 1e-12

func newSolver(kernel, y []float64, train []int, epsilon float64) *solver {
	n := len(y)
	return &solver{
		kernel: kernel, train: train, epsilon: epsilon, beta: make([]float64, n), residual: slices.Clone(y),
		up: slices.Repeat([]float64{math.Inf(-1)}, n), down: slices.Repeat([]float64{math.Inf(1)}, n),
	}
}

// solve continues from the last solution, whose c must not have been larger,
// until the optimality gap is below tolerance or the steps run out. It returns
// the bias and the gap.
func (s *solver) solve(ctx context.Context, c, tolerance float64) (bias, gap float64, err error) {
	s.c = c
	for _, i := range s.train {
		s.set(i, s.beta[i])
	}
	for step := 0; ; step++ {
		if step%1024 == 0 && ctx.Err() != nil {
			return 0, 0, ctx.Err()
		}
		i, highest := s.steepest()
		j, lowest := s.partner(i, highest)
		if gap = highest - lowest; gap < tolerance || step == maxStepsPerRow*len(s.train) {
			return (highest + lowest) / 2, gap, nil
		}
		s.exchange(i, j)
	}
}

func (s *solver) row(i int) []float64 { return s.kernel[i*len(s.beta):][:len(s.beta)] }

// steepest returns the row whose β gains most by rising, and the rate.
func (s *solver) steepest() (best int, highest float64) {
	highest = math.Inf(-1)
	for i, up := range s.up[:len(s.residual)] {
		if rate := s.residual[i] + up; rate > highest {
			best, highest = i, rate
		}
	}
	return best, highest
}

// partner returns the row whose β, falling as row i's rises, promises the
// largest gain, and the lowest residual+down of any row.
func (s *solver) partner(i int, highest float64) (best int, lowest float64) {
	lowest = math.Inf(1)
	var most float64
	for j, k := range s.row(i) {
		level := s.residual[j] + s.down[j]
		if level < lowest {
			lowest = level
		}
		if slope := highest - level; slope > 0 {
			if gain := slope * slope / max(1-k, minCurvature); gain > most {
				best, most = j, gain
			}
		}
	}
	return best, lowest
}

// exchange raises βᵢ and lowers βⱼ alike, to the optimum or the next kink or bound.
func (s *solver) exchange(i, j int) {
	ceiling, floor := s.c, -s.c
	if s.beta[i] < 0 {
		ceiling = 0
	}
	if s.beta[j] > 0 {
		floor = 0
	}
	slope := s.residual[i] + s.up[i] - s.residual[j] - s.down[j]
	roomI, roomJ := ceiling-s.beta[i], s.beta[j]-floor
	step := min(slope/(2*max(1-s.row(i)[j], minCurvature)), roomI, roomJ)
	if step < roomI { // otherwise land on the limit exactly
		ceiling = s.beta[i] + step
	}
	if step < roomJ {
		floor = s.beta[j] - step
	}
	s.set(i, ceiling)
	s.set(j, floor)
	simd.Axpy(-step, s.row(i), s.residual)
	simd.Axpy(step, s.row(j), s.residual)
}

func (s *solver) set(i int, beta float64) {
	s.beta[i], s.up[i], s.down[i] = beta, -s.epsilon, s.epsilon
	switch {
	case beta >= s.c:
		s.up[i], s.down[i] = math.Inf(-1), -s.epsilon
	case beta > 0:
		s.down[i] = -s.epsilon
	case beta <= -s.c:
		s.up[i], s.down[i] = s.epsilon, math.Inf(1)
	case beta < 0:
		s.up[i] = s.epsilon
	}
}

// predict returns the fitted function at the given rows.
func (s *solver) predict(rows []int, y []float64, bias float64) []float64 {
	predicted := make([]float64, len(rows))
	for i, row := range rows {
		predicted[i] = y[row] - s.residual[row] + bias
	}
	return predicted
}
