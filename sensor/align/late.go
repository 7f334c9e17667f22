package align

import (
	"slices"
	"time"

	"softsensor/sensor"
)

// Replace is Add, but the value takes the place of a waiting one of the same input and time.
func (a *Aligner) Replace(r sensor.Reading) Fate {
	fate := a.Add(r)
	if fate != Duplicate {
		return fate
	}
	next := openReading{r.Time.UnixNano(), r.Value, r.Kind}
	at, _ := slices.BinarySearchFunc(a.open[r.Input], next, compareOpen)
	a.open[r.Input][at] = next
	return Taken
}

// Carry lets a Late reading replace the value that its input carries, if it is
// newer, and reports whether it did. A change that is sent once would otherwise never count.
func (a *Aligner) Carry(late sensor.Reading) bool {
	p, r := &a.probes[late.Input], openReading{late.Time.UnixNano(), late.Value, late.Kind}
	if r.kind == sensor.SourceAlive || r.time <= p.changedAt || !p.byException && (p.State != sensor.Carried || r.kind != sensor.Measured) {
		return false
	}
	// It says what stands, and nothing about the frame in progress or how often the input is heard.
	after := *p
	after.take(r, a.closed)
	p.Value, p.State, p.Range, p.Spikes, p.changedAt = after.Value, after.State, after.Range, after.Spikes, r.time
	p.HeardAt = max(p.HeardAt, r.time)
	return true
}

// Carries reports whether an input's last value still stands.
func (a *Aligner) Carries(input int) bool { return a.probes[input].State == sensor.Carried }

// LastReading returns the time of an input's last reading in a closed frame, or the zero time.
func (a *Aligner) LastReading(input int) time.Time {
	if at := a.probes[input].changedAt; at > 0 {
		return time.Unix(0, at).UTC()
	}
	return time.Time{}
}
