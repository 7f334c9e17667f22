package replay

import (
	"slices"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/feature"
)

// history is a backtest's estimator.History, in memory. The targets use it side by side.
type history struct {
	feature.Recent
	// estimates has room for each target's estimate at every frame. One that is not made yet is zero.
	estimates map[string][]sensor.Estimate

	mutex  sync.Mutex
	models map[string][]*estimator.Model
}

// keptModels covers the ancestors that a fit looks back to after a correction.
const keptModels = 4

func (h *history) keep(m *estimator.Model) {
	if m == nil {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	kept := h.models[m.Record.Target]
	h.models[m.Record.Target] = append(slices.Delete(kept, 0, max(len(kept)-keptModels+1, 0)), m)
}

func (h *history) Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error {
	estimates := h.estimates[target]
	for i, end := h.UpTo(after), min(h.UpTo(until), len(estimates)); i < end && !estimates[i].Time.IsZero(); i++ {
		visit(estimates[i])
	}
	return nil
}

func (h *history) Model(id string) (*estimator.Model, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, kept := range h.models {
		if i := slices.IndexFunc(kept, func(m *estimator.Model) bool { return m.Record.ID == id }); i >= 0 {
			return kept[i], nil
		}
	}
	return nil, nil
}
