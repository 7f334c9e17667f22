package estimator

import "softsensor/sensor/score"

// History is the past, as the store or a backtest keeps it. A fit reads it from
// another goroutine than the Estimator's.
type History interface {
	score.History
	// Model returns a stored model, or nil when it is no longer kept.
	Model(id string) (*Model, error)
}
