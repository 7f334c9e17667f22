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
	waiting lab.Queue
	book    lab.Book
	rhythm  labRhythm
	// reported is the time of the newest revision in the book.
	reported time.Time
	judged   bool
}

// admit lets the revisions count that are reported by now, and reports whether there is something new to judge.
func (w *labWatch) admit(now time.Time) bool {
	due := w.waiting.TakeDue(now, nil)
	if len(due) == 0 && w.judged {
		return false
	}
	if len(due) > 0 {
		w.reported = sensor.Later(w.reported, due[len(due)-1].ReportedAt)
	}
	if len(w.book.Entries()) == 0 {
		due = recent(due)
	}
	w.book.Add(due...)
	w.rhythm, w.judged = rhythmOf(w.book.Entries()), true
	return true
}

// screeningLabs is how many revisions before those that an alarm looks at are needed to screen them.
const screeningLabs = 150

// recent returns those of a long record, in order of report, that bear on an alarm.
func recent(labs []*sensor.Lab) []*sensor.Lab {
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
		for ; entries[later-1].FirstReported().Sub(e.FirstReported()) >= oneDelivery; later-- {
			if next := entries[later-1]; next.Status != sensor.LabVoid && !beyondAny(t, *next.Lab) && next.SampledAt.After(within) {
				within = next.SampledAt
			}
		}
		newest := entries[len(entries)-1].FirstReported()
		if e.FirstReported().Before(within) && !w.reported.After(newest) {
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
