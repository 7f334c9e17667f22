package estimator

import (
	"fmt"
	"math"

	"softsensor/sensor"
	"softsensor/sensor/score"
)

const (
	// trialLabs is how many of the newest labs a new model is tried on.
	trialLabs = 30
	// clearlyWorse is the ratio of errors at which a new model is refused.
	// Between equally good models it seldom passes 1.3 on that many labs.
	clearlyWorse = 1.5
	// wildRanges is how many times the labs' range an output may lie outside it.
	wildRanges = 5
)

// judge decides whether a new model takes over. It is tried on the features of
// recent frames and, if there is an incumbent, against that one's forecasts.
func judge(candidate *ensemble, past []forecast, incumbent bool, recent [][]float64) (sensor.Outcome, string) {
	m, labs := candidate.model, candidate.now()
	margin := wildRanges * max(labs.high-labs.low, 0.1*math.Abs(labs.mean), 1e-9)
	for _, x := range recent {
		if v, _ := candidate.predict(x, m.Live.Time); !(v >= labs.low-margin && v <= labs.high+margin) {
			return sensor.Rejected, fmt.Sprintf("it gives %.4g on a recent frame, where the labs span %.4g to %.4g", v, labs.low, labs.high)
		}
	}
	if !incumbent {
		return sensor.Promoted, "it is the first model of these labs and settings"
	}
	var fresh, old, n float64
	for back := 1; back <= min(trialLabs, len(candidate.record), len(past)); back++ {
		i, served := len(candidate.record)-back, past[len(past)-back].value
		if said := candidate.forecasts(i, knownBy(candidate.samples, candidate.samples[i].To)); said != nil && !math.IsNaN(served) {
			v, _ := labs.combine(said)
			y := candidate.samples[i].y
			fresh, old, n = fresh+(v-y)*(v-y), old+(served-y)*(served-y), n+1
		}
	}
	if n < trialLabs/3 {
		return sensor.Promoted, "it has more labs, and there are too few forecasts for a comparison"
	}
	fresh, old = math.Sqrt(fresh/n), math.Sqrt(old/n)
	figures := fmt.Sprintf("RMSE %.3g on the last %.0f labs, which it has seen, against %.3g for the serving model", fresh, n, old)
	if !(fresh <= clearlyWorse*old+1e-6*math.Abs(labs.mean)) {
		return sensor.Rejected, "clearly worse: " + figures
	}
	return sensor.Promoted, figures
}

// recentErrors scores the blend's forecasts, and the last lab, on the labs of the scoreboard.
func (e *ensemble) recentErrors() (model, lastLab float64) {
	n := 0.0
	for i := max(len(e.record)-score.BoardLabs, 0); i < len(e.record); i++ {
		s, v := e.samples[i], e.record[i].value
		if known := knownBy(e.samples, s.To); known > 0 && !math.IsNaN(v) {
			last := e.samples[known-1].y
			model, lastLab, n = model+(v-s.y)*(v-s.y), lastLab+(last-s.y)*(last-s.y), n+1
		}
	}
	return math.Sqrt(model / max(n, 1)), math.Sqrt(lastLab / max(n, 1))
}
