package sensor

import (
	"softsensor/model/ann"
	"softsensor/model/drift"
	"softsensor/model/pls"
	"softsensor/model/stack"
	"softsensor/model/svr"
)

// members lists the method's ensemble. A published method is an ensemble of one.
func (m Method) members() []memberSpec {
	switch m {
	case SEL:
		return []memberSpec{{name: "sel", learner: stack.SEL(), prior: 1}}
	case PCALSSVM:
		return []memberSpec{{name: "pca-lssvm", learner: stack.PCALSSVM(), prior: 1}}
	case PLS:
		return []memberSpec{{name: "pls", learner: pls.Learner{}, prior: 1}}
	default:
		return stackMembers
	}
}

var (
	even     = &drift.Freedom{}
	grouped_ = &drift.Freedom{Input: 1.2, Scale: 1.2}
	free     = &drift.Freedom{Input: 1.2, Scale: 1, Feature: 1.2}
)

var stackMembers = []memberSpec{
	{name: "lssvm-log", variant: &drift.Variant{Log: true, Curved: free, Linear: free}, prior: 4},
	{name: "lssvm-plain", variant: &drift.Variant{Curved: grouped_, Linear: even}, prior: 4},
	{name: "lssvm-curved", variant: &drift.Variant{Curved: free}, prior: 4},
	{name: "lssvm-even", variant: &drift.Variant{Log: true, Curved: even, Linear: even}, prior: 4},
	{name: "pls", learner: pls.Learner{}, prior: 0.5, rows: 15},
	{name: "svr", learner: svr.Learner{}, prior: 0.5, rows: 30},
	{name: "ann", learner: ann.Learner{}, prior: 0.5, rows: 60},
	{name: "pca-lssvm", learner: stack.PCALSSVM(), prior: 0.5, rows: 30},
	{name: "last lab", gain: 1, prior: 0.25},
	{name: "smoothed labs", gain: 0.3, prior: 1},
}

// growth is the share of new labs that brings a refit forward by default. The
// default method absorbs each lab at once, so it needs refits less often.
func (m Method) growth() float64 {
	if m == Stack {
		return 0.2
	}
	return 0.04
}
