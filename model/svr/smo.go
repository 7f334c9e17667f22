package svr

import (
	"context"
	"fmt"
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
	kernel, y  []float64
	train      []int
	c, epsilon float64
	beta       []float64
	// residual is y - Kβ, for the rows outside train too.
	residual []float64
	// Raising βᵢ lowers the objective at the rate residual+up, and lowering it
	// at the rate -(residual+down). A move that is not allowed has the rate -Inf.
	up, down []float64
	// active lists the rows that could form a useful pair at the last look.
	active []int
}

const (
	// minCurvature is added to the curvature, which is zero between duplicate rows.
	minCurvature = 1e-9
	// Most rows settle early, so a round of steps searches only the active ones.
	stepsPerRound = 32
	// maxRoundsPerRow ends a fit whose C is far beyond those that tuning tries.
	maxRoundsPerRow = 100
)

func newSolver(kernel, y []float64, train []int, epsilon float64) *solver {
	n := len(y)
	return &solver{
		kernel: kernel, y: y, train: train, epsilon: epsilon,
		beta: make([]float64, n), residual: slices.Clone(y), up: make([]float64, n), down: make([]float64, n),
	}
}

// solve continues from the last solution, whose c must not have been larger,
// until the optimality gap over all training rows is below tolerance. It returns the bias.
func (s *solver) solve(ctx context.Context, c, tolerance float64) (float64, error) {
	s.c = c
	for _, i := range s.train {
		s.set(i, s.beta[i])
	}
	for range maxRoundsPerRow * len(s.train) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		_, highest, lowest := s.extremes(s.train)
		if highest-lowest < tolerance {
			return (highest + lowest) / 2, nil
		}
		s.active = s.active[:0]
		for _, i := range s.train {
			if s.residual[i]+s.up[i] > lowest || s.residual[i]+s.down[i] < highest {
				s.active = append(s.active, i)
			}
		}
		for range stepsPerRound {
			i, highest, lowest := s.extremes(s.active)
			if highest-lowest < tolerance {
				break
			}
			s.exchange(i, s.partner(i, highest))
		}
	}
	return 0, fmt.Errorf("the SVR does not converge with C = %g: use a smaller C", c)
}

func (s *solver) row(i int) []float64 { return s.kernel[i*len(s.y):][:len(s.y)] }

// extremes returns the row with the highest residual+up, that value, and the
// lowest residual+down. The difference between them is the optimality gap.
func (s *solver) extremes(rows []int) (best int, highest, lowest float64) {
	highest, lowest = math.Inf(-1), math.Inf(1)
	residual := s.residual
	up, down := s.up[:len(residual)], s.down[:len(residual)]
	for _, i := range rows {
		if v := residual[i] + up[i]; v > highest {
			best, highest = i, v
		}
		if v := residual[i] + down[i]; v < lowest {
			lowest = v
		}
	}
	return best, highest, lowest
}

// partner returns the row whose β, falling as row i's rises, promises the
// largest gain, which is slope²/curvature.
func (s *solver) partner(i int, highest float64) (best int) {
	row := s.row(i)
	residual, down := s.residual[:len(row)], s.down[:len(row)]
	var most float64
	for _, j := range s.active {
		slope, curvature := highest-(residual[j]+down[j]), 1+minCurvature-row[j]
		if square := slope * math.Abs(slope); square > most*curvature {
			best, most = j, square/curvature
		}
	}
	return best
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
	step := min(slope/(2*(1+minCurvature-s.row(i)[j])), roomI, roomJ)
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
func (s *solver) predict(rows []int, bias float64) []float64 {
	predicted := make([]float64, len(rows))
	for i, row := range rows {
		predicted[i] = s.y[row] - s.residual[row] + bias
	}
	return predicted
}
