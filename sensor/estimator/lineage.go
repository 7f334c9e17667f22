package estimator

import (
	"context"
	"slices"
)

// heritage is what a fit takes over from an earlier model: its settings as a
// start, and its record of forecasts made ahead of time. It may be empty.
type heritage struct {
	model *Model
	// samples are the labs that it has absorbed, one for each ledger entry.
	samples []sample
	ledger  []ledgerEntry
}

// heritage is safe to hand to a fit, since an ensemble only ever appends to these.
func (e *ensemble) heritage() heritage { return heritage{e.model, e.samples, e.ledger} }

const (
	// seedShare is the share of the labs on which a forward pass first fits, to forecast the rest.
	seedShare = 0.7
	// ledgerLabs is how many forecasts are handed on; older ones have faded from the blend.
	ledgerLabs = 400
	// seedLabs is how many forecasts a forward pass tries to gather.
	seedLabs = 100
)

// inherit finds the newest ancestor that was fitted on today's settings and on
// labs that still stand. Without one, as after an import, it makes one from the
// earlier labs alone, so that the later labs get honest forecasts.
func (r *FitRequest) inherit(ctx context.Context) (past heritage, incumbent bool) {
	digest, maxRows := modelDigest(r.settings, r.target.Name), r.settings.Model.MaxRows
	m := r.parent
	for range 3 {
		if m == nil || m.Record.SettingsDigest != digest || 2*m.Record.Rows < min(len(r.samples), maxRows) {
			break
		}
		if !m.Record.Time.After(r.asOf) && fittedOn(&m.Record, r.samples, maxRows) {
			if m == r.served.model {
				return r.served, true
			}
			if e, err := newEnsemble(r.settings, r.history, m, r.samples); err == nil {
				return e.heritage(), true
			}
		}
		if m.Parent == "" {
			break
		}
		m, _ = r.history.Model(m.Parent) // one that cannot be read is as good as gone
	}

	none := heritage{model: &Model{}}
	cut := len(r.samples) - int((1-seedShare)*float64(min(len(r.samples), maxRows)))
	if r.seeded >= seedLabs || cut < MinLabs || cut == len(r.samples) {
		return none, false
	}
	earlier := *r
	earlier.asOf = instant(r.samples[cut-1].known)
	earlier.samples = r.samples[:knownBy(r.samples, r.samples[cut-1].known)]
	if len(earlier.samples) == len(r.samples) {
		return none, false
	}
	earlier.labs, earlier.parent, earlier.seeded = len(earlier.samples), nil, r.seeded+len(r.samples)-cut
	seed := earlier.Run(ctx)
	if seed.Model == nil {
		return none, false
	}
	followed, err := seed.ready.follow(r.samples)
	if err != nil {
		return none, false
	}
	return followed.heritage(), false
}

// forecastsFor returns the forecasts of m's training labs, by m's members. A
// member that is new is credited with the median of the others' forecasts.
func (h heritage) forecastsFor(m *Model) [][]float64 {
	forecasts := make([][]float64, len(m.Windows))
	said := map[window][]float64{}
	for i := max(len(h.ledger)-ledgerLabs, 0); i < len(h.ledger); i++ {
		said[h.samples[i].window] = h.ledger[i].forecasts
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
