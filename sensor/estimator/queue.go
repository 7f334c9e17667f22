package estimator

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
)

// labQueue holds the revisions that do not count yet, in order of report unless unsorted is set.
type labQueue struct {
	labs     []sensor.Lab
	unsorted bool
}

func (q *labQueue) add(l sensor.Lab) {
	n := len(q.labs)
	q.unsorted = q.unsorted || n > 0 && q.labs[n-1].ReportedAt.After(l.ReportedAt)
	q.labs = append(q.labs, l)
}

// takeDue removes those reported by now whose sample ends by the horizon.
func (q *labQueue) takeDue(s sensor.Settings, now time.Time, horizon int64) []sensor.Lab {
	if q.unsorted {
		slices.SortStableFunc(q.labs, func(a, b sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		q.unsorted = false
	}
	var early []sensor.Lab
	n := 0
	for i := 0; i < len(q.labs) && !q.labs[i].ReportedAt.After(now); i++ {
		if l := q.labs[i]; l.SampledAt.IsZero() || feature.WindowOf(s, l).To <= horizon {
			q.labs[n], n = l, n+1
		} else {
			early = append(early, l)
		}
	}
	due := q.labs[:n:n]
	q.labs = q.labs[n:]
	if copy(q.labs, early); len(q.labs) == 0 {
		q.labs = nil // lets go of all that a restart has queued
	}
	return due
}
