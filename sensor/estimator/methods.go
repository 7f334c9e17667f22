package estimator

import (
	"softsensor/model/ann"
	"softsensor/model/drift"
	"softsensor/model/pls"
	"softsensor/model/published"
	"softsensor/model/svr"
	"softsensor/sensor"
)

// membersOf lists the method's ensemble. A published method is an ensemble of one.
func membersOf(m sensor.Method) []memberSpec {
	switch m {
	case sensor.SEL:
		return []memberSpec{{name: "sel", learner: published.SEL(), prior: 1}}
	case sensor.PCALSSVM:
		return []memberSpec{{name: "pca-lssvm", learner: published.PCALSSVM(), prior: 1}}
	case sensor.PLS:
		return []memberSpec{{name: "pls", learner: pls.Learner{}, prior: 1}}
	default:
		return stackMembers
	}
}

// Members select their features strongly or mildly. A straight line through many needs stronger selection than a distance does.
var (
	mildCurve, mildLine     = &drift.Freedom{Input: 0.9, Scale: 0.9, Feature: 0.9}, &drift.Freedom{Input: 1.4, Scale: 1.4, Feature: 1.7}
	strongCurve, strongLine = &drift.Freedom{Input: 1.2, Scale: 1.2, Feature: 1.2}, &drift.Freedom{Input: 1.8, Scale: 1.8, Feature: 2.2}
)

// stackMembers is the default ensemble. The three drift-aware members differ in
// the target's scale, the kernel, the selection and the view of the filters, because each
// choice wins on some plant. The costlier of the static learners, which know
// nothing of drift, lose nothing by forgetting old labs.
var stackMembers = []memberSpec{
	{name: "drift-plain", prior: 5, variant: &drift.Variant{Power: 1, Curved: mildCurve, Rough: true, Linear: mildLine}},
	{name: "drift-root", prior: 5, variant: &drift.Variant{Power: 0.5, Curved: mildCurve}},
	{name: "drift-log", prior: 4, variant: &drift.Variant{Curved: strongCurve, Linear: strongLine, Contrasts: true}},
	{name: "pls", learner: pls.Learner{}, prior: 0.2, rows: 15},
	{name: "svr", learner: svr.Learner{}, prior: 0.2, rows: 30, newest: 400},
	{name: "ann", learner: ann.Learner{}, prior: 0.2, rows: 60, newest: 400},
	{name: "pca-lssvm", learner: published.PCALSSVM(), prior: 0.2, rows: 30, newest: 400},
	{name: "last lab", gain: 1, prior: 1.5},
	{name: "smoothed labs", gain: 0.3, prior: 0.3},
	{name: "mean of labs", gain: 0.005, prior: 0.2},
}

// growth is the share of new labs that brings a refit forward by default. The
// default method absorbs each lab at once, so it needs refits less often.
func growth(m sensor.Method) float64 {
	if m == sensor.Stack {
		return 0.2
	}
	return 0.04
}
