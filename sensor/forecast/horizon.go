package forecast

import (
	"math"
	"time"

	"softsensor/model/blend"
	"softsensor/model/conformal"
	"softsensor/sensor"
	"softsensor/sensor/score"
)

// members are the candidates for a forecast: the estimate plus its predicted
// change, the estimate held, and the labs' lasting and usual levels.
type members [4]float64

// prior is the members' weights before any lab.
var prior = members{0.85, 0.05, 0.05, 0.05}

const (
	// scoredLabs is about how many of the newest labs a horizon's score covers.
	scoredLabs = 100
	// The spread follows the mean miss over a short and a long memory, in labs.
	quickLabs, slowLabs = 8, 60
)

// said is what one horizon's forecast was at a tick.
type said struct {
	predicted, value, spread float32
}

// horizon blends, calibrates and scores the forecasts for one time ahead.
type horizon struct {
	blend       *blend.Blend
	calibration *conformal.Calibration
	// quickMiss and slowMiss are mean absolute misses, at the usual level.
	quickMiss, slowMiss float64
	labs                int
	// The rest are fading means over the labs: squared errors, and hits of the interval.
	squared, predictedSquared, heldSquared, meanSquared float64
	intervals, inside                                   float64
	score                                               sensor.ForecastScore
	// proven is set while the predicted change has skill by itself. The blend would then only add noise.
	proven bool
	// trusted is set while the labs show the forecasts to say something.
	trusted bool
}

func newHorizon(ahead time.Duration, coverage float64) *horizon {
	nan := math.NaN()
	return &horizon{blend: blend.New(prior[:]), calibration: conformal.New(coverage),
		score: sensor.ForecastScore{Horizon: ahead, RMSE: nan, HeldRMSE: nan, MeanRMSE: nan, Coverage: nan, Verdict: sensor.TooFewLabs}}
}

// swell is how much larger errors are at this value than at the usual one.
func swell(value, usual float64) float64 {
	if value < 0 || usual <= 0 {
		return 1
	}
	return min(0.5+0.5*value/usual, 4)
}

// forecast returns the value and its spread, which is zero before any lab.
func (h *horizon) forecast(m *members, labs *labLevels) (value, spread float64) {
	if value = m[0]; !h.proven {
		value = labs.possible(h.blend.Mix().Of(m[:]))
	}
	if spread = (h.quickMiss + h.slowMiss) / 2; h.labs > 0 {
		spread = max(spread, 1e-6*math.Abs(value), 1e-12)
	}
	if !labs.negative {
		spread *= swell(value, m[3])
	}
	return value, spread
}

// observe scores a lab against what was said for its sample time.
func (h *horizon) observe(lab sensor.Lab, m *members, value, spread float64, negative bool) {
	held, usual := m[1], m[3]
	miss := lab.Nearest(value) - value
	h.blend.Observe(m[:], lab.Working())
	h.labs++
	n := float64(h.labs)
	// A forecast within a censored result's bound has an unknown error, not none.
	if spread > 0 && (miss != 0 || lab.Bound == sensor.Exact) {
		if shape := h.calibration.Shape(); shape.Known() {
			hit := 0.0
			if lower, upper := shape.Interval(0, spread); lower <= miss && miss <= upper {
				hit = 1
			}
			h.intervals++
			h.inside += (hit - h.inside) / min(h.intervals, scoredLabs)
			h.score.Coverage = h.inside
		}
		h.calibration.Add(miss / spread)
	}
	size := math.Abs(lab.Working() - value)
	if !negative {
		size /= swell(value, usual)
	}
	h.quickMiss += (size - h.quickMiss) / min(n, quickLabs)
	h.slowMiss += (size - h.slowMiss) / min(n, slowLabs)

	fade := func(mean *float64, number float64) float64 {
		miss := lab.Nearest(number) - number
		*mean += (miss*miss - *mean) / min(n, scoredLabs)
		return math.Sqrt(*mean)
	}
	s := &h.score
	s.Labs = min(h.labs, scoredLabs)
	s.RMSE, s.HeldRMSE, s.MeanRMSE = fade(&h.squared, value), fade(&h.heldSquared, held), fade(&h.meanSquared, usual)
	s.Verdict = score.Judge(s.Labs, s.RMSE, s.HeldRMSE, s.MeanRMSE, usual)
	h.proven = score.Judge(s.Labs, fade(&h.predictedSquared, m[0]), s.HeldRMSE, s.MeanRMSE, usual) == sensor.Skilled
	// A forecast that only equals holding the estimate may still be right. One that only equals the labs' mean knows nothing.
	h.trusted = h.calibration.Shape().Known() && s.Verdict != sensor.Losing &&
		score.Judge(s.Labs, s.RMSE, s.MeanRMSE, s.MeanRMSE, usual) == sensor.Skilled
}
