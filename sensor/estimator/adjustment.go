package estimator

import (
	"math"

	"softsensor/model/residual"
)

// A target's newest lab is set beside its level at this target's last samples:
// at the very last one, and in means that fade by these shares a lab.
var levelFades = [...]float64{0, 0.7, 0.95}

const (
	levelLabs = 20
	// ownLevels is how many of those means of the target's own labs are set beside the blend.
	ownLevels = 2
	// keptLessons is how many labs may arrive while one is awaited, and it still be scored by what was known at its sampling.
	keptLessons = 64
	// An upset lies upsetMisses usual errors above the estimates, and fades over upsetLabs lab intervals.
	upsetMisses, upsetLabs = 1.5, 2
)

// prediction is a number with the doubt about it.
type prediction struct{ value, spread float64 }

// lesson is what an adjustment has learnt from the labs up to some point.
type lesson struct {
	rule residual.Rule
	// misses follows the errors of the adjusted forecasts.
	misses missSize
}

// adjustment is the stage after the blend. It corrects the blend by what the other
// targets' labs have done since this target's, as far as that has helped ahead
// of time, and gives the spread. Its state follows from the ensemble and those labs.
type adjustment struct {
	ensemble   *ensemble
	others     *companionView
	edition    *edition
	regression *residual.Regression
	// forecasts has one for each of the ensemble's labs, and lessons one for each of the newest.
	forecasts []prediction
	lessons   []lesson
	// inOrder holds those labs but the ones that came after a newer sample's, and surprises how far each lay above its forecast.
	inOrder   []sample
	surprises []float64

	// x holds the features, which change only with labsKnown. Its first are yet to be set beside the blend.
	x, scratch []float64
	labsKnown  int
}

// follow learns from the labs that the ensemble has gained.
func (a *adjustment) follow(e *ensemble, others *companionView) {
	if a.ensemble != e || a.edition != others.edition {
		d := ownLevels + len(levelFades)*len(others.series) + 1
		*a = adjustment{ensemble: e, others: others, edition: others.edition, regression: residual.New(d),
			lessons: []lesson{{}}, x: make([]float64, d), scratch: make([]float64, d)}
	}
	a.labsKnown = -1
	for i := len(a.forecasts); i < len(e.record); i++ {
		s, blended := e.samples[i], e.record[i]
		said, learnt := prediction{math.NaN(), math.NaN()}, a.lessons[len(a.lessons)-1]
		if !math.IsNaN(blended.value) {
			known := knownBy(e.samples, s.To)
			labs, then := e.state(known), a.lessons[max(len(a.lessons)-1-(i-known), 0)]
			x, unit := a.features(s.To, blended.value, blended.disagreement), then.misses.unit(labs)
			said = a.adjust(then, x, s.To, blended.value, blended.disagreement, labs)
			learnt = lesson{a.regression.Observe(x, (s.y-blended.value)/unit, then.rule), learnt.misses.after(s.y-said.value, labs.level(said.value))}
		}
		a.forecasts, a.lessons = append(a.forecasts, said), append(newest(a.lessons, keptLessons), learnt)
		if n := len(a.inOrder); n == 0 || s.To >= a.inOrder[n-1].To {
			a.inOrder, a.surprises = append(a.inOrder, s), append(a.surprises, s.y-blended.value)
		}
	}
}

// predict estimates from standardised features at frame t.
func (a *adjustment) predict(x []float64, t int64) prediction {
	value, disagreement := a.ensemble.predict(x, t)
	return a.adjust(a.lessons[len(a.lessons)-1], a.features(t, value, disagreement), t, value, disagreement, a.ensemble.now())
}

func (a *adjustment) adjust(l lesson, x []float64, t int64, value, disagreement float64, labs blendState) prediction {
	unit := l.misses.unit(labs)
	value += l.rule.Of(x) * unit
	value = labs.allow(value + a.upset(t, value, unit))
	return prediction{value, l.misses.spread(value, disagreement, labs)}
}

// upset is what to add while the last two labs both lay far above their forecasts, and still lie
// far above this value. The members, tuned on usual days, follow such an upset too slowly.
func (a *adjustment) upset(t int64, value, unit float64) float64 {
	n := knownBy(a.inOrder, t)
	if n < levelLabs {
		return 0
	}
	last := a.inOrder[n-1]
	excess := min(a.surprises[n-1], a.surprises[n-2], last.y-value, a.inOrder[n-2].y-value) - upsetMisses*unit
	if !(excess > 0) {
		return 0
	}
	return excess * math.Exp(-float64(t-last.To)/float64(upsetLabs*a.ensemble.model.Recipe.LabInterval))
}

// features describes the labs known at frame t, for a blend of this value and disagreement.
func (a *adjustment) features(t int64, value, disagreement float64) []float64 {
	own := a.inOrder[:knownBy(a.inOrder, t)]
	count := len(own)
	for _, other := range a.others.series {
		count += knownBy(other.samples, t)
	}
	if own = newest(own, levelLabs); count != a.labsKnown {
		a.labsKnown = count
		clear(a.x)
		levels(a.x[:ownLevels], own, func(s sample) (float64, bool) { return s.y, true })
		for k, other := range a.others.series {
			known := knownBy(other.samples, t)
			levels(a.x[ownLevels+k*len(levelFades):][:len(levelFades)], own, func(s sample) (float64, bool) {
				if then, ok := other.at(s.To, known); ok {
					return other.samples[known-1].y - then, true
				}
				return 0, false
			})
		}
	}
	copy(a.scratch, a.x)
	a.scratch[len(a.x)-1] = math.Sqrt(disagreement)
	for j := 0; j < ownLevels && len(own) > 0; j++ {
		a.scratch[j] -= value
	}
	return a.scratch
}

// levels sets each of means to a fading mean of a number over the samples that have one.
func levels(means []float64, samples []sample, number func(sample) (float64, bool)) {
	var weights [len(levelFades)]float64
	for _, s := range samples {
		if v, ok := number(s); ok {
			for j := range means {
				weights[j] = levelFades[j]*weights[j] + 1
				means[j] += (v - means[j]) / weights[j]
			}
		}
	}
}
