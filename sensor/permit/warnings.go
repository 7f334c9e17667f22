package permit

import (
	"slices"
	"sort"
	"time"

	"softsensor/sensor"
)

// Warning is the time from which one stood, up to when it ended.
type Warning struct{ From, To time.Time }

// stillStanding ends a warning that has not ended.
var stillStanding = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Warnings lists those of a target, in order.
type Warnings []Warning

func (w *Warnings) set(at time.Time, active bool) {
	switch standing := len(*w) > 0 && (*w)[len(*w)-1].To.Equal(stillStanding); {
	case active && !standing:
		*w = append(*w, Warning{at, stillStanding})
	case !active && standing:
		(*w)[len(*w)-1].To = at
	}
}

// StoodAt reports whether one stood at that time.
func (w Warnings) StoodAt(t time.Time) bool {
	i := w.firstAfter(t)
	return i < len(w) && !w[i].From.After(t)
}

func (w Warnings) firstAfter(t time.Time) int {
	return sort.Search(len(w), func(i int) bool { return w[i].To.After(t) })
}

// AlarmWarnings returns the times during which any of the named alarms of a target stood. The changes are in time order.
func AlarmWarnings(changes []sensor.Alarm, target string, names ...sensor.AlarmName) (w Warnings) {
	active := make([]bool, len(names))
	for _, a := range changes {
		if i := slices.Index(names, a.Name); i >= 0 && a.Target == target {
			active[i] = a.Active
			w.set(a.Since, slices.Contains(active, true))
		}
	}
	return w
}

// LastLabWarnings returns the times during which the newest known sample, or day, broke the limit.
// That is all the warning that a plant has without estimates.
func LastLabWarnings(occasions []Occasion) (w Warnings) {
	var newest time.Time
	for _, o := range slices.SortedStableFunc(slices.Values(occasions), func(a, b Occasion) int { return a.Known.Compare(b.Known) }) {
		if !o.From.Before(newest) {
			newest = o.From
			w.set(o.Known, o.Broken)
		}
	}
	return w
}

// Occasion is a sample or a period on which the labs showed a limit kept or broken.
type Occasion struct {
	// From and To are when it was sampled, and Known when its last result came.
	From, To, Known time.Time
	// Previous is when the occasion before it ended. An alarm from before then was about that one.
	Previous time.Time
	Figure   float64
	Broken   bool
	// Held is set if a result in it is held for review.
	Held bool
}

// SampleOccasions judges each result against the target's limit and floor.
// One such as <5 breaks a limit only if every value that it allows does.
func SampleOccasions(t sensor.Target, results []sensor.Result) (occasions []Occasion) {
	for _, r := range results {
		o := Occasion{From: r.SampledAt, To: r.SampledAt, Known: r.FirstReported, Figure: r.Value, Broken: t.BrokenBy(r.Lab), Held: r.Status == sensor.LabHeld}
		if n := len(occasions); n > 0 {
			o.Previous = occasions[n-1].To
		}
		if !r.SampledFrom.IsZero() {
			o.From = r.SampledFrom
		}
		if r.Status != sensor.LabVoid {
			occasions = append(occasions, o)
		}
	}
	return occasions
}

// PeriodOccasions judges each period against its limit.
func PeriodOccasions(limit sensor.Limit, periods []Period) (occasions []Occasion) {
	for _, p := range periods {
		o := Occasion{From: p.From, To: p.To.Add(-1), Previous: p.From, Figure: p.Figure, Broken: limit.Breaks(p.Figure)}
		for _, day := range p.Days {
			for _, r := range day.Results {
				if o.Held = o.Held || r.Status == sensor.LabHeld; r.FirstReported.After(o.Known) {
					o.Known = r.FirstReported
				}
			}
		}
		occasions = append(occasions, o)
	}
	return occasions
}

// Lead reports whether a warning stood while the occasion was sampled and before it was known,
// and if so how long before it was known the first such warning began, at the earliest with the previous occasion.
func (w Warnings) Lead(o Occasion) (lead time.Duration, warned bool) {
	i := w.firstAfter(o.From)
	if i == len(w) || w[i].From.After(o.To) || !w[i].From.Before(o.Known) {
		return 0, false
	}
	return min(o.Known.Sub(w[i].From), o.Known.Sub(o.Previous)), true
}

// Record is how a set of warnings did.
type Record struct {
	Caught, Missed int
	// False counts the occasions that were warned of and kept the limit.
	False int
	// Lead is the median over those that were caught.
	Lead time.Duration
}

// Judge sets the warnings against the occasions.
func (w Warnings) Judge(occasions []Occasion) (r Record) {
	var leads []time.Duration
	for _, o := range occasions {
		switch lead, warned := w.Lead(o); {
		case warned && o.Broken:
			leads = append(leads, lead)
		case warned:
			r.False++
		case o.Broken:
			r.Missed++
		}
	}
	if r.Caught = len(leads); r.Caught > 0 {
		slices.Sort(leads)
		r.Lead = leads[r.Caught/2]
	}
	return r
}
