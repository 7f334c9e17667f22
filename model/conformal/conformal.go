// Package conformal turns past errors into an interval and a chance.
//
// It is adaptive conformal inference (Gibbs and Candès, 2021), run on each side
// by itself, since effluent strays further up than down.
package conformal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// window is how many of the newest scores each quantile is taken from.
	window = 300
	// adaptation is how far one miss moves the level of its side's quantile.
	adaptation = 0.01
	// After a run of equal labs the spread is near zero, and a score could be anything. These bound a side.
	minSide, maxSide = 0.1, 10
	// A Shape follows the scores' quantiles in so many pieces, and in full from bendScores scores.
	pieces, bendScores = 12, 30
)

// Calibration learns from scores: errors, as truth less prediction, in the spreads that were claimed for them.
type Calibration struct {
	coverage float64
	// scores is in order of arrival and sorted by size.
	scores, sorted []float64
	// lowMisses and highMisses are the shares that each side's quantile leaves out.
	lowMisses, highMisses float64
	shape                 Shape
	// bent is set while the shape's bends are those of all the scores.
	bent bool
}

// New returns a calibration for intervals that hold the given share, and miss equally often on each side.
func New(coverage float64) *Calibration {
	misses := (1 - coverage) / 2
	reach := distuv.StudentsT{Sigma: 1, Nu: 4}.Quantile(1 - misses)
	return &Calibration{coverage: coverage, lowMisses: misses, highMisses: misses, shape: Shape{Below: math.NaN(), Above: math.NaN(), reach: reach}}
}

// Shape returns what the scores so far support.
func (c *Calibration) Shape() Shape {
	if !c.bent && c.shape.Known() {
		c.bend()
	}
	return c.shape
}

// Add takes the next score. It passes over NaN.
func (c *Calibration) Add(score float64) {
	if math.IsNaN(score) {
		return
	}
	score = min(max(score, -maxSide), maxSide)
	if c.shape.Known() {
		c.lowMisses = c.adapt(c.lowMisses, score < -c.shape.Below)
		c.highMisses = c.adapt(c.highMisses, score > c.shape.Above)
	}
	if len(c.scores) == window {
		at, _ := slices.BinarySearch(c.sorted, c.scores[0])
		c.scores, c.sorted = c.scores[1:], slices.Delete(c.sorted, at, at+1)
	}
	at, _ := slices.BinarySearch(c.sorted, score)
	c.scores, c.sorted = append(c.scores, score), slices.Insert(c.sorted, at, score)

	n := len(c.sorted)
	// The share of later scores that lie beyond the k most extreme of n is k/(n+1).
	outside := (1 - c.coverage) * float64(n+1)
	rank := func(misses float64) int { return max(int(misses*float64(n+1)+0.5), 1) }
	below, above := -c.sorted[rank(c.lowMisses)-1], c.sorted[n-rank(c.highMisses)]
	switch {
	case outside < 1-1e-9 && n < window:
		return
	case outside < 2-1e-9: // too few to tell the sides apart
		below = max(below, above)
		above = below
	}
	c.shape.Below, c.shape.Above, c.bent = max(below, minSide), max(above, minSide), false
}

func (c *Calibration) bend() {
	n := len(c.sorted)
	trust := min(float64(n)/bendScores, 1)
	for k := range c.shape.bends {
		even := float64(k+1) / pieces
		quantile := c.sorted[int(survival(c.shape.reach*(1-2*even))*float64(n))]
		seen := (quantile + c.shape.Below) / (c.shape.Below + c.shape.Above)
		c.shape.bends[k] = trust * (min(max(seen, 0), 1) - even)
	}
	c.bent = true
}

func (c *Calibration) adapt(misses float64, missed bool) float64 {
	if misses += adaptation * (1 - c.coverage) / 2; missed {
		misses -= adaptation
	}
	return min(max(misses, 0), 0.5)
}

// Shape is the distribution of errors: Student's t with four degrees of freedom,
// whose tails are as heavy as those of lab errors, stretched piece by piece to meet the
// interval's ends and the scores' quantiles between them.
type Shape struct {
	// Below and Above are the interval's sides in spreads; NaN without enough evidence.
	Below, Above float64
	// reach is the point of the t distribution at which a side ends.
	reach float64
	// bends holds how far each inner quantile lies from even spacing, as a share of the interval.
	bends [pieces - 1]float64
}

// Known reports whether there is enough evidence for an interval.
func (s Shape) Known() bool { return s.Above > 0 }

// Interval returns the bounds around a value, or NaN.
func (s Shape) Interval(value, spread float64) (lower, upper float64) {
	return value - s.Below*spread, value + s.Above*spread
}

// knot is where the k-th piece starts, as a share of the interval.
func (s Shape) knot(k int) float64 {
	if k == 0 || k == pieces {
		return float64(k / pieces)
	}
	return float64(k)/pieces + s.bends[k-1]
}

// survival is that of Student's t with four degrees of freedom.
func survival(t float64) float64 {
	u := t / math.Sqrt(4+t*t)
	return min(max((1-u)*(1-u)*(2+u)/4, 0), 1)
}

// Over returns the chance that the truth lies above a level, or NaN.
func (s Shape) Over(value, spread, level float64) float64 {
	share := ((level-value)/max(spread, 1e-30) + s.Below) / (s.Below + s.Above)
	// A tail goes on as its half of the interval does.
	from, to := 0, pieces/2
	if share >= 1 {
		from, to = pieces/2, pieces
	} else if share > 0 {
		for to = 1; s.knot(to) < share; {
			to++
		}
		from = to - 1
	}
	piece := float64(from) + float64(to-from)*(share-s.knot(from))/(s.knot(to)-s.knot(from))
	return survival(s.reach * (2*piece/pieces - 1))
}

// Outside returns the chance that the truth lies under the floor or over the
// ceiling. Either may be nil; with neither the chance is NaN.
func (s Shape) Outside(value, spread float64, floor, ceiling *float64) float64 {
	if floor == nil && ceiling == nil {
		return math.NaN()
	}
	chance := 0.0
	if floor != nil {
		chance += 1 - s.Over(value, spread, *floor)
	}
	if ceiling != nil {
		chance += s.Over(value, spread, *ceiling)
	}
	return min(chance, 1)
}
