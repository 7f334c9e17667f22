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
	// inOrder holds those labs but the ones that came after a newer sample's.
	inOrder []sample

	// x holds the features, which change only with labsKnown. Its first are yet to be set beside the blend.
	x, scratch []float64
	labsKnown  int
}

// follow learns from the labs that the ensemble has gained.
func (a *adjustment) follow(e *ensemble, others *companionView) {
	if a.ensemble != e || a.edition != others.edition {
		d := ownLevels + len(levelFades)*len(others.series)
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
			x, unit := a.features(s.To, blended.value), then.misses.unit(labs)
			said = then.adjust(x, blended.value, blended.disagreement, labs)
			learnt = lesson{a.regression.Observe(x, (s.y-blended.value)/unit, then.rule), learnt.misses.after(s.y-said.value, labs.level(said.value))}
		}
		a.forecasts, a.lessons = append(a.forecasts, said), append(newest(a.lessons, keptLessons), learnt)
		if n := len(a.inOrder); n == 0 || s.To >= a.inOrder[n-1].To {
			a.inOrder = append(a.inOrder, s)
		}
	}
}

// predict estimates from standardised features at frame t.
func (a *adjustment) predict(x []float64, t int64) prediction {
	value, disagreement := a.ensemble.predict(x, t)
	return a.lessons[len(a.lessons)-1].adjust(a.features(t, value), value, disagreement, a.ensemble.now())
}

func (l lesson) adjust(x []float64, value, disagreement float64, labs blendState) prediction {
	value = labs.allow(value + l.rule.Of(x)*l.misses.unit(labs))
	return prediction{value, l.misses.spread(value, disagreement, labs)}
}

// features describes the labs known at frame t, for a blend of this value.
func (a *adjustment) features(t int64, value float64) []float64 {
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
