package daemon

import (
	"context"
	"sync"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"

	"softsensor/sensor/wait"
)

// systemd talks to the service manager, and does nothing without one.
type systemd struct {
	// feedEvery is zero when there is no watchdog.
	feedEvery time.Duration
	fed       time.Time
}

func newSystemd() *systemd {
	timeout, _ := sd.SdWatchdogEnabled(false) // a malformed variable means no watchdog
	return &systemd{feedEvery: timeout / 4}
}

// tellSystemd has no remedy for a failure: systemd then restarts the service.
func tellSystemd(state string) { _, _ = sd.SdNotify(false, state) }

func (*systemd) ready()    { tellSystemd(sd.SdNotifyReady) }
func (*systemd) stopping() { tellSystemd(sd.SdNotifyStopping) }

// feed tells the watchdog that the estimating loop turns.
func (s *systemd) feed() {
	if s.feedEvery > 0 && time.Since(s.fed) >= s.feedEvery {
		s.fed = time.Now()
		tellSystemd(sd.SdNotifyWatchdog)
	}
}

// excuse feeds the watchdog while the loop is stopped for a reason, until done is called.
func (s *systemd) excuse() (done func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for s.feed(); wait.Sleep(ctx, idleTurn); {
			s.feed()
		}
	})
	return func() {
		cancel()
		feeder.Wait()
	}
}
