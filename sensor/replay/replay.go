// Package replay runs history through the live code, in the order in which it became known.
package replay

import (
	"context"
	"errors"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
	"softsensor/sensor/permit"
	"softsensor/sensor/plant"
	"softsensor/sensor/score"
)

// Backtest is what the sensor would have published.
type Backtest struct {
	Settings sensor.Settings
	Frames   []sensor.Frame
	Targets  []Target
	// Alarms lists each raise and clear, in time order.
	Alarms []sensor.Alarm
}

// Target is one target's part of a backtest.
type Target struct {
	Name string
	// Estimates has one estimate for each frame.
	Estimates   []sensor.Estimate
	Results     []sensor.Result
	Comparisons []sensor.Comparison
	Score       sensor.Score
	// RestsOn is the one stretch that carries the score's verdict, or nil.
	RestsOn *sensor.Period
	// Judgements says how each limit's exceedances were warned of.
	Judgements []permit.Judgement
	// ForecastScores has one score for each horizon.
	ForecastScores []sensor.ForecastScore
	Outlooks       []sensor.Outlook
	// Members and Influences describe the model that served last. The influences take long to work out, and only a report asks for them.
	Members    []sensor.Member
	Influences func() []sensor.Influence
	Fits       []sensor.FitRecord

	// records holds the forecasts, frame by frame and then by horizon, of the frames that it keeps.
	records []record
	keeps   []bool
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

// Options says how to replay. The zero value will do.
type Options struct {
	Alarms alarm.Settings
	// Earlier, unless nil, has the frames before those that are replayed, for the first fits.
	Earlier feature.History
	// OnlyScores lets go of the forecasts that no lab scores, which are much of a backtest's memory.
	OnlyScores bool
	// Progress, unless nil, is called with the share done.
	Progress func(done float64)
}

// Run replays the readings, one series for each input, and the labs.
func Run(ctx context.Context, s sensor.Settings, series []sensor.Series, labs []sensor.Lab, o Options) (*Backtest, error) {
	var frames []sensor.Frame
	align.History(s, series, func(f sensor.Frame) { frames = append(frames, f.Clone()) })
	analyses, err := lab.FromFiles(s, lab.InReadings(s, series))
	if err != nil {
		return nil, err
	}
	return RunFrames(ctx, s, frames, slices.Concat(labs, analyses), o)
}

// RunFrames is Run for frames that are already made, in time order.
func RunFrames(ctx context.Context, s sensor.Settings, frames []sensor.Frame, labs []sensor.Lab, o Options) (*Backtest, error) {
	if len(frames) == 0 {
		return nil, errors.New("there are no readings to replay")
	}
	b := &Backtest{Settings: s, Frames: frames}
	h := &history{Recent: feature.Recent{Held: frames, Earlier: o.Earlier}, estimates: map[string][]sensor.Estimate{}, models: map[string][]*estimator.Model{}}
	for i, t := range s.Targets {
		h.estimates[t.Name] = make([]sensor.Estimate, len(frames))
		b.Targets = append(b.Targets, Target{Name: t.Name, Estimates: h.estimates[t.Name][:0]})
		b.Targets[i].makeRoom(s, h, labs, o.OnlyScores)
	}
	p := plant.New(s, alarm.NewPanel(s, o.Alarms, nil), h)
	for _, l := range lab.Shared(labs) {
		p.AddLab(l)
	}
	stepped := func(i int, out plant.TargetOutput) {
		t := &b.Targets[i]
		t.Estimates = append(t.Estimates, out.Estimate)
		t.Outlooks = append(t.Outlooks, out.Outlooks...)
		t.keepForecasts(out.Forecasts)
		// A fit that cannot be prepared is asked for again at the next frame, as in the daemon.
		if request, _ := p.Targets[i].DueFit(out.Estimate.Time); request != nil {
			fit := request.Run(ctx)
			p.Targets[i].Install(fit)
			t.Fits = append(t.Fits, fit.Record)
			h.keep(fit.Model)
		}
	}
	for run := range runs(s, frames, labs) {
		for _, out := range p.Steps(run, stepped) {
			b.Alarms = append(b.Alarms, out.Alarms...)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if o.Progress != nil {
			o.Progress(float64(len(b.Targets[0].Estimates)) / float64(len(frames)))
		}
	}
	return b, b.score(p, h, labs, o.Alarms)
}

// longestRun bounds the frames between two looks at the context and the progress.
const longestRun = 256

// runs cuts the frames into the runs that plant.Steps asks for. Each is as long
// as can be, since the targets wait for each other at its end.
func runs(s sensor.Settings, frames []sensor.Frame, labs []sensor.Lab) iter.Seq[[]sensor.Frame] {
	labs = slices.SortedFunc(slices.Values(labs), func(a, b sensor.Lab) int { return a.SampledAt.Compare(b.SampledAt) })
	return func(yield func([]sensor.Frame) bool) {
		for len(frames) > 0 {
			// counts is the earliest report of the labs that are sampled in the run so far.
			n, counts := 0, frames[len(frames)-1].Time.Add(s.Step)
			for ; n < min(len(frames), longestRun) && frames[n].Time.Before(counts); n++ {
				for ; len(labs) > 0 && !labs[0].SampledAt.After(frames[n].Time); labs = labs[1:] {
					if labs[0].ReportedAt.Before(counts) {
						counts = labs[0].ReportedAt
					}
				}
			}
			if !yield(frames[:n]) {
				return
			}
			frames = frames[n:]
		}
	}
}

func (b *Backtest) score(p *plant.Plant, h *history, labs []sensor.Lab, alarms alarm.Settings) error {
	var group errgroup.Group
	for i := range b.Targets {
		t, e := &b.Targets[i], p.Targets[i].Estimator
		group.Go(func() (err error) {
			t.Results, t.Members, t.Influences = lab.Results(labs, t.Name), e.Members(), e.Influences
			if t.Comparisons, err = score.Compare(b.Settings, h, t.Results); err != nil {
				return err
			}
			t.Score, t.RestsOn = score.Summarise(t.Comparisons), score.RestsOn(t.Comparisons)
			b.scoreForecasts(t)
			t.Judgements, err = judge(b.Settings, h, t, alarms)
			return err
		})
	}
	return group.Wait()
}
