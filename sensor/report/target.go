package report

import (
	"cmp"
	"fmt"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/permit"
	"softsensor/sensor/replay"
	"softsensor/sensor/score"
	"softsensor/sensor/status"
)

// A history is cut into at most maxPeriods, each with at least periodLabs labs.
const (
	maxPeriods = 5
	periodLabs = 20
)

var methodNames = map[sensor.Method]string{
	sensor.Stack:    "Default ensemble (stack)",
	sensor.SEL:      "Published stack of PLS, SVR and ANN (sel)",
	sensor.PCALSSVM: "Published PCA-LSSVM (pca-lssvm)",
	sensor.PLS:      "Partial least squares (pls)",
}

// targetView is one target's part of the report.
type targetView struct {
	sensor.Target
	Score status.Score
	// Tone is the style of the verdict.
	Tone              status.Tone
	Compared, Thinned bool
	Judgements        []permit.Judgement
	RestsOn           *sensor.Period
	Findings          []string
	Periods           []periodRow
	Methods           []errorRow
	CommonLabs        int
	Members           []errorRow
	Influences        []influenceRow
}

type periodRow struct {
	Name  string
	Score status.Score
}

type errorRow struct {
	status.Accuracy
	Name   string
	Weight *float64
	Bar    bar
}

type influenceRow struct {
	Input, Delay string
	Share        float64
	Bar          bar
}

type bar struct {
	Width string
	Plain bool
}

func barWidth(value, largest float64) string {
	return fmt.Sprintf("%.1f%%", 100*value/cmp.Or(largest, 1))
}

func viewTarget(r Backtest, target sensor.Target, t replay.Target) targetView {
	view := targetView{
		Target: target, Score: status.ScoreOf(t.Score),
		Tone:     verdictTone(t.Score.Verdict),
		Compared: len(t.Comparisons) > 0, Thinned: len(t.Estimates) > reportSlices,
		Findings:   findings(r.Result.Settings, t),
		Judgements: t.Judgements, RestsOn: t.RestsOn,
		Periods: periodRows(r.Result.Settings, t.Comparisons),
		Members: memberRows(t.Members), Influences: influenceRows(t.Influences()),
	}
	if view.Compared {
		view.Methods, view.CommonLabs = methodRows(r, t)
	}
	return view
}

func periodRows(plant sensor.Settings, compared []sensor.Comparison) []periodRow {
	day := func(c sensor.Comparison) string {
		return local(plant, c.Result.SampledAt).Format("2 Jan 2006")
	}
	var rows []periodRow
	if periods := min(len(compared)/periodLabs, maxPeriods); periods > 1 {
		for i := range periods {
			part := compared[i*len(compared)/periods : (i+1)*len(compared)/periods]
			rows = append(rows, periodRow{day(part[0]) + " to " + day(part[len(part)-1]), status.ScoreOf(score.Summarise(part))})
		}
	}
	return append(rows, periodRow{"The whole history", status.ScoreOf(score.Summarise(compared))})
}

// methodRows scores every method on the same labs, since one that starts later
// would otherwise be spared the hardest ones.
func methodRows(r Backtest, own replay.Target) (rows []errorRow, commonLabs int) {
	names := []string{methodNames[r.Result.Settings.Model.Method] + ", used here"}
	methods := [][]sensor.Comparison{own.Comparisons}
	for _, other := range r.Others {
		if i := slices.IndexFunc(other.Targets, func(t replay.Target) bool { return t.Name == own.Name }); i >= 0 {
			names, methods = append(names, methodNames[other.Settings.Model.Method]), append(methods, other.Targets[i].Comparisons)
		}
	}
	estimatedBy, estimating := map[sample]int{}, 0
	for _, compared := range methods {
		estimating += min(len(compared), 1)
		for _, c := range compared {
			estimatedBy[sampleOf(c.Result)]++
		}
	}
	var scores []status.Score
	for i, compared := range methods {
		common := slices.DeleteFunc(slices.Clone(compared), func(c sensor.Comparison) bool { return estimatedBy[sampleOf(c.Result)] < estimating })
		scores = append(scores, status.ScoreOf(score.Summarise(common)))
		rows = append(rows, errorRow{Name: names[i], Accuracy: scores[i].Model, Bar: bar{Plain: i > 0}})
	}
	return withBars(append(rows,
		errorRow{Name: "Holding the last lab", Accuracy: scores[0].LastLab, Bar: bar{Plain: true}},
		errorRow{Name: "The average of past labs", Accuracy: status.Accuracy{RMSE: scores[0].MeanRMSE}, Bar: bar{Plain: true}},
	)), scores[0].Labs
}

func memberRows(members []sensor.Member) []errorRow {
	var rows []errorRow
	for _, m := range status.MembersOf(members) {
		rows = append(rows, errorRow{Name: m.Name, Accuracy: status.Accuracy{RMSE: m.RMSE}, Weight: m.Weight, Bar: bar{Plain: true}})
	}
	return withBars(rows)
}

func withBars(rows []errorRow) []errorRow {
	rmse := func(row errorRow) float64 { return *cmp.Or(row.RMSE, new(0.0)) }
	largest := 0.0
	for _, row := range rows {
		largest = max(largest, rmse(row))
	}
	for i, row := range rows {
		rows[i].Bar.Width = barWidth(rmse(row), largest)
	}
	return rows
}

func influenceRows(influences []sensor.Influence) []influenceRow {
	influences = slices.SortedStableFunc(slices.Values(influences), func(a, b sensor.Influence) int { return cmp.Compare(b.Share, a.Share) })
	var rows []influenceRow
	for _, in := range influences {
		row := influenceRow{Input: in.Input, Delay: "–", Share: in.Share, Bar: bar{Width: barWidth(in.Share, influences[0].Share)}}
		// The delay of an input that hardly counts is noise.
		if in.Share >= 0.025 {
			row.Delay = span(in.Delay)
		}
		rows = append(rows, row)
	}
	return rows
}
