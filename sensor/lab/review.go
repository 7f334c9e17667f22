package lab

import (
	"slices"

	"softsensor/sensor"
)

// batchHistory is how many of the newest results a batch is compared with.
const batchHistory = 200

// review is how the screening stood before a plan.
type review struct {
	// held says of every sample whether it was.
	held map[int64]bool
	// usual has each target's newest usable values.
	usual map[string][]float64
}

func (g *Ledger) review() review {
	r := review{map[int64]bool{}, map[string][]float64{}}
	for name, a := range g.accounts {
		a.screen()
		for _, e := range slices.Backward(a.entries) {
			if r.held[e.Sample] = e.Status == sensor.LabHeld; e.Teaches() && len(r.usual[name]) < batchHistory {
				r.usual[name] = append(r.usual[name], e.Working())
			}
		}
	}
	return r
}

// finish screens the results again, and notes in the plan what it has put in review or taken out.
func (r review) finish(g *Ledger, plan *Plan) {
	for _, a := range g.accounts {
		a.screen()
	}
	for i := range plan.Rows {
		if row := &plan.Rows[i]; row.Changes() && row.New != nil {
			if delete(r.held, row.New.Sample); row.New.Status == sensor.LabHeld {
				row.Outcome = Held
			}
		}
	}
	for _, t := range g.plant.Analytes() {
		for _, e := range g.accounts[t.Name].entries {
			switch was, known := r.held[e.Sample]; {
			case was && e.Usable():
				plan.Released = append(plan.Released, e.Result)
			case known && !was && e.Status == sensor.LabHeld:
				plan.Detained = append(plan.Detained, e.Result)
			}
		}
	}
}

func (r review) unlike(plant sensor.Settings, rows []Row) (all []Unlike) {
	batches := map[string][]float64{}
	for i := range rows {
		if row := &rows[i]; row.Changes() && row.New.Status != sensor.LabVoid && (row.Old == nil || !sameValue(row.Old.Lab, row.New.Lab)) {
			batches[row.New.Target] = append(batches[row.New.Target], row.New.Working())
		}
	}
	for _, t := range plant.Analytes() {
		if u, unlike := Compare(t.Name, batches[t.Name], r.usual[t.Name]); unlike {
			all = append(all, u)
		}
	}
	return all
}
