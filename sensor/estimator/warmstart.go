package estimator

import (
	"context"
	"slices"
	"time"

	"softsensor/sensor/feature"
)

// warmStart is what a fit takes over from an earlier model: its settings as a
// start, and its record of forecasts made ahead of time. It may be empty.
type warmStart struct {
	model *Model
	// samples are the labs that it has absorbed, one for each forecast in record.
	samples []sample
	record  []forecast
}

// warmStart is safe to hand to a fit, since an ensemble only ever appends to these.
func (e *ensemble) warmStart() warmStart { return warmStart{e.model, e.samples, e.record} }

const (
	// seedShare is the share of the labs on which a forward pass first fits, to forecast the rest.
	seedShare = 0.7
	// recordLabs is how many forecasts are handed on; older ones have faded from the blend.
	recordLabs = 1000
	// ancestors is how many generations of models are searched for a warm start.
	ancestors = 3
	// seedLabs is how many forecasts a forward pass tries to gather.
	seedLabs = 100
)

// findWarmStart finds the newest ancestor that was fitted on today's settings and on
// labs that still stand. Without one, as after an import, it makes one from the
// earlier labs alone, so that the later labs get honest forecasts.
func (r *FitRequest) findWarmStart(ctx context.Context) (past warmStart, incumbent bool) {
	digest, maxRows := modelDigest(r.settings, r.target.Name), r.settings.Model.MaxRows
	m := r.parent
	for range ancestors {
		if m == nil || m.Record.SettingsDigest != digest || 2*m.Record.Rows < min(len(r.samples), maxRows) {
			break
		}
		if !m.Record.Time.After(r.asOf) && matches(&m.Record, r.samples, maxRows) && !r.changes.Outdate(&m.Record) {
			if m == r.served.model {
				return r.served, true
			}
			if e, err := newEnsemble(r.settings, r.history, m, r.samples); err == nil {
				return e.warmStart(), true
			}
		}
		if m.Parent == "" {
			break
		}
		m, _ = r.history.Model(m.Parent) // one that cannot be read is as good as gone
	}

	none := warmStart{model: &Model{}}
	cut := len(r.samples) - int((1-seedShare)*float64(min(len(r.samples), maxRows)))
	if r.seeded >= seedLabs || cut < MinLabs || cut == len(r.samples) {
		return none, false
	}
	earlier := *r
	earlier.asOf = time.Unix(0, r.samples[cut-1].known).UTC()
	earlier.samples = r.samples[:knownBy(r.samples, r.samples[cut-1].known)]
	if len(earlier.samples) == len(r.samples) {
		return none, false
	}
	earlier.labs, earlier.parent, earlier.seeded = r.labs-len(r.samples)+len(earlier.samples), nil, r.seeded+len(r.samples)-cut
	seed := earlier.Run(ctx)
	if seed.Model == nil {
		return none, false
	}
	followed, err := seed.ready.follow(r.samples)
	if err != nil {
		return none, false
	}
	return followed.warmStart(), false
}

// forecastsFor returns the forecasts of m's training labs, by m's members. A
// member that is new is credited with the median of the others' forecasts.
func (h warmStart) forecastsFor(m *Model) [][]float64 {
	forecasts := make([][]float64, len(m.Windows))
	said := map[feature.Window][]float64{}
	for i := max(len(h.record)-recordLabs, 0); i < len(h.record); i++ {
		said[h.samples[i].Window] = h.record[i].members
	}
	for i, w := range m.Windows {
		earlier := said[w]
		if earlier == nil {
			continue
		}
		for _, member := range m.Members {
			if k := h.model.memberIndex(member.Name); k >= 0 {
				forecasts[i] = append(forecasts[i], earlier[k])
			} else {
				forecasts[i] = append(forecasts[i], slices.Sorted(slices.Values(earlier))[len(earlier)/2])
			}
		}
	}
	return forecasts
}
