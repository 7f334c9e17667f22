package stack_test

import (
	"testing"

	"softsensor/model"
	"softsensor/model/ann"
	"softsensor/model/linear"
	"softsensor/model/lssvm"
	"softsensor/model/modeltest"
	"softsensor/model/pls"
	"softsensor/model/stack"
	"softsensor/model/svr"
)

var learners = map[string]model.Learner{
	"linear":    linear.Learner{},
	"pls":       pls.Learner{},
	"svr":       svr.Learner{},
	"ann":       ann.Learner{},
	"lssvm":     lssvm.Learner{},
	"pca-lssvm": stack.PCALSSVM(),
	"sel":       stack.SEL(),
}

func TestLearnersConform(t *testing.T) {
	for name, learner := range learners {
		t.Run(name, func(t *testing.T) { modeltest.Conform(t, learner) })
	}
}

func BenchmarkLearners(b *testing.B) {
	data := modeltest.Plant(903, 60, 1)
	for name, learner := range learners {
		p := modeltest.Fit(b, learner, data)
		for job, run := range map[string]func(){
			"tune":    func() { modeltest.Fit(b, learner, data) },
			"refit":   func() { modeltest.Fit(b, p.Tuned(), data) },
			"predict": func() { p.Predict(data.X.RawRowView(0)) },
		} {
			b.Run(name+"/"+job, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
			})
		}
	}
}
