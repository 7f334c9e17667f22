package permit

import (
	"math"
	"time"

	"softsensor/sensor"
)

// History is the part of the past that a permit needs.
type History interface {
	Frames(after, until time.Time, visit func(sensor.Frame)) error
	Estimates(target string, after, until time.Time, visit func(sensor.Estimate)) error
}

// upToPresent adds the frame in hand to a history, which need not show it yet.
type upToPresent struct {
	History
	present sensor.Frame
}

func (h *upToPresent) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	now := h.present.Time
	err := h.History.Frames(after, sensor.Earlier(until, now.Add(-1)), visit)
	if after.Before(now) && !until.Before(now) {
		visit(h.present)
	}
	return err
}

// unmeteredDays is how far back a day without any flow reading looks for one to stand in.
const unmeteredDays = 31

// flows finds each day's mean flow.
type flows struct {
	settings sensor.Settings
	history  History
	input    int
	// settled keeps the days that ended long enough ago for late readings to have come.
	settled map[date]float64
}

func newFlows(s sensor.Settings, h History, input string) *flows {
	return &flows{s, h, s.InputIndex(input), map[date]float64{}}
}

// on returns the mean flow of a day on which a sample is taken at that time. A day
// that has not ended has that of the last 24 hours. It is NaN if none is known.
func (f *flows) on(d date, sampled, now time.Time) (flow float64, err error) {
	if flow, ok := f.settled[d]; ok {
		return flow, nil
	}
	c, step := calendarOf(f.settings), f.settings.Step
	from, to := c.start(d), c.start(d+1)
	if step >= oneDay { // the sample's own frame is its day
		to = f.settings.FrameEnd(sampled)
		from = to.Add(-step)
	}
	if to.After(now) {
		from, to = now.Add(-max(step, oneDay)), now
	}
	flow = math.NaN()
	for back := 0; back <= unmeteredDays && math.IsNaN(flow) && err == nil; back++ {
		flow, err = f.mean(from.AddDate(0, 0, -back), to.AddDate(0, 0, -back))
	}
	if err == nil && now.Sub(to) > oneDay {
		f.settled[d] = flow
	}
	return flow, err
}

// mean weighs each frame by its time inside the window.
func (f *flows) mean(from, to time.Time) (float64, error) {
	var volume, seconds float64
	err := f.history.Frames(from, f.settings.FrameEnd(to), func(frame sensor.Frame) {
		if flow := frame.Values[f.input]; !math.IsNaN(flow) {
			inside := (min(frame.Time.Sub(from), f.settings.Step) - max(frame.Time.Sub(to), 0)).Seconds()
			volume, seconds = volume+flow*inside, seconds+inside
		}
	})
	return volume / seconds, err
}
