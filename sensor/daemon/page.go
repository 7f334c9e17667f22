package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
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
	admin  *Admin
	last   atomic.Pointer[status.Snapshot]
	// fault is why the page is not served.
	fault atomic.Pointer[error]
}

// newPage must be called before the loop starts.
func newPage(e *engine, a *Admin) *page {
	p := &page{engine: e, admin: a}
	p.last.Store(new(e.snapshot()))
	return p
}

// start serves until ctx ends, and returns the page's URL if it could be
// opened at once. Estimating does not depend on it, so it just keeps trying.
func (p *page) start(ctx context.Context, workers *sync.WaitGroup) (url string) {
	s, log := p.engine.settings, p.engine.Log
	workers.Go(func() {
		if err := answerStatus(ctx, s.Store.Dir, p.Status); err != nil {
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
	server, err := web.Listen(e.settings.Web, e.plant, p, e.Log)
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

func (p *page) Status(ctx context.Context) (status.Snapshot, error) {
	e := p.engine
	patience, cancel := context.WithTimeout(ctx, loopPatience)
	defer cancel()
	answered := make(chan struct{})
	select {
	case e.requests <- func() { p.last.Store(new(e.snapshot())); close(answered) }:
		select {
		case <-answered:
		case <-patience.Done():
		}
	case <-patience.Done():
	}
	s := *p.last.Load()
	s.Targets, s.Problems = slices.Clone(s.Targets), slices.Clone(s.Problems)
	if idle := time.Since(*e.turned.Load()); idle > stalledAfter {
		s.Stalled = true
		s.Problems = append(s.Problems, fmt.Sprintf("estimating has stood still for %s: restart softsensor", roughly(idle)))
	}
	if fault := p.fault.Load(); fault != nil {
		s.Problems = append(s.Problems, (*fault).Error())
	}
	var export exportProgress
	if e.exporter != nil {
		export = e.exporter.state()
	}
	if err := p.admin.addStored(&s, export); err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
	return s, nil
}

func (p *page) Trend(_ context.Context, target string, after, until time.Time, slices int) (status.Trend, error) {
	return p.admin.trend(target, after, until, slices)
}

func (p *page) Labs(_ context.Context, target string) ([]sensor.Result, error) {
	return p.admin.Results(target)
}

func (p *page) SubmitLabs(ctx context.Context, labs []sensor.Lab, origin string) error {
	_, err := p.admin.SubmitLabs(ctx, labs, origin)
	return err
}

func (p *page) UploadLabs(ctx context.Context, name string, content []byte, origin string) (string, error) {
	s := p.engine.settings
	labs, summary, err := table.Reader{Plant: s.Sensor, Settings: s.Table}.Labs(ctx, table.Upload(name, bytes.NewReader(content)))
	if err != nil {
		return "", web.Refusal{Err: err}
	}
	done, err := p.admin.ImportHistory(ctx, nil, labs, name, origin)
	if errors.Is(err, store.ErrTooManyLabs) {
		return "", web.Refusal{Err: store.ErrTooManyLabs}
	}
	return fmt.Sprintf("%s\n%d labs are new, and %d were stored already.", summary, done.NewLabs, done.KnownLabs), err
}

func (p *page) Changes(_ context.Context, limit int) ([]status.Change, error) {
	return p.admin.Changes.Latest(limit)
}

// mostTrendRows is the most estimates that a trend reads one by one.
const mostTrendRows = 40_000

func (a *Admin) trend(target string, after, until time.Time, slices int) (status.Trend, error) {
	first, last, err := a.Estimates.Span()
	step := a.settings.Sensor.Step
	if rows := earlier(until, last).Sub(later(after, first)) / step; rows <= mostTrendRows || step >= time.Hour {
		thinned := status.NewDownsampler(step, slices)
		err = errors.Join(err, a.Estimates.Visit(target, after, until, thinned.Add))
		return thinned.Trend(), err
	}
	thinned := status.NewDownsampler(2*time.Hour, slices) // the most that extremes of adjoining hours lie apart
	count, readErr := a.Estimates.Extremes(target, after, until, thinned.Add)
	trend := thinned.Trend()
	trend.Estimates = count
	return trend, errors.Join(err, readErr)
}
