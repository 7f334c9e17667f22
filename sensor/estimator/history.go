package estimator

import (
	"time"

	"softsensor/sensor"
)

// History is the past, as the store or a backtest keeps it. A fit reads it from
// another goroutine than the Estimator's.
type History interface {
	// Frames visits the frames in (after, until] in time order, on today's
	// step and inputs. Grid times may be absent. The frame's slices are only
	// valid during the visit. A zero after means from the first.
	Frames(after, until time.Time, visit func(sensor.Frame)) error
	// Estimates visits a target's published estimates in (after, until] in time order.
	Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error
	// Model returns a stored model, or nil when it is no longer kept.
	Model(id string) (*Model, error)
}
