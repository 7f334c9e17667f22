package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"softsensor/model"
	"softsensor/sensor"
	"softsensor/sensor/estimator"
)

const (
	// fitTimeout is far above the largest fit on the slowest box.
	fitTimeout = 30 * time.Minute
	// A goroutine cannot be killed, so after mostHung fits have hung no more are started.
	mostHung = 2

	// A fit during which the process has died this often in a row counts as
	// failed. A replay is more patient: to skip a fit would change its estimates.
	mostDeaths, mostReplayDeaths = 2, 25
)

// fitter runs the fits beside the loop, one at a time.
type fitter struct {
	// asking lists the targets still to be asked whether a fit is due.
	asking  []*target
	running *target
	began   time.Time
	done    chan estimator.Fit
	hung    atomic.Int32
}

func (e *engine) askForFits() {
	if len(e.fits.asking) == 0 {
		e.fits.asking = e.targets
	}
}

// startFit starts the next fit that is due, and reports whether one is running.
func (e *engine) startFit(ctx context.Context) bool {
	f, now := &e.fits, e.now()
	if e.settings.DataClock {
		now = e.last.Time
	}
	for f.running == nil && len(f.asking) > 0 && e.time.doubt == "" {
		t := f.asking[0]
		f.asking = f.asking[1:]
		if now.IsZero() || now.Equal(t.fitted) || f.hung.Load() >= mostHung {
			continue
		}
		var request *estimator.FitRequest
		if err := guarded(func() error { request = t.estimator.DueFit(now); return nil }); err != nil {
			e.intake.complain(e.Log, "a refit cannot be prepared", "target", t.Name, "error", err)
		}
		if request != nil {
			f.running, f.began = t, time.Now()
			go func() { f.done <- e.runFit(ctx, t.Name, request) }()
		}
	}
	return f.running != nil
}

// runFit runs outside the loop.
func (e *engine) runFit(ctx context.Context, target string, request *estimator.FitRequest) estimator.Fit {
	// A file, since the store may be full or locked. It need only outlast the process.
	marker := filepath.Join(e.settings.Store.Dir, "fitting-"+target)
	text, _ := os.ReadFile(marker)
	deaths, _ := strconv.Atoi(string(text))
	_ = os.Remove(marker) // it may be root's
	if deaths >= mostReplayDeaths || deaths >= mostDeaths && !e.settings.DataClock {
		return request.Failure(fmt.Errorf("the process died %d times during this fit: if memory ran out, lower model.max_rows", deaths))
	}
	_ = os.WriteFile(marker, []byte(strconv.Itoa(deaths+1)), 0o644) // without it the fit is still worth making
	defer func() { _ = os.Remove(marker) }()

	// Left to itself the runtime hands back freed pages too slowly, and a fit is the peak.
	debug.FreeOSMemory()
	limit := cmp.Or(e.fitTimeout, fitTimeout)
	// A background fit is in no hurry, and the box has other work.
	ctx, cancel := context.WithTimeout(model.OnOneCore(ctx), limit)
	defer cancel()
	run := e.fit
	if run == nil {
		run = (*estimator.FitRequest).Run
	}
	result := make(chan estimator.Fit, 1)
	go func() {
		if err := guarded(func() error { result <- run(request, ctx); return nil }); err != nil {
			result <- request.Failure(err)
		}
	}()
	select {
	case fit := <-result:
		return fit
	case <-ctx.Done():
	}
	select {
	case <-result:
	case <-time.After(min(limit, time.Second)):
		e.fits.hung.Add(1)
		go func() { <-result; e.fits.hung.Add(-1) }()
	}
	return request.Failure(errors.New("it did not finish in " + limit.String()))
}

func (e *engine) fitted(ctx context.Context, fit estimator.Fit) {
	if ctx.Err() != nil {
		// It was cut short, and is made again after the start. Until the stop it
		// counts as running, or a replay would go on without it.
		e.fits.done <- fit
		return
	}
	t := e.fits.running
	e.fits.running = nil
	t.estimator.Install(fit)
	e.journal.AddFit(fit)
	r := fit.Record
	t.fitted = r.Time
	e.counters.Fits++
	log := e.Log.Info
	switch r.Outcome {
	case sensor.Failed:
		e.counters.FailedFits++
		log = e.Log.Warn
	case sensor.Promoted:
		t.problem, t.broken = "", ""
	}
	log("fitted", "target", t.Name, "model", r.ID, "outcome", r.Outcome, "reason", r.Reason, "trigger", r.Trigger,
		"labs", r.Rows, "took", time.Since(e.fits.began).Round(time.Millisecond))
}

// abandonFit waits for a fit whose context has ended.
func (e *engine) abandonFit() {
	if e.fits.running != nil {
		<-e.fits.done
	}
}
