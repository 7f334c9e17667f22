package estimator

import (
	"fmt"
	"time"

	"softsensor/model/blend"
	"softsensor/sensor"
)

// MinLabs is how many labs with sensor data a first model needs.
const MinLabs = 8

const (
	// minFreshLabs is the fewest new labs that bring a refit by their number.
	minFreshLabs = 2
	// unfamiliarLabs is how many labs from outside a model's experience make it worth widening.
	unfamiliarLabs = 3
	// correctedLabs is by how many the count of past labs may change in a correction. More is an import.
	correctedLabs = 2
	// backlog is how far the frames may lag behind the last fit before the clock must have been set back.
	backlog = 24 * time.Hour
)

// refitPolicy decides when a target is fitted again.
type refitPolicy struct {
	settings sensor.Settings
	// digest is that of today's settings.
	digest string
	// last is the latest fit, whatever its outcome, and labsChanged is set if its labs are no longer as it saw them.
	last        *sensor.FitRecord
	labsChanged bool
	changes     sensor.FrameChanges
}

func (p *refitPolicy) checkLabs(labs *labSet) {
	p.labsChanged = p.last != nil && !matches(p.last, labs.samples, p.settings.Model.MaxRows)
}

// due says why a fit is due at now and as of when it is to be made. The trigger is empty if none is.
func (p *refitPolicy) due(now time.Time, labs *labSet, serving *servingModel) (asOf time.Time, trigger string) {
	switch {
	case len(labs.samples) < MinLabs:
		return now, ""
	case p.last == nil:
		return now, "first fit"
	case p.last.SettingsDigest != p.digest:
		return now, "the settings changed"
	case p.last.Time.Sub(now) > backlog+p.settings.Step:
		return now, "the clock was set back"
	case p.changes.Outdate(p.last):
		return sensor.Later(now, p.last.Time), "the stored readings changed"
	case p.last.Time.After(now):
		return now, "" // a backlog is catching up with a fit that was asked for
	case !p.labsChanged:
		return now, p.byNewLabs(now, labs.freshSince(p.last.Time), serving)
	}
	// Repeating the last fit on the corrected labs gives the model that there would have been.
	if gained := labs.countBy(p.last.Time) - p.last.Labs; max(gained, -gained) <= correctedLabs && len(labs.samplesBy(p.last.Time)) >= MinLabs {
		return p.last.Time, "an earlier lab was added or corrected"
	}
	return now, "the history changed"
}

func (p *refitPolicy) byNewLabs(now time.Time, fresh int, serving *servingModel) (trigger string) {
	m := p.settings.Model
	wanted := m.RefitLabs
	if wanted == 0 {
		wanted = max(int(float64(p.last.Rows)*growth(m.Method)), minFreshLabs)
	}
	switch {
	case fresh >= wanted:
		return fmt.Sprintf("%d new labs", fresh)
	case fresh > 0 && serving.ensemble == nil:
		return "no model is serving"
	case fresh > blend.ShiftLabs && serving.ensemble.blend.Shifted():
		return "the labs have shifted"
	case m.RefitLabs == 0 && fresh >= unfamiliarLabs && serving.ensemble.unfamiliar >= unfamiliarLabs:
		return "labs were taken under unfamiliar conditions"
	case fresh > 0 && m.RefitEvery > 0 && now.Sub(p.last.Time) >= m.RefitEvery:
		return "the period has passed"
	case serving.model == nil && p.last.Outcome == sensor.Promoted:
		return "the stored model was lost"
	}
	return ""
}

// matches reports whether the labs are still as the fit saw them.
func matches(r *sensor.FitRecord, samples []sample, maxRows int) bool {
	return r.LabsDigest == digestSamples(newest(samples[:knownBy(samples, r.Time.UnixNano())], maxRows))
}

func newest[T any](s []T, n int) []T { return s[max(len(s)-n, 0):] }
