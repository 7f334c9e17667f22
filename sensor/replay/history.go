package replay

import (
	"slices"
	"sort"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/feature"
)

// history is a backtest's estimator.History, in memory. The targets use it side by side.
type history struct {
	earlier feature.History
	frames  []sensor.Frame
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

// upTo counts the frames up to and including t.
func (h *history) upTo(t time.Time) int {
	return sort.Search(len(h.frames), func(i int) bool { return h.frames[i].Time.After(t) })
}

func (h *history) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	if h.earlier != nil && after.Before(h.frames[0].Time) {
		if err := h.earlier.Frames(after, sensor.Earlier(until, h.frames[0].Time.Add(-1)), visit); err != nil {
			return err
		}
	}
	for i, end := h.upTo(after), h.upTo(until); i < end; i++ {
		visit(h.frames[i])
	}
	return nil
}

func (h *history) Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error {
	estimates := h.estimates[target]
	for i, end := h.upTo(after), min(h.upTo(until), len(estimates)); i < end && !estimates[i].Time.IsZero(); i++ {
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
