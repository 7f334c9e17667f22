package daemon

import (
	"context"
	"time"

	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/wait"
)

const (
	tapQueue = 64
	// slowCommit is how long a commit may take before the readings are fetched another way.
	slowCommit = time.Second
	// After a tap as long as this the session's queue is a backlog, with stale readings in it.
	longTap = 10 * time.Second
)

// tap is a second, throwaway subscription. While nothing can be committed
// nothing is acknowledged, and the broker soon stops sending on the session.
// The tap then keeps the estimates going, and the session's queue keeps the data safe.
type tap struct {
	heard  chan payload.Message
	opened time.Time
	cancel context.CancelFunc
}

func (e *engine) tendTap(ctx context.Context) {
	c, t := &e.commits, &e.tap
	stuck := !e.settings.DataClock && (c.fault != nil || c.busy && time.Since(c.began) > slowCommit)
	switch {
	case stuck && t.cancel == nil:
		t.open(ctx, e.settings.MQTT, e.decoder.Filters())
	case !stuck && t.cancel != nil:
		t.close()
		if time.Since(t.opened) > longTap {
			e.end(errResume)
		}
	}
}

func (t *tap) open(ctx context.Context, s mqtt.Settings, filters []string) {
	ctx, t.cancel = context.WithCancel(ctx)
	t.opened = time.Now()
	go func() {
		for again := true; again; again = wait.Sleep(ctx, 5*time.Second) {
			// The session reports the broker's faults already.
			_ = mqtt.Listen(ctx, s, filters, func(m payload.Message) {
				select {
				case t.heard <- m:
				case <-ctx.Done():
				}
			})
		}
	}()
}

func (t *tap) close() {
	if t.cancel != nil {
		t.cancel()
		t.cancel = nil
	}
}
