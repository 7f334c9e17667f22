package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/export"
	"softsensor/sensor/status"
	"softsensor/sensor/wait"
	"softsensor/sensor/web"
)

const (
	// loopPatience is how long a request waits for the loop before the last snapshot must do.
	loopPatience = time.Second
	stalledAfter = 30 * time.Second
	retryListen  = 5 * time.Second
)

// page is the running daemon as the status page and the status command see it. It implements web.Backend.
type page struct {
	engine *engine
	admin  *admin.Admin
	last   atomic.Pointer[status.Snapshot]
	// fault is why the page is not served.
	fault atomic.Pointer[error]
}

// newPage must be called before the loop starts.
func newPage(e *engine) *page {
	p := &page{engine: e, admin: admin.New(e.db, e.settings.Admin())}
	p.admin.Clock = e.clock.Now
	p.last.Store(new(e.snapshot()))
	return p
}

// start serves until ctx ends, and returns the page's URL if it could be
// opened at once. Estimating does not depend on it, so it just keeps trying.
func (p *page) start(ctx context.Context, workers *sync.WaitGroup) (url string) {
	s, log := p.engine.settings, p.engine.Log
	p.admin.Live = func(analyte string) ([]sensor.Result, bool) {
		var results []sensor.Result
		if !p.inLoop(ctx, loadTime, func() { results = p.engine.loader.labs.Book(analyte).Results() }) {
			return nil, false
		}
		return results, true
	}
	workers.Go(func() {
		if err := admin.AnswerStatus(ctx, s.Store.Dir, p.Status); err != nil {
			log.Warn("the status command cannot reach this daemon", "error", err)
		}
	})
	if s.Web.Listen == "" {
		return ""
	}
	server := p.listen()
	workers.Go(func() {
		for server := server; ; server = p.listen() {
			if server != nil {
				p.failed(server.Serve(ctx))
			}
			if !wait.Sleep(ctx, retryListen) {
				return
			}
		}
	})
	if server == nil {
		return ""
	}
	return server.URL()
}

func (p *page) listen() *web.Server {
	e := p.engine
	server, err := web.Listen(e.settings.Web, e.settings.Sensor, p, p.admin, e.Log)
	if err != nil {
		p.failed(err)
		return nil
	}
	p.fault.Store(nil)
	e.Log.Info("serving the status page", "url", server.URL())
	return server
}

func (p *page) failed(err error) {
	if err != nil && p.fault.Swap(&err) == nil {
		p.engine.Log.Warn("there is no status page; trying again", "error", err)
	}
}

// inLoop has the loop run a function, and reports whether it has done so in time.
func (p *page) inLoop(ctx context.Context, patience time.Duration, run func()) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done := make(chan struct{})
	select {
	case p.engine.requests <- func() { run(); close(done) }:
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *page) Status(ctx context.Context) (status.Snapshot, error) {
	e := p.engine
	p.inLoop(ctx, loopPatience, func() { p.last.Store(new(e.snapshot())) })
	s := *p.last.Load()
	s.Targets, s.Problems = slices.Clone(s.Targets), slices.Clone(s.Problems)
	if idle := time.Since(*e.turned.Load()); idle > stalledAfter {
		s.Stalled = true
		s.Problems = append(s.Problems, fmt.Sprintf("estimating has stood still for %s: restart softsensor", roughly(idle)))
	}
	if fault := p.fault.Load(); fault != nil {
		s.Problems = append(s.Problems, (*fault).Error())
	}
	var progress export.Progress
	if e.exporter != nil {
		progress = e.exporter.Progress()
		s.InfluxDB, s.Counters.Exported = &status.InfluxDB{Error: progress.Error}, progress.Exported
	}
	if err := p.admin.AddStored(&s, progress.Sent); err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
	return s, nil
}
