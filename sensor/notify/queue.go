package notify

import (
	"maps"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

const (
	// An alarm flaps when it is raised more than calmRaises times in flapWindow. Its clear then waits until it
	// has been quiet for settleFor, so that the reader is never told that all is well when it is not.
	calmRaises = 3
	flapWindow = 6 * time.Hour
	settleFor  = 2 * time.Hour
	// repeatEvery then spaces the further labs beyond a limit.
	repeatEvery = time.Hour

	// maxWaiting bounds a queue, though never at the cost of an alarm's latest change.
	maxWaiting = 500
)

// queue decides what one destination is to hear, and keeps that until it has. It is stored as JSON.
type queue struct {
	Waiting []message `json:"waiting,omitempty"`
	// Alarms is by name and target.
	Alarms map[string]*followed `json:"alarms,omitempty"`
	// Dropped counts the messages given up since the queue was last empty.
	Dropped int `json:"dropped,omitempty"`
}

// followed is one alarm, as the destination knows it.
type followed struct {
	// Told is the last change that was queued, and Raises when the latest few raises were.
	Told   sensor.Alarm `json:"told"`
	Raises []time.Time  `json:"raises,omitempty"`
	// Held is a later change, which flapping holds back since HeldAt.
	Held   *sensor.Alarm `json:"held,omitempty"`
	HeldAt time.Time     `json:"held_at,omitzero"`
}

// isNews reports whether the alarm differs from what was told. Another lab beyond the limit, or another period at risk, is another cause.
func (f *followed) isNews(a sensor.Alarm) bool {
	untold := func(period string) bool { return !slices.Contains(strings.Fields(f.Told.Periods), period) }
	return a.Active != f.Told.Active ||
		a.Active && (a.Name == sensor.LabExceeded && a.Message != f.Told.Message || slices.ContainsFunc(strings.Fields(a.Periods), untold))
}

func (f *followed) flapping() bool { return len(f.Raises) > calmRaises }

// wait is how much longer the held change must wait. Abs ends the wait when the clock is set far back.
func (f *followed) wait(now time.Time) time.Duration {
	switch {
	case !f.flapping() || f.Held.Active && !f.Told.Active:
		return 0
	case f.Held.Active:
		return repeatEvery - now.Sub(f.Raises[len(f.Raises)-1]).Abs()
	}
	return settleFor - now.Sub(f.HeldAt).Abs()
}

// observe takes alarms in the order of their changes, or simply as they stand, at a time of the plant's. Now paces the messages.
func (q *queue) observe(d Destination, alarms []sensor.Alarm, at, now time.Time) {
	first := len(q.Waiting)
	for _, a := range alarms {
		key := string(a.Name) + "/" + a.Target
		f := q.Alarms[key]
		if a.Active && !d.wants(a) || f == nil && !a.Active {
			continue
		}
		if f == nil {
			f = &followed{}
			q.Alarms[key] = f
		}
		if !f.isNews(a) {
			f.Held = nil
			continue
		}
		if a.Active && f.Told.Active {
			a.Since = at.UTC().Truncate(time.Second) // it was the first cause's
		}
		if f.Held == nil || f.Held.Active != a.Active {
			f.HeldAt = now
		}
		if f.Held = &a; f.wait(now) <= 0 {
			q.tell(f, first, now)
		}
	}
	q.trim()
}

// release queues the held changes that have waited long enough. It returns the wait until the next, or zero.
func (q *queue) release(now time.Time) (next time.Duration) {
	first := len(q.Waiting)
	for _, key := range slices.Sorted(maps.Keys(q.Alarms)) {
		f := q.Alarms[key]
		if f.Held == nil {
			continue
		}
		if wait := f.wait(now); wait <= 0 {
			q.tell(f, first, now)
		} else if next == 0 || wait < next {
			next = wait
		}
	}
	return next
}

// tell queues the held change, or joins it to a message from first on.
func (q *queue) tell(f *followed, first int, now time.Time) {
	a, repeat := *f.Held, f.Told.Active
	f.Told, f.Held = a, nil
	m := messageOf(a)
	if a.Active {
		f.Raises = append(slices.DeleteFunc(f.Raises, func(at time.Time) bool { return now.Sub(at).Abs() > flapWindow }), now)
		m.Flapping = f.flapping() && !repeat
	}
	for i := range q.Waiting[first:] {
		if q.Waiting[first+i].join(m) {
			return
		}
	}
	q.Waiting = append(q.Waiting, m)
}

// trim gives up the oldest messages that a later one outdates. It spares the first, which may be on its way.
func (q *queue) trim() {
	for i := 1; i < len(q.Waiting) && len(q.Waiting) > maxWaiting; {
		if old := q.Waiting[i]; slices.ContainsFunc(q.Waiting[i+1:], func(m message) bool { return m.supersedes(old) }) {
			q.Waiting, q.Dropped = slices.Delete(q.Waiting, i, i+1), q.Dropped+1
		} else {
			i++
		}
	}
}

func (q *queue) delivered() {
	if q.Waiting = slices.Delete(q.Waiting, 0, 1); len(q.Waiting) == 0 {
		q.Dropped = 0
	}
}

// giveWay lets other alarms pass the first message's, whose own order stays.
func (q *queue) giveWay() {
	refused := q.Waiting[0].Alarm
	last := func(m message) int {
		if m.Alarm == refused {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(q.Waiting, func(a, b message) int { return last(a) - last(b) })
}
