package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"softsensor/model"
	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/memory"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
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
	*shared
	// inStep makes each frame wait for the fits of the one before, and asks for them only then, as a backtest does.
	inStep     bool
	mostDeaths int

	// asking lists the targets still to be asked whether a fit is due.
	asking  []*plant.Target
	running *plant.Target
	began   time.Time
	done    chan estimator.Fit
	hung    atomic.Int32
}

// ask has each target asked once more, after those that are still waiting.
func (f *fitter) ask() {
	for _, t := range f.plant.Targets {
		if !slices.Contains(f.asking, t) {
			f.asking = append(f.asking, t)
		}
	}
}

func (f *fitter) askBetweenFrames() {
	if !f.inStep {
		f.ask()
	}
}

// holdsUp reports whether the loop must wait for a fit.
func (f *fitter) holdsUp(ctx context.Context) bool { return f.inStep && f.start(ctx) }

// start starts the next fit that is due, and reports whether one is running.
func (f *fitter) start(ctx context.Context) bool {
	for f.running == nil && len(f.asking) > 0 && f.time.doubt().why == "" && f.hung.Load() < mostHung {
		t, now := f.asking[0], f.time.now()
		if f.asking = f.asking[1:]; f.inStep {
			now = f.plant.Last.Time
		}
		if request, err := t.DueFit(now); err != nil {
			f.complaints.warn("a refit cannot be prepared", "target", t.Name, "error", err)
		} else if request != nil {
			f.running, f.began = t, time.Now()
			go func(target string) { f.done <- f.runFit(ctx, target, request) }(t.Name)
		}
	}
	return f.running != nil
}

// runFit runs outside the loop.
func (f *fitter) runFit(ctx context.Context, target string, request *estimator.FitRequest) estimator.Fit {
	// A file, since the store may be full or locked. It need only outlast the process.
	marker := filepath.Join(f.settings.Store.Dir, "fitting-"+target)
	text, _ := os.ReadFile(marker)
	deaths, _ := strconv.Atoi(string(text))
	_ = os.Remove(marker) // it may be root's
	if deaths >= f.mostDeaths {
		return request.Failure(fmt.Errorf("the process died %d times during this fit: if memory ran out, lower model.max_rows", deaths))
	}
	_ = os.WriteFile(marker, []byte(strconv.Itoa(deaths+1)), 0o644) // without it the fit is still worth making
	defer func() { _ = os.Remove(marker) }()

	memory.Release() // a fit is the peak
	limit := cmp.Or(f.fitTimeout, fitTimeout)
	// A background fit is in no hurry, and the box has other work.
	ctx, cancel := context.WithTimeout(model.OnOneCore(ctx), limit)
	defer cancel()
	run := f.fit
	if run == nil {
		run = (*estimator.FitRequest).Run
	}
	result := make(chan estimator.Fit, 1)
	go func() {
		if err := plant.Guarded(func() error { result <- run(request, ctx); return nil }); err != nil {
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
		f.hung.Add(1)
		go func() { <-result; f.hung.Add(-1) }()
	}
	return request.Failure(errors.New("it did not finish in " + limit.String()))
}

func (f *fitter) fitted(ctx context.Context, fit estimator.Fit) {
	if ctx.Err() != nil {
		// It was cut short, and is made again after the start. Until the stop it
		// counts as running, or a replay would go on without it.
		f.done <- fit
		return
	}
	t := f.running
	f.running = nil
	t.Install(fit)
	f.journal.AddFit(fit)
	r := fit.Record
	f.counters.Fits++
	log := f.Log.Info
	if r.Outcome == sensor.Failed {
		f.counters.FailedFits++
		log = f.Log.Warn
	}
	log("fitted", "target", t.Name, "model", r.ID, "outcome", r.Outcome, "reason", r.Reason, "trigger", r.Trigger,
		"labs", r.Rows, "took", time.Since(f.began).Round(time.Millisecond))
}

// abandon waits for a fit whose context has ended.
func (f *fitter) abandon() {
	if f.running != nil {
		<-f.done
	}
}

func (f *fitter) show(s *status.Snapshot) {
	for i, t := range f.plant.Targets {
		s.Targets[i].Fitting = f.running == t
	}
	if f.hung.Load() >= mostHung {
		addProblem(s, "refits have stopped because %d have hung: restart softsensor", mostHung)
	}
}
