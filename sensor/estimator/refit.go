package estimator

import (
	"errors"
	"fmt"
	"time"

	"softsensor/model/blend"
	"softsensor/sensor"
)

// MinLabs is how many labs with sensor data a first model needs.
const MinLabs = 8

// unfamiliarLabs is how many labs from outside a model's experience make it worth widening.
const unfamiliarLabs = 3

// DueFit returns the fit that is due at now, or nil.
func (e *Estimator) DueFit(now time.Time) *FitRequest {
	if e.admit(now) != nil || len(e.samples) < MinLabs {
		return nil
	}
	last, m := e.lastFit, e.settings.Model
	if last == nil {
		return e.request(now, "first fit")
	}
	if last.SettingsDigest != e.digest {
		return e.request(now, "the settings changed")
	}
	if ahead := last.Time.Sub(now); ahead > 24*time.Hour+e.settings.Step {
		return e.request(now, "the clock was set back")
	} else if ahead > 0 {
		return nil // a backlog is catching up with a fit that was asked for
	}
	if e.labsChanged {
		// Repeating the last fit on the corrected labs gives the model that there would have been.
		if then := e.countedBy(last.Time); max(then-last.Labs, last.Labs-then) <= 2 && knownBy(e.samples, last.Time.UnixNano()) >= MinLabs {
			return e.request(last.Time, "a lab was corrected")
		}
		return e.request(now, "the history changed")
	}
	fresh, wanted := len(e.counted)-e.countedBy(last.Time), m.RefitLabs
	if wanted == 0 {
		wanted = max(int(float64(last.Rows)*growth(m.Method)), 2)
	}
	switch {
	case fresh >= wanted:
		return e.request(now, fmt.Sprintf("%d new labs", fresh))
	case fresh > 0 && e.working == nil:
		return e.request(now, "no model is serving")
	case fresh > blend.ShiftLabs && e.working.blend.Shifted():
		return e.request(now, "the labs have shifted")
	case m.RefitLabs == 0 && fresh >= unfamiliarLabs && e.working.unfamiliar >= unfamiliarLabs:
		return e.request(now, "labs were taken under unfamiliar conditions")
	case fresh > 0 && m.RefitEvery > 0 && now.Sub(last.Time) >= m.RefitEvery:
		return e.request(now, "the period has passed")
	case e.model == nil && last.Outcome == sensor.Promoted:
		return e.request(now, "the stored model was lost")
	}
	return nil
}

// ForceFit returns a fit on every lab known at now, in which the learners search for their settings afresh.
func (e *Estimator) ForceFit(now time.Time) (*FitRequest, error) {
	if err := e.admit(now); err != nil {
		return nil, err
	}
	if len(e.samples) < MinLabs {
		return nil, errors.New(e.tooFewLabs().String())
	}
	r := e.request(now, "asked for")
	r.search = true
	return r, nil
}

func (e *Estimator) request(asOf time.Time, trigger string) *FitRequest {
	r := &FitRequest{settings: e.settings, history: e.history, target: e.target, asOf: asOf.UTC(), trigger: trigger,
		samples: e.samples[:knownBy(e.samples, asOf.UnixNano())], labs: e.countedBy(asOf), parent: e.model}
	if e.working != nil && len(r.samples) == len(e.samples) {
		r.served = e.working.heritage()
	}
	return r
}

func (e *Estimator) countedBy(t time.Time) int { return knownBy(e.counted, t.UnixNano()) }

// Install notes the fit's outcome. Its model takes over if it was promoted and nothing is pinned.
func (e *Estimator) Install(f Fit) {
	e.lastFit = &f.Record
	if f.Record.Outcome == sensor.Promoted && f.Model != nil && !e.pinned {
		e.serve(f.Model, f.ready)
	}
	e.checkLabs()
}

// checkLabs notes whether the labs of the last fit are still as it saw them.
func (e *Estimator) checkLabs() {
	e.labsChanged = e.lastFit != nil && !fittedOn(e.lastFit, e.samples, e.settings.Model.MaxRows)
}

func fittedOn(r *sensor.FitRecord, samples []sample, maxRows int) bool {
	return r.LabsDigest == digestSamples(newest(samples[:knownBy(samples, r.Time.UnixNano())], maxRows))
}

func newest[T any](s []T, n int) []T { return s[max(len(s)-n, 0):] }

func (e *Estimator) tooFewLabs() sensor.Reason {
	return sensor.Reason{Cause: sensor.NeedsLabs, Count: MinLabs - len(e.samples), Unused: e.unjoined}
}
