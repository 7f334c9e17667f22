// Package web serves the status page, its API and the metrics. It only parses
// requests and words answers: package admin does the work.
package web

import (
	"context"

	"softsensor/sensor/status"
)

// Backend is the running sensor.
type Backend interface {
	// Status is asked every second or so by each open page, from many goroutines, so it must be cheap.
	Status(ctx context.Context) (status.Snapshot, error)
}
