package estimator

// Shed frees the serving model's Cholesky factors if they take more than so many
// bytes. No estimate changes, but the next lab then costs as much as loading the model.
func (e *Estimator) Shed(above int) {
	if e.serving.ensemble == nil {
		return
	}
	bytes := 0
	for _, p := range e.serving.ensemble.processes {
		bytes += p.FactorBytes()
	}
	if bytes > above {
		for _, p := range e.serving.ensemble.processes {
			p.Shed()
		}
	}
}
