package stack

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
	return Learner{
		Members:  []model.CrossFitter{pls.Learner{}, svr.Learner{}, ann.Learner{}},
		Combiner: linear.Learner{Ridge: linear.LeastSquares},
	}
}

// PCALSSVM returns the method of IOP Conf. Ser. Mater. Sci. Eng. 490 (2019)
// 062027: an LSSVM on the inputs' leading principal components. It is a single
// model, with nothing to combine.
func PCALSSVM() model.Learner {
	return pca.Learner{Inner: lssvm.Learner{SameUnits: true}}
}
