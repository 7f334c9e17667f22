package lab

import (
	"slices"
	"time"

	"softsensor/sensor"
)

// Queue holds the revisions that do not count yet.
type Queue struct {
	// labs is in order of report unless unsorted is set.
	labs     []*sensor.Lab
	unsorted bool
}

// QueueOf holds one target's revisions, which are given in order of arrival.
func QueueOf(labs []*sensor.Lab, target string) Queue { return Queue{of(labs, target), true} }

// Add takes the next revision.
func (q *Queue) Add(l *sensor.Lab) {
	n := len(q.labs)
	q.unsorted = q.unsorted || n > 0 && q.labs[n-1].ReportedAt.After(l.ReportedAt)
	q.labs = append(q.labs, l)
}

// TakeDue removes those reported by now, in order of report. It leaves those for which early, unless nil, is true.
func (q *Queue) TakeDue(now time.Time, early func(*sensor.Lab) bool) []*sensor.Lab {
	if q.unsorted {
		slices.SortStableFunc(q.labs, func(a, b *sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		q.unsorted = false
	}
	var left []*sensor.Lab
	n := 0
	for i := 0; i < len(q.labs) && !q.labs[i].ReportedAt.After(now); i++ {
		if l := q.labs[i]; early != nil && early(l) {
			left = append(left, l)
		} else {
			q.labs[n], n = l, n+1
		}
	}
	due := q.labs[:n:n]
	q.labs = q.labs[n:]
	if copy(q.labs, left); len(q.labs) == 0 {
		q.labs = nil // lets go of all that a restart has queued
	}
	return due
}

// Shared points at the revisions, so that every book can hold the same ones. They must not change from then on.
func Shared(labs []sensor.Lab) []*sensor.Lab {
	shared := make([]*sensor.Lab, len(labs))
	for i := range labs {
		shared[i] = &labs[i]
	}
	return shared
}

func of(labs []*sensor.Lab, target string) (own []*sensor.Lab) {
	for _, l := range labs {
		if l.Target == target {
			own = append(own, l)
		}
	}
	return own
}
