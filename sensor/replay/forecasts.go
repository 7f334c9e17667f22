package replay

import (
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/score"
)

// record is a forecast in a third of the room, and with no pointer for the collector to follow. A backtest keeps millions.
type record struct {
	value, lower, upper, exceedance float64
	// frame is the position of the frame that it was made at.
	frame          int32
	quality, skill uint8
}

// madeFor returns the times (after, until] at which the forecasts for a lab's sample were made, so far ahead.
func madeFor(s sensor.Settings, l sensor.Lab, horizon time.Duration) (after, until time.Time) {
	until = s.FrameEnd(l.SampledAt).Add(-horizon)
	after = until.Add(-max(s.Step, time.Minute))
	if from := l.SampledFrom.Add(-horizon); !l.SampledFrom.IsZero() && from.Before(after) {
		after = from
	}
	return after, until
}

// makeRoom prepares the records for the forecasts of every frame, or only of those that some lab scores.
func (t *Target) makeRoom(s sensor.Settings, h *history, labs []sensor.Lab, onlyScored bool) {
	t.keeps = slices.Repeat([]bool{!onlyScored}, len(h.Held))
	for _, l := range labs {
		for k := 0; onlyScored && l.Target == t.Name && k < len(s.Horizons); k++ {
			after, until := madeFor(s, l, s.Horizons[k])
			for i, end := h.UpTo(after), h.UpTo(until); i < end; i++ {
				t.keeps[i] = true
			}
		}
	}
	kept := 0
	for i, keeps := range t.keeps {
		if keeps && s.ForecastsAt(h.Held[i].Time) {
			kept++
		}
	}
	t.records = make([]record, 0, kept*len(s.Horizons))
}

// keepForecasts records those made at the target's newest estimate.
func (t *Target) keepForecasts(forecasts []sensor.Forecast) {
	if !t.keeps[len(t.Estimates)-1] {
		return
	}
	for i := range forecasts {
		f := &forecasts[i]
		t.records = append(t.records, record{f.Value, f.Lower, f.Upper, f.Exceedance, int32(len(t.Estimates) - 1),
			uint8(slices.Index(sensor.Qualities[:], f.Quality)), uint8(slices.Index(sensor.Verdicts[:], f.Skill))})
	}
}

// Forecasts yields every forecast, by the time it was made, then target, then horizon. It is not for use with OnlyScores.
func (b *Backtest) Forecasts() iter.Seq[sensor.Forecast] {
	return func(yield func(sensor.Forecast) bool) {
		horizons := b.Settings.Horizons
		for first := 0; first < len(b.Targets[0].records); first += len(horizons) {
			for i := range b.Targets {
				t := &b.Targets[i]
				for k, r := range t.records[first : first+len(horizons)] {
					at := b.Frames[r.frame].Time
					if !yield(sensor.Forecast{MadeAt: at, Time: at.Add(horizons[k]), Target: t.Name, Value: r.value, Lower: r.lower, Upper: r.upper,
						Exceedance: r.exceedance, Quality: sensor.Qualities[r.quality], Skill: sensor.Verdicts[r.skill]}) {
						return
					}
				}
			}
		}
	}
}

// scoreForecasts sets each horizon's forecasts, and the estimates of the same moments, beside all the labs that were compared.
func (b *Backtest) scoreForecasts(t *Target) {
	for k, horizon := range b.Settings.Horizons {
		var compared []sensor.Comparison
		for _, c := range t.Comparisons {
			if c.Estimate, c.LastLab = b.forecastOf(t, k, c.Result.Lab); !math.IsNaN(c.LastLab) {
				compared = append(compared, c)
			}
		}
		s := score.Summarise(compared)
		t.ForecastScores = append(t.ForecastScores, sensor.ForecastScore{Horizon: horizon, Labs: s.Labs,
			RMSE: s.Model.RMSE, HeldRMSE: s.LastLab.RMSE, MeanRMSE: s.MeanRMSE, Coverage: s.Coverage, Verdict: s.Verdict})
	}
}

// forecastOf returns the means of the forecasts for a lab's sample and of the estimates when they were made, or NaN.
func (b *Backtest) forecastOf(t *Target, k int, l sensor.Lab) (mean sensor.Estimate, held float64) {
	n := len(b.Settings.Horizons)
	after, until := madeFor(b.Settings, l, b.Settings.Horizons[k])
	count := 0.0
	first := sort.Search(len(t.records)/n, func(i int) bool { return b.Frames[t.records[i*n].frame].Time.After(after) })
	for i := first*n + k; i < len(t.records) && !b.Frames[t.records[i].frame].Time.After(until); i += n {
		if r := t.records[i]; !math.IsNaN(r.value) {
			mean.Value, mean.Lower, mean.Upper = mean.Value+r.value, mean.Lower+r.lower, mean.Upper+r.upper
			held += t.Estimates[r.frame].Value
			count++
		}
	}
	mean.Value, mean.Lower, mean.Upper = mean.Value/count, mean.Lower/count, mean.Upper/count
	return mean, held / count
}

// Outlooks yields every outlook, by time and then target.
func (b *Backtest) Outlooks() iter.Seq[sensor.Outlook] {
	var all []sensor.Outlook
	for _, t := range b.Targets {
		all = append(all, t.Outlooks...)
	}
	slices.SortStableFunc(all, func(a, b sensor.Outlook) int { return a.Time.Compare(b.Time) })
	return slices.Values(all)
}
