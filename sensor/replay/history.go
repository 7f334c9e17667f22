package replay

import (
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
)

// history is one target's estimator.History, in memory.
type history struct {
	frames []sensor.Frame
	target *Target
	models []*estimator.Model
}

// keptModels covers the ancestors that a fit looks back to after a correction.
const keptModels = 4

func (h *history) keep(m *estimator.Model) {
	if m != nil {
		h.models = append(slices.Delete(h.models, 0, max(len(h.models)-keptModels+1, 0)), m)
	}
}

// upTo counts the frames up to and including t.
func (h *history) upTo(t time.Time) int {
	return sort.Search(len(h.frames), func(i int) bool { return h.frames[i].Time.After(t) })
}

func (h *history) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	for i, end := h.upTo(after), h.upTo(until); i < end; i++ {
		visit(h.frames[i])
	}
	return nil
}

func (h *history) Estimates(_ string, after, until time.Time, visit func(sensor.Estimate)) error {
	for i, end := h.upTo(after), min(h.upTo(until), len(h.target.Estimates)); i < end; i++ {
		visit(h.target.Estimates[i])
	}
	return nil
}

func (h *history) Model(id string) (*estimator.Model, error) {
	if i := slices.IndexFunc(h.models, func(m *estimator.Model) bool { return m.Record.ID == id }); i >= 0 {
		return h.models[i], nil
	}
	return nil, nil
}
