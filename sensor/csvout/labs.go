package csvout

import (
	"io"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// accepted, in the review column, marks a result that was held and then accepted.
const accepted = "accepted"

// WriteLabs writes sampled_at,reported_at,target,value,status. The columns id,
// sampled_from and review follow if an import needs them to get the same results.
func WriteLabs(out io.Writer, results []sensor.Result) error {
	header := []string{"sampled_at", "reported_at", "target", "value", "status"}
	doubted := heldUnlessAccepted(results)
	detailed := len(doubted) > 0 || slices.ContainsFunc(results, func(r sensor.Result) bool { return r.ID != "" || !r.SampledFrom.IsZero() })
	if detailed {
		header = append(header, "id", "sampled_from", "review")
	}
	w := newCSVWriter(out, header...)
	for _, r := range results {
		w.time(r.SampledAt)
		w.time(r.ReportedAt)
		w.text(r.Target)
		w.line = append(w.line, r.Bound...)
		w.rounded(r.Value, labDigits)
		w.text(string(r.Status))
		if detailed {
			w.text(r.ID)
			w.time(r.SampledFrom)
			w.text(doubted[sampleOf(r.Lab)])
		}
		w.endRow()
	}
	return w.Flush()
}

// sampleKey tells one sample of one target from the others.
type sampleKey struct {
	target, id string
	at         int64
}

func sampleOf(l sensor.Lab) sampleKey { return sampleKey{l.Target, l.ID, l.SampledAt.UnixNano()} }

// heldUnlessAccepted marks the results in use that would be held as likely typos if they came anew.
func heldUnlessAccepted(results []sensor.Result) map[sampleKey]string {
	byTarget, used := map[string][]sensor.Lab{}, map[sampleKey]bool{}
	for _, r := range results {
		if r.Status != sensor.LabVoid {
			byTarget[r.Target], used[sampleOf(r.Lab)] = append(byTarget[r.Target], r.Lab), r.Usable()
		}
	}
	marks := map[sampleKey]string{}
	for target, labs := range byTarget {
		for _, r := range lab.Results(labs, target) {
			if r.Status == sensor.LabHeld && used[sampleOf(r.Lab)] {
				marks[sampleOf(r.Lab)] = accepted
			}
		}
	}
	return marks
}
