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
	// recent describes those that a new result is judged by, for each target that has enough.
	recent map[string]usualResults
}

func (g *Ledger) review() review {
	r := review{map[int64]bool{}, map[string][]float64{}, map[string]usualResults{}}
	for name, a := range g.accounts {
		a.screen()
		var judges []*Entry
		for _, e := range slices.Backward(a.entries) {
			if e.informs() && len(judges) < typoWindow {
				judges = append(judges, e)
			}
			if r.held[e.Sample] = e.Status == sensor.LabHeld; e.Teaches() && len(r.usual[name]) < batchHistory {
				r.usual[name] = append(r.usual[name], e.Working())
			}
		}
		if len(judges) >= typoEvidence {
			r.recent[name] = usualOf(judges)
		}
	}
	return r
}

// finish notes in the plan what it has put in review or taken out.
func (r review) finish(g *Ledger, plan *Plan) {
	for i := range plan.Rows {
		if row := &plan.Rows[i]; row.Changes() && row.New != nil {
			if delete(r.held, row.New.Sample); row.New.Status == sensor.LabHeld {
				row.Outcome = Held
			} else if len(plan.Rows) > 1 && row.Outcome == New && row.Why == Plain && r.suspects(*row.New) {
				row.Why = BorneOut
			}
		}
	}
	for _, t := range g.plant.Analytes() {
		for _, e := range g.accounts[t.Name].entries {
			switch was, known := r.held[e.Sample]; {
			case was && e.Usable():
				plan.Released = append(plan.Released, e.Result())
			case known && !was && e.Status == sensor.LabHeld:
				plan.Detained = append(plan.Detained, e.Result())
			}
		}
	}
}

// suspects reports whether a result in use would have been held, had it come alone.
func (r review) suspects(result sensor.Result) bool {
	alone := Entry{Lab: &result.Lab, Status: result.Status}
	if u, enough := r.recent[result.Target]; enough && result.Status == sensor.LabOK {
		u.judge(&alone)
	}
	return alone.Status == sensor.LabHeld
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
