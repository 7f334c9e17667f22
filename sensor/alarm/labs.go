package alarm

import (
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

const (
	// oneDelivery is how close reports are when they came together.
	oneDelivery = time.Minute
	// A result is news for so long after its report, and then history. In a file, that is only over a weekend.
	labNews, filedLabNews = 14 * 24 * time.Hour, 72 * time.Hour
)

// labWatch follows one target's labs from the moment of their report, where an estimator waits for their frame.
type labWatch struct {
	// waiting holds the revisions that are not yet reported, in order of report unless unsorted is set.
	waiting  []sensor.Lab
	unsorted bool
	book     lab.Book
	rhythm   labRhythm
	// reported is the time of the newest revision in the book.
	reported time.Time
	judged   bool
}

func (w *labWatch) add(l sensor.Lab) {
	n := len(w.waiting)
	w.unsorted = w.unsorted || n > 0 && w.waiting[n-1].ReportedAt.After(l.ReportedAt)
	w.waiting = append(w.waiting, l)
}

// admit lets the revisions count that are reported by now, and reports whether there is something new to judge.
func (w *labWatch) admit(now time.Time) bool {
	if w.unsorted {
		slices.SortStableFunc(w.waiting, func(a, b sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		w.unsorted = false
	}
	due := 0
	for due < len(w.waiting) && !w.waiting[due].ReportedAt.After(now) {
		due++
	}
	if due == 0 && w.judged {
		return false
	}
	if due > 0 && w.waiting[due-1].ReportedAt.After(w.reported) {
		w.reported = w.waiting[due-1].ReportedAt
	}
	if len(w.book.Entries()) == 0 {
		w.book.Add(recent(w.waiting[:due])...)
		w.waiting = slices.Clone(w.waiting[due:]) // lets go of all that a restart has queued
	} else {
		w.book.Add(w.waiting[:due]...)
		w.waiting = w.waiting[due:]
	}
	w.rhythm, w.judged = rhythmOf(w.book.Entries()), true
	return true
}

// screeningLabs is how many revisions before those that an alarm looks at are needed to screen them.
const screeningLabs = 150

// recent returns those of a long record, in order of report, that bear on an alarm.
func recent(labs []sensor.Lab) []sensor.Lab {
	first := len(labs)
	for first > 0 && len(labs)-first < mostReports && labs[len(labs)-1].ReportedAt.Sub(labs[first-1].ReportedAt) <= overdueWindow {
		first--
	}
	return labs[max(first-screeningLabs, 0):]
}

// labExceeded stands for a result beyond a limit, held or not, until it is corrected
// or voided, or a later delivery brings a later sample that is within the limits.
func labExceeded(r rules, t sensor.Target, w *labWatch, now time.Time) call {
	var standing *lab.Entry
	var limit string
	entries := w.book.Entries()
	var within time.Time // the newest sample within the limits, of the deliveries after the one at hand
	later := len(entries)
	for _, e := range slices.Backward(entries) {
		for ; entries[later-1].FirstReported.Sub(e.FirstReported) >= oneDelivery; later-- {
			if next := entries[later-1]; next.Status != sensor.LabVoid && !beyondAny(t, next.Lab) && next.SampledAt.After(within) {
				within = next.SampledAt
			}
		}
		newest := entries[len(entries)-1].FirstReported
		if e.FirstReported.Before(within) && !w.reported.After(newest) {
			break // every earlier sample is older too, and none has been corrected since
		}
		corrected := e.ReportedAt.After(newest)
		if e.Status != sensor.LabVoid && (corrected || !within.After(e.SampledAt)) && (standing == nil || e.ReportedAt.After(standing.ReportedAt)) {
			if broken := limitBroken(r, t, e, entries); broken != "" {
				standing, limit = e, broken
			}
		}
	}
	if standing == nil {
		return call{clear: true}
	}
	message := fmt.Sprintf("the lab measured %s at %s in the sample of %s, against %s",
		t.Name, withUnit(string(standing.Bound)+inFull(standing.Value), t), r.localTime(standing.SampledAt), limit)
	if standing.Status == sensor.LabHeld {
		message += ". It is far from the other results: correct it, or accept it if it is real"
	}
	news := labNews
	if standing.By == sensor.ByFile {
		news = filedLabNews
	}
	return call{raise: now.Sub(standing.ReportedAt) <= max(news, r.plant.Step), message: message}
}
