package feature

import (
	"math"
	"slices"

	"softsensor/sensor"
)

// A lab supports the levels that an input took since the lab before, and those within reach of them.
const (
	// supportLabs is how many labs must support a level, unless that is more than half of them all.
	supportLabs = 30
	// The flow paces every filter, so little of it is allowed to go missing: the reach down is a
	// factor that shrinks from its value to its slowest filter, in which days even out. Storms lie above.
	flowFall, slowFlowFall = 1.8, 1.35
	// Otherwise the reach is a factor that a wrong unit or range exceeds. Upwards it is at least leastReach
	// interquartile ranges, and at most mostReach of them or steadyReach of the usual level.
	reachFactor                        = 3.0
	leastReach, mostReach, steadyReach = 4.0, 12.0, 0.5
	// A leading input may fall by reachFactor, and in its slowest filter by slowLeadingFall, if it
	// stays above clearShare of its level and has no habit of falling. Any other may fall to rest.
	slowLeadingFall, clearShare = 2.0, 0.1
	// restShare is the part of its usual level under which an input is at rest, as a pump may be.
	restShare = 0.005
)

// watchedLevels is how many of an input's value and filters are surveyed, spread from the fastest to the slowest.
const watchedLevels = 4

// Support holds the levels at which enough labs have been taken. Unlike Experience it
// does not widen with the first few, so a refit does not make a meter's fault familiar.
type Support struct {
	// Bounds has, for each input and watched level, the ascending starts and ends of the supported ranges. Without any it is not judged.
	Bounds [][]float64
}

// watched returns the value or filter that Support.Bounds[j] is about.
func (b *FilterBank) watched(j int) float64 {
	input, k, filters := j/watchedLevels, j%watchedLevels, b.recipe.Filters
	return b.Levels[input*(filters+1)+k*filters/(watchedLevels-1)]
}

func (s Support) covers(b *FilterBank, j int) bool {
	at, onBound := slices.BinarySearch(s.Bounds[j], b.watched(j))
	return at%2 == 1 || onBound || len(s.Bounds[j]) == 0
}

// Unsupported appends a reason for each input that is, or has lately been, at a level that too few labs support.
func (s Support) Unsupported(b *FilterBank, reasons sensor.Reasons) sensor.Reasons {
	for i := range len(s.Bounds) / watchedLevels {
		value, in, flow := i*watchedLevels, b.recipe.Inputs[i], i == b.recipe.Flow
		present, past := s.covers(b, value), true
		for j := value + 1; j < value+watchedLevels; j++ {
			past = past && s.covers(b, j)
		}
		switch {
		// A passing extreme of another input is left to Experience.
		case !present && (flow || !past):
			reasons = append(reasons, sensor.Reason{Cause: sensor.LevelUnsupported, Input: in.Name})
		case !past:
			reasons = append(reasons, sensor.Reason{Cause: sensor.PastUnsupported, Input: in.Name})
		}
	}
	return reasons
}

// levelSurvey gathers the range of each watched level in the time before each lab.
type levelSurvey struct {
	// times holds the sample times that are still ahead, ascending.
	times []int64
	// low and high have an entry for each lab so far, by watched level. noted stamps the lab of the last entry.
	low, high [][]float64
	noted     []int64
}

func newLevelSurvey(r *Recipe, windows []Window) *levelSurvey {
	n := len(r.Inputs) * watchedLevels
	v := &levelSurvey{low: make([][]float64, n), high: make([][]float64, n), noted: make([]int64, n)}
	for _, w := range windows {
		v.times = append(v.times, w.To)
	}
	slices.Sort(v.times)
	return v
}

// note takes the frame just pushed, if it is a lab's own or is sampled.
func (v *levelSurvey) note(b *FilterBank, f sensor.Frame, sampled bool) {
	for len(v.times) > 0 && v.times[0] < b.Time {
		v.times = v.times[1:]
	}
	if len(v.times) == 0 || v.times[0] != b.Time && (!sampled || v.times[0]-b.Time >= int64(b.recipe.LabInterval)) {
		return
	}
	for j := range v.low {
		switch level, last := b.watched(j), len(v.low[j])-1; {
		case math.IsNaN(b.value(f, j/watchedLevels)):
		case v.noted[j] == v.times[0]:
			v.low[j][last], v.high[j][last] = min(v.low[j][last], level), max(v.high[j][last], level)
		default:
			v.low[j], v.high[j], v.noted[j] = append(v.low[j], level), append(v.high[j], level), v.times[0]
		}
	}
}

// support uses the survey up.
func (v *levelSurvey) support(r *Recipe, leading []bool) Support {
	s := Support{Bounds: make([][]float64, len(v.low))}
	for i := range r.Inputs {
		value := i * watchedLevels
		lows, highs, n := v.low[value:][:watchedLevels], v.high[value:][:watchedLevels], len(v.low[value])
		if n == 0 {
			continue
		}
		inTurn := slices.Clone(lows[0])
		slices.Sort(lows[0])
		slices.Sort(highs[0])
		usual, quartiles := highs[0][n/2], highs[0][3*n/4]-lows[0][n/4]
		if i != r.Flow && math.Abs(usual) <= restShare*math.Abs(highs[0][n-1]) {
			continue // mostly at rest, it has no level to go by
		}
		// One spell at a low level may be the fault itself.
		steady := lows[0][n/2] > clearShare*math.Abs(usual) && spellsUnder(lows[0][n/2]/slowLeadingFall, inTurn) <= 1
		mayRest, rest := i != r.Flow && (!leading[i] || !steady), restShare*math.Abs(usual)
		fall, slowFall, least, most := reachFactor, slowLeadingFall, leastReach*quartiles, max(mostReach*quartiles, steadyReach*math.Abs(usual))
		if i == r.Flow {
			fall, slowFall, least, most = flowFall, slowFlowFall, 0, math.Inf(1)
		}
		for k := range watchedLevels {
			for lab, low := range lows[k] {
				high := highs[k][lab] + min(max(math.Abs(highs[k][lab])*(reachFactor-1), least), most)
				if mayRest {
					low, high = min(low-max(math.Abs(low)*(1-1/fall), least), -rest), max(high, rest)
				} else {
					low -= math.Abs(low) * (1 - 1/(fall+(slowFall-fall)*float64(k)/(watchedLevels-1)))
				}
				lows[k][lab], highs[k][lab] = low, high
			}
			s.Bounds[value+k] = coveredBy(min(supportLabs, (n+1)/2), lows[k], highs[k])
		}
	}
	return s
}

// spellsUnder counts the runs of levels that lie under the bound.
func spellsUnder(bound float64, levels []float64) (spells int) {
	for i, level := range levels {
		if level < bound && (i == 0 || levels[i-1] >= bound) {
			spells++
		}
	}
	return spells
}

// coveredBy returns the starts and ends of the stretches that lie in at least so many of the ranges.
func coveredBy(count int, starts, ends []float64) (bounds []float64) {
	slices.Sort(starts)
	slices.Sort(ends)
	for i, end := range ends[:len(ends)-count+1] {
		switch start := starts[i+count-1]; {
		case start > end:
		case len(bounds) > 0 && start <= bounds[len(bounds)-1]:
			bounds[len(bounds)-1] = end
		default:
			bounds = append(bounds, start, end)
		}
	}
	return bounds
}
