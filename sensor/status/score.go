package status

import (
	"fmt"
	"math"

	"softsensor/sensor"
)

// Accuracy is a sensor.Accuracy as it is shown.
type Accuracy struct {
	RMSE *float64 `json:"rmse,omitempty"`
	MAE  *float64 `json:"mae,omitempty"`
	R    *float64 `json:"r,omitempty"`
}

// Score is a sensor.Score as it is shown.
type Score struct {
	Labs int `json:"labs"`
	// Replayed counts the labs that were compared with an estimate made afterwards.
	Replayed int            `json:"replayed,omitempty"`
	Model    Accuracy       `json:"model"`
	LastLab  Accuracy       `json:"last_lab"`
	MeanRMSE *float64       `json:"mean_rmse,omitempty"`
	Coverage *float64       `json:"coverage,omitempty"`
	Verdict  sensor.Verdict `json:"verdict"`
	// Summary is the verdict in a sentence or two.
	Summary string `json:"summary"`
}

// ScoreOf shows a score. One made from no labs has no numbers.
func ScoreOf(s sensor.Score) Score {
	if s.Labs == 0 {
		return Score{Verdict: sensor.TooFewLabs, Summary: summary(s)}
	}
	show := func(a sensor.Accuracy) Accuracy { return Accuracy{Number(a.RMSE), Number(a.MAE), Number(a.R)} }
	words := summary(s)
	if s.Replayed > 0 {
		words += fmt.Sprintf(" For %d of the %d labs, the estimate was replayed from imported history.", s.Replayed, s.Labs)
	}
	return Score{
		Labs: s.Labs, Replayed: s.Replayed, Model: show(s.Model), LastLab: show(s.LastLab),
		MeanRMSE: Number(s.MeanRMSE), Coverage: Number(s.Coverage), Verdict: s.Verdict, Summary: words,
	}
}

func summary(s sensor.Score) string {
	switch {
	case s.Labs == 0:
		return "Too early to tell: no lab has been compared with an estimate yet."
	case s.Verdict == sensor.Skilled:
		return fmt.Sprintf("The estimates beat holding the last lab: their error is %s.", relative(s.Model.RMSE, s.LastLab.RMSE))
	case s.Verdict == sensor.Losing:
		return fmt.Sprintf("The estimates are worse than holding the last lab: their error is %s. Do not rely on them.", relative(s.Model.RMSE, s.LastLab.RMSE))
	case s.Verdict == sensor.NoSkill && s.MeanRMSE < s.LastLab.RMSE:
		return "No skill: the estimates are not clearly better than the average of past labs."
	case s.Verdict == sensor.NoSkill:
		return "No skill: the estimates are not clearly better than holding the last lab."
	}
	return fmt.Sprintf("Too early to tell: too few labs (%d) have been compared with estimates.", s.Labs)
}

// relative compares an error with a reference, which is zero when every lab read the same.
func relative(rmse, reference float64) string {
	switch ratio := rmse / reference; {
	case ratio < 1:
		return fmt.Sprintf("%.0f%% smaller", math.Min(100*(1-ratio), 99))
	case ratio < 10:
		return fmt.Sprintf("%.0f%% larger", 100*(ratio-1))
	}
	return "many times larger"
}
