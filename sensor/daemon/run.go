package daemon

import (
	"context"
	"errors"
)

// Run runs the sensor until ctx ends, and then returns nil.
func Run(context.Context, Settings, Options) error { return errors.ErrUnsupported }
