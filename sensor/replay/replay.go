// Package replay runs history through the live code, in the order in which it became known.
package replay

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"softsensor/model"
	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
)

// Backtest is what the sensor would have published.
type Backtest struct {
	Settings sensor.Settings
	Frames   []sensor.Frame
	Targets  []Target
}

// Target is one target's part of a backtest.
type Target struct {
	Name string
	// Estimates has one estimate for each frame.
	Estimates   []sensor.Estimate
	Results     []sensor.Result
	Comparisons []sensor.Comparison
	Score       sensor.Score
	// Members and Influences describe the model that served last.
	Members    []sensor.Member
	Influences []sensor.Influence
	Fits       []sensor.FitRecord
}

// Estimates yields every estimate, by time and then target.
func (b *Backtest) Estimates() iter.Seq[sensor.Estimate] {
	return func(yield func(sensor.Estimate) bool) {
		for i := range b.Frames {
			for _, t := range b.Targets {
				if !yield(t.Estimates[i]) {
					return
				}
			}
		}
	}
}

// Run replays the readings, one series for each input, and the labs. It calls
// progress, if that is not nil, with the share done, from one goroutine at a time.
func Run(ctx context.Context, s sensor.Settings, series []sensor.Series, labs []sensor.Lab, progress func(done float64)) (*Backtest, error) {
	b := &Backtest{Settings: s, Targets: make([]Target, len(s.Targets))}
	align.History(s, series, func(f sensor.Frame) {
		b.Frames = append(b.Frames, f.Clone())
	})
	if len(b.Frames) == 0 {
		return nil, errors.New("there are no readings to replay")
	}
	var mutex sync.Mutex
	done := 0
	advance := func(frames int) {
		mutex.Lock()
		defer mutex.Unlock()
		if done += frames; progress != nil {
			progress(float64(done) / float64(len(b.Frames)*len(b.Targets)))
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	if len(s.Targets) >= runtime.GOMAXPROCS(0) {
		ctx = model.OnOneCore(ctx) // the targets already fill the cores
	}
	for i, target := range s.Targets {
		b.Targets[i].Name = target.Name
		group.Go(func() error { return b.replay(ctx, &b.Targets[i], labs, advance) })
	}
	return b, group.Wait()
}

func (b *Backtest) replay(ctx context.Context, t *Target, labs []sensor.Lab, advance func(frames int)) (err error) {
	t.Estimates = make([]sensor.Estimate, 0, len(b.Frames))
	h := &history{frames: b.Frames, target: t}
	e := estimator.New(b.Settings, t.Name, h)
	for _, l := range labs {
		e.AddLab(l)
	}
	for frames := range slices.Chunk(b.Frames, len(b.Frames)/100+1) {
		for _, f := range frames {
			t.Estimates = append(t.Estimates, e.Step(f))
			if request := e.DueFit(f.Time); request != nil {
				fit := request.Run(ctx)
				e.Install(fit)
				t.Fits = append(t.Fits, fit.Record)
				h.keep(fit.Model)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		advance(len(frames))
	}
	t.Results, t.Members, t.Influences = lab.Results(labs, t.Name), e.Members(), e.Influences()
	t.Comparisons, err = estimator.Compare(b.Settings, h, t.Results)
	t.Score = estimator.Summarise(t.Comparisons)
	return err
}
