// Package published builds the two published methods, SEL and PCA-LSSVM, from the learners.
package published

import (
	"softsensor/model"
	"softsensor/model/ann"
	"softsensor/model/linear"
	"softsensor/model/lssvm"
	"softsensor/model/pca"
	"softsensor/model/pls"
	"softsensor/model/svr"
)

// SEL returns the stacking ensemble of H. Liu et al. (2020): PLS, ε-SVR and a
// neural network, in that order, under multiple linear regression.
func SEL() model.Learner {
	return Stack{
		Members:  []model.CrossFitter{pls.Learner{}, svr.Learner{}, ann.Learner{}},
		Combiner: linear.Learner{Ridge: linear.LeastSquares},
	}
}

// PCALSSVM returns the method of IOP Conf. Ser. Mater. Sci. Eng. 490 (2019)
// 062027: an LSSVM on the inputs' leading principal components. It is a single
// model, with nothing to combine.
func PCALSSVM() model.Learner {
	// Filters of one input are nearly alike, and its dynamics lie in their small
	// differences. The customary 95% of the variance would throw those away.
	return pca.Learner{Keep: pca.Settings{Share: 0.9999}, Inner: lssvm.Learner{SameUnits: true}}
}
