package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"softsensor/sensor/wait"
)

// A terminal's one line is rewritten often. A log gets its first line once the work has proved long, and then few.
const (
	redrawEvery                 = 200 * time.Millisecond
	firstLogLine, laterLogLines = 2 * time.Second, 5 * time.Second
)

// progress shows on standard error that long work goes on.
type progress struct {
	// percent is negative while the share done is not known.
	percent atomic.Int32
	cancel  context.CancelFunc
	shower  sync.WaitGroup
}

// showProgress lasts until end is called.
func showProgress(stderr io.Writer, doing string) *progress {
	ctx, cancel := context.WithCancel(context.Background())
	p, began := &progress{cancel: cancel}, time.Now()
	p.percent.Store(-1)
	first, later, line, last := firstLogLine, laterLogLines, "%s: %s\n", ""
	if screen, ok := stderr.(*os.File); ok && term.IsTerminal(int(screen.Fd())) {
		first, later, line, last = redrawEvery, redrawEvery, "\r%s: %s\x1b[K", "\r\x1b[K"
	}
	p.shower.Go(func() {
		for pause := first; wait.Sleep(ctx, pause); pause = later {
			state := time.Since(began).Round(time.Second).String() + " so far"
			if percent := p.percent.Load(); percent >= 0 {
				state = fmt.Sprintf("%d%%, %s", percent, state)
			}
			fmt.Fprintf(stderr, line, doing, state)
		}
		fmt.Fprint(stderr, last)
	})
	return p
}

func (p *progress) set(share float64) { p.percent.Store(int32(100 * share)) }

func (p *progress) end() {
	p.cancel()
	p.shower.Wait()
}
