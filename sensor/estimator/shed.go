package estimator

import "softsensor/model/drift"

// Shed frees the serving model's Cholesky factors if they take more than so many
// bytes. No estimate changes, but the next lab then costs as much as loading the model.
func (e *Estimator) Shed(above int) {
	if e.serving.ensemble == nil {
		return
	}
	var processes []*drift.Process
	bytes := 0
	for _, m := range e.serving.ensemble.members {
		if p, ok := m.(*drift.Process); ok && p.FactorBytes() > 0 {
			processes, bytes = append(processes, p), bytes+p.FactorBytes()
		}
	}
	if bytes > above {
		for _, p := range processes {
			p.Shed()
		}
	}
}
