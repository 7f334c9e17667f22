package daemon

import (
	"context"
	"time"

	"softsensor/sensor/payload"
	"softsensor/sensor/wait"
)

const (
	tapQueue = 64
	// After a tap as long as this the session's queue is a backlog, with stale readings in it.
	longTap = 10 * time.Second
)

// fullDisk keeps the estimates going while nothing can be committed. Nothing is
// then acknowledged, and the broker soon stops sending on the session. So it opens
// a tap, a second and throwaway subscription, while the session's queue keeps the data safe.
type fullDisk struct {
	// listen is nil in a replay, which waits for the disk.
	listen func(ctx context.Context, heard func(payload.Message)) error
	heard  chan payload.Message
	opened time.Time
	cancel context.CancelFunc
}

func (d *fullDisk) tapped() bool { return d.cancel != nil }

// tend opens or closes the tap. It returns errResume if the session must start again from its queue.
func (d *fullDisk) tend(ctx context.Context, stuck bool) error {
	switch {
	case stuck && !d.tapped() && d.listen != nil:
		d.open(ctx)
	case !stuck && d.tapped():
		if d.close(); time.Since(d.opened) > longTap {
			return errResume
		}
	}
	return nil
}

func (d *fullDisk) open(ctx context.Context) {
	ctx, d.cancel = context.WithCancel(ctx)
	d.opened = time.Now()
	go func() {
		for again := true; again; again = wait.Sleep(ctx, 5*time.Second) {
			// The session reports the broker's faults already.
			_ = d.listen(ctx, func(m payload.Message) {
				select {
				case d.heard <- m:
				case <-ctx.Done():
				}
			})
		}
	}()
}

func (d *fullDisk) close() {
	if d.tapped() {
		d.cancel()
		d.cancel = nil
	}
}
