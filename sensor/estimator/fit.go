package estimator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/model"
	"softsensor/sensor"
	"softsensor/sensor/feature"
)

// FitRequest holds all that a fit needs, so that it can run on any goroutine.
type FitRequest struct {
	settings sensor.Settings
	history  History
	changes  sensor.FrameChanges
	target   sensor.Target
	asOf     time.Time
	trigger  string
	// search makes the learners look for their settings afresh.
	search bool
	// samples are the usable labs known at asOf; labs also counts the held ones.
	samples []sample
	labs    int
	parent  *Model
	// served is the parent's warm start, if the estimator had it at hand for these samples.
	served warmStart
	// seeded counts the labs that later stages of a forward pass will forecast.
	seeded int
}

// Fit is the outcome of a request.
type Fit struct {
	Record sensor.FitRecord
	// Model is nil if the fit failed.
	Model *Model
	// ready saves the estimating path the work of conditioning the model.
	ready *ensemble
}

func (r *FitRequest) record() sensor.FitRecord {
	samples := newest(r.samples, r.settings.Model.MaxRows)
	record := sensor.FitRecord{Target: r.target.Name, Method: r.settings.Model.Method, Time: r.asOf, Trigger: r.trigger,
		Labs: r.labs, Rows: len(samples), LabsDigest: digestSamples(samples), SettingsDigest: modelDigest(r.settings, r.target.Name)}
	identity := fmt.Appendln(nil, record.Target, record.Time.UnixNano(), record.LabsDigest, record.SettingsDigest)
	if record.Revision = r.changes.Revision(); record.Revision != 0 {
		identity = fmt.Appendln(identity, record.Revision)
	}
	record.ID = digest(identity)[:10]
	return record
}

// Failure is the outcome of a fit that did not finish.
func (r *FitRequest) Failure(cause error) Fit {
	record := r.record()
	record.Outcome, record.Reason = sensor.Failed, cause.Error()
	return Fit{Record: record}
}

// heldValues bounds the frames that HoldFrames keeps, to about 10 MB.
const heldValues, frameOverhead = 1 << 20, 10

// HoldFrames reads the frames up to the last into memory, since a fit goes through them several times. A daemon would rather save the room.
func (r *FitRequest) HoldFrames(last time.Time) error {
	s, recent := r.settings, feature.Recent{Earlier: r.history}
	most := heldValues / (len(s.Inputs) + frameOverhead)
	after := newest(r.samples, s.Model.MaxRows)[0].Start()
	if int64(last.Sub(after)/s.Step) > int64(most) {
		after = last.Add(-time.Duration(most) * s.Step)
	}
	err := r.history.Frames(after, r.asOf, func(f sensor.Frame) { recent.Held = append(recent.Held, f.Clone()) })
	r.history = heldHistory{r.history, recent}
	return err
}

type heldHistory struct {
	History
	recent feature.Recent
}

func (h heldHistory) Frames(after, until time.Time, visit func(sensor.Frame)) error {
	return h.recent.Frames(after, until, visit)
}

// Run fits a model and decides whether it should take over. It never panics.
func (r *FitRequest) Run(ctx context.Context) Fit {
	fit, err := r.run(ctx)
	if err != nil {
		return r.Failure(err)
	}
	return fit
}

func recoverAs(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

func (r *FitRequest) run(ctx context.Context) (fit Fit, err error) {
	defer recoverAs(&err)
	s, samples := r.settings, newest(r.samples, r.settings.Model.MaxRows)
	m := &Model{Record: r.record(), Unit: r.target.Unit, Seed: fitSeed, Since: samples[0].known, MaxRows: s.Model.MaxRows}
	past, incumbent := r.findWarmStart(ctx)
	if incumbent {
		m.Parent = past.model.Record.ID
	}
	var values []float64
	for _, sample := range samples {
		m.Windows, values = append(m.Windows, sample.Window), append(values, sample.y)
	}
	t, err := feature.Train(ctx, s, r.history, m.Windows, values, r.asOf.UnixNano(), past.model.Recipe)
	if err != nil {
		return Fit{}, err
	}
	m.Recipe, m.X, m.Trail, m.Live, m.Experience, m.Support = t.Recipe, t.X, t.AtLastLab, t.AtLastFrame, t.Experience, t.Support
	if err := r.fitMembers(ctx, m, newTraining(m, samples), past.model); err != nil {
		return Fit{}, err
	}
	m.Forecasts = past.forecastsFor(m)
	ready, err := newEnsemble(s, r.history, m, r.samples)
	if err != nil {
		return Fit{}, err
	}
	m.Record.RMSE, m.Record.LastLabRMSE = ready.recentErrors()
	m.Record.Outcome, m.Record.Reason = judge(ready, past.record, incumbent, t.Recent)
	return Fit{m.Record, m, ready}, nil
}

// searchGrowth is the share of new labs at which learners search for their settings
// again. That costs far more than a fit, and the settings change slowly.
const searchGrowth = 0.5

func (r *FitRequest) fitMembers(ctx context.Context, m *Model, t *training, parent *Model) error {
	m.Searched = parent.Searched
	retune := r.search || r.labs < m.Searched || float64(r.labs-m.Searched) >= searchGrowth*float64(min(m.Searched, len(t.samples)))
	if retune {
		m.Searched = r.labs
	}
	t.turnedOver = r.labs >= 2*len(t.samples)
	specs := slices.DeleteFunc(slices.Clone(membersOf(r.settings.Model.Method)), func(m memberSpec) bool { return len(t.samples) < m.rows })
	failures := make([]error, len(specs))
	each := ctx
	if len(specs) > 1 {
		each = model.OnOneCore(ctx) // the members already share the cores
	}
	fits, err := model.Parallel(ctx, len(specs), func(k int) (fit memberFit, _ error) {
		if i := parent.memberIndex(specs[k].name); i >= 0 {
			fit = parent.Members[i]
		}
		fit, failures[k] = specs[k].fit(each, t, fit, retune)
		return fit, context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	for k, fit := range fits {
		if failures[k] != nil {
			m.Record.Dropped = append(m.Record.Dropped, fmt.Sprintf("%s: %v", specs[k].name, failures[k]))
		} else {
			m.Members = append(m.Members, fit)
		}
	}
	if !slices.ContainsFunc(m.Members, func(f memberFit) bool { return f.Kernel != nil || f.Predictor != nil }) {
		return errors.New("every learner failed: " + strings.Join(m.Record.Dropped, "; "))
	}
	return nil
}

func (m *Model) memberIndex(name string) int {
	return slices.IndexFunc(m.Members, func(f memberFit) bool { return f.Name == name })
}
