// Package web serves the status page, its API and the metrics.
package web

import (
	"context"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

// Backend is the running sensor. Its methods are called from many goroutines,
// and give up when ctx ends. An error in what the user sent is an admin.Refusal.
type Backend interface {
	// Status is asked every second or so by each open page, so it must be cheap.
	Status(ctx context.Context) (status.Snapshot, error)
	// Trend returns a target's published estimates in (after, until], thinned
	// by a status.Downsampler to at most so many slices.
	Trend(ctx context.Context, target string, after, until time.Time, slices int) (status.Trend, error)
	// Scored returns the estimate that a lab is scored against; it has no value if there is none.
	Scored(ctx context.Context, lab sensor.Lab) (sensor.Estimate, error)
	// Labs returns a target's results by sample time, held and void ones too.
	Labs(ctx context.Context, target string) ([]sensor.Result, error)
	// SubmitLabs stores all of the revisions or none, and records the change.
	// It sets a zero ReportedAt to now, and returns once Labs shows them.
	SubmitLabs(ctx context.Context, labs []sensor.Lab, origin string) error
	// UploadLabs imports a lab file as the import command would, records the
	// change, and returns the account of what it read. The name is the
	// browser's, fit only to be shown and to tell the file's type.
	UploadLabs(ctx context.Context, name string, content []byte, origin string) (account string, err error)
	// Changes returns the latest changes, newest first.
	Changes(ctx context.Context, limit int) ([]status.Change, error)
}
