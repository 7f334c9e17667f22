package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/wait"
)

const (
	// A store up to this size is checked before the start, and a larger one soon after.
	quickCheckBytes = 32 << 20
	firstCheck      = 5 * time.Second
	checkEvery      = 7 * 24 * time.Hour

	// The backup follows each lab and model within backupPause, and the frames within backupEvery.
	backupPause = time.Second
	backupEvery = time.Hour
)

// keeper looks after the store in the background: it checks it and backs it up.
type keeper struct {
	db  *store.Store
	log *slog.Logger
	// end stops the session, for the store to be recovered.
	end     context.CancelCauseFunc
	changed wait.Signal
	checked time.Time
	// fault is why the latest backup failed.
	fault atomic.Pointer[error]
}

func (k *keeper) checkIfSmall(ctx context.Context) error {
	if k.db.Usage().Used > quickCheckBytes {
		return nil
	}
	k.checked = time.Now()
	return k.db.Check(ctx)
}

func (k *keeper) run(ctx context.Context) {
	if k.checked.IsZero() && !wait.Sleep(ctx, firstCheck) {
		return
	}
	for {
		if time.Since(k.checked) > checkEvery {
			k.checked = time.Now()
			if err := k.db.Check(ctx); errors.Is(err, store.ErrCorrupt) {
				k.end(err)
				return
			}
		}
		k.backUp(ctx)
		if !wait.Sleep(ctx, backupPause) {
			return
		}
		select {
		case <-k.changed:
		case <-time.After(backupEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (k *keeper) backUp(ctx context.Context) {
	switch err := k.db.Backups.Refresh(ctx); {
	case errors.Is(err, store.ErrCorrupt):
		k.end(err)
	case err == nil:
		k.fault.Store(nil)
	case ctx.Err() == nil:
		k.changed.Raise()
		if k.fault.Swap(&err) == nil {
			k.log.Warn("the automatic backup failed", "error", err)
		}
	}
}

func (k *keeper) show(s *status.Snapshot) {
	if fault := k.fault.Load(); fault != nil {
		addProblem(s, "the automatic backup is out of date: %v", *fault)
	}
}
