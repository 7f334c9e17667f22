package status

import (
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// Forecast is a sensor.Forecast as it is shown and published.
type Forecast struct {
	MadeAt time.Time `json:"made_at"`
	Time   time.Time `json:"time"`
	// Horizon is as people write it, such as 3h.
	Horizon        string         `json:"horizon"`
	HorizonSeconds float64        `json:"horizon_seconds"`
	Value          *float64       `json:"value,omitempty"`
	Lower          *float64       `json:"lower,omitempty"`
	Upper          *float64       `json:"upper,omitempty"`
	Exceedance     *float64       `json:"exceedance,omitempty"`
	Quality        sensor.Quality `json:"quality"`
	Skill          sensor.Verdict `json:"skill"`
}

// ForecastsOf shows a target's forecasts.
func ForecastsOf(forecasts []sensor.Forecast) []Forecast {
	var shown []Forecast
	for _, f := range forecasts {
		shown = append(shown, Forecast{
			MadeAt: f.MadeAt.UTC(), Time: f.Time.UTC(), Horizon: notation.FormatHorizon(f.Horizon()), HorizonSeconds: f.Horizon().Seconds(),
			Value: Number(f.Value), Lower: Number(f.Lower), Upper: Number(f.Upper), Exceedance: Number(f.Exceedance),
			Quality: f.Quality, Skill: f.Skill,
		})
	}
	return shown
}

// ForecastScore is a sensor.ForecastScore as it is shown.
type ForecastScore struct {
	Horizon  string         `json:"horizon"`
	Labs     int            `json:"labs"`
	RMSE     *float64       `json:"rmse,omitempty"`
	HeldRMSE *float64       `json:"held_rmse,omitempty"`
	MeanRMSE *float64       `json:"mean_rmse,omitempty"`
	Coverage *float64       `json:"coverage,omitempty"`
	Verdict  sensor.Verdict `json:"verdict"`
	// Summary is the verdict in a few words.
	Summary string `json:"summary"`
}

// ForecastScoresOf shows the scores of a target's horizons.
func ForecastScoresOf(scores []sensor.ForecastScore) []ForecastScore {
	var shown []ForecastScore
	for _, s := range scores {
		shown = append(shown, ForecastScore{
			Horizon: notation.FormatHorizon(s.Horizon), Labs: s.Labs, RMSE: Number(s.RMSE), HeldRMSE: Number(s.HeldRMSE),
			MeanRMSE: Number(s.MeanRMSE), Coverage: Number(s.Coverage), Verdict: s.Verdict, Summary: forecastSummary(s),
		})
	}
	return shown
}

func forecastSummary(s sensor.ForecastScore) string {
	switch {
	case s.Verdict == sensor.Skilled:
		return fmt.Sprintf("beats holding the estimate: error %s", relative(s.RMSE, s.HeldRMSE))
	case s.Verdict == sensor.Losing:
		return fmt.Sprintf("no skill: error %s than from holding the estimate", relative(s.RMSE, s.HeldRMSE))
	case s.Verdict == sensor.NoSkill && s.MeanRMSE < s.HeldRMSE:
		return "no skill: not clearly better than the average of past labs"
	case s.Verdict == sensor.NoSkill:
		return "no skill: not clearly better than holding the estimate"
	}
	return "too early to tell"
}
