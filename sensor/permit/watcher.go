package permit

import (
	"sort"
	"time"

	"softsensor/sensor"
)

// memoryDays is how far back labs shape an outlook. It covers the longest period,
// and moves on in steps, between which the days already seen need not be gone through again.
const memoryDays, memoryStep = 370, 100

// Watcher follows one target's limits over periods. Its outlooks are a function
// of the labs and the history, so a restart or a corrected lab leaves no trace.
type Watcher struct {
	settings sensor.Settings
	history  *upToPresent
	limits   []projection
	routine  routine
	closed   []sensor.Outlook
	// What the last outlooks were made from.
	hour    time.Time
	today   date
	results []sensor.Result
}

// NewWatcher returns the watcher of a target's Limits.
func NewWatcher(s sensor.Settings, t sensor.Target, h History) *Watcher {
	w := &Watcher{settings: s, history: &upToPresent{History: h}}
	for _, limit := range t.Limits {
		w.limits = append(w.limits, projection{meter: meter{limit, t.NonDetect, newFlows(s, w.history, limit.Load)}})
	}
	return w
}

// Step returns an outlook for each limit once an hour and when the labs or the day have changed,
// and otherwise none. The results are by sample time, and are another slice when they change.
func (w *Watcher) Step(frame sensor.Frame, latest sensor.Estimate, results []sensor.Result) ([]sensor.Outlook, error) {
	w.history.present = frame
	c, now := calendarOf(w.settings), latest.Time
	today, hour := c.day(now), now.Truncate(time.Hour)
	if today != w.today || len(results) != len(w.results) || len(results) > 0 && &results[0] != &w.results[0] {
		if err := w.learn(results, today, now); err != nil {
			return nil, err
		}
	} else if hour.Equal(w.hour) {
		return nil, nil
	}
	w.hour, w.today, w.results = hour, today, results
	awaited, err := awaitedDays(w.settings, w.history, w.routine, latest)
	if err != nil {
		return nil, err
	}
	outlooks := make([]sensor.Outlook, len(w.limits))
	for i := range outlooks {
		p := &w.limits[i]
		from, to := today.period(p.Over)
		f, err := p.project(today, w.routine, awaited, now)
		if err != nil {
			return nil, err
		}
		outlooks[i] = f.outlook(p.meter, w.settings.Model.Coverage)
		outlooks[i].Time, outlooks[i].Target, outlooks[i].From, outlooks[i].To = now, latest.Target, c.start(from), c.start(to)
	}
	return outlooks, nil
}

// Since returns the time up to which samples no longer bear on the outlooks.
func (w *Watcher) Since(now time.Time) time.Time {
	c := calendarOf(w.settings)
	return c.start(c.day(now)/memoryStep*memoryStep - memoryDays)
}

func (w *Watcher) learn(results []sensor.Result, today date, now time.Time) error {
	c, since := calendarOf(w.settings), w.Since(now)
	days := labDays(c, results[sort.Search(len(results), func(i int) bool { return results[i].SampledAt.After(since) }):])
	w.routine, w.closed = learnRoutine(days), nil
	for i := range w.limits {
		if err := w.limits[i].learn(days, today-w.routine.openDays(), now); err != nil {
			return err
		}
		if len(days) == 0 {
			continue
		}
		p, newest := &w.limits[i], days[len(days)-1]
		if from, to := newest.date.period(p.Over); to <= today {
			counted, err := p.measure(days[daysBefore(days, from):], now)
			if err != nil {
				return err
			}
			o, last := figure{days: counted}.outlook(p.meter, 0), newest.Results[len(newest.Results)-1]
			o.Time, o.Target, o.From, o.To = last.ReportedAt, last.Target, c.start(from), c.start(to)
			w.closed = append(w.closed, o)
		}
	}
	return nil
}

// Closed returns the figures of the periods that hold the newest lab and have ended, each as of that lab's report.
// A day's result seldom comes within the day.
func (w *Watcher) Closed() []sensor.Outlook { return w.closed }
