// Package estimator serves and refits the model of one target.
package estimator

import (
	"cmp"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// Estimator estimates one target. All its state follows from the stored labs,
// frames, estimates and model, so Restore resumes exactly where it stopped.
// It is not safe for concurrent use.
type Estimator struct {
	settings sensor.Settings
	target   sensor.Target
	history  History
	digest   string
	// last is the latest frame.
	last int64

	// waiting holds the revisions that do not count yet, in order of report unless unsorted is set.
	waiting  []sensor.Lab
	unsorted bool
	book     lab.Book
	// samples are the usable labs that have sensor data, as they became known,
	// and entries their results. counted also has the held ones, so that a typo
	// does not shift the refits.
	samples, counted []sample
	entries          []*lab.Entry
	joins            map[window]*labJoin
	// unjoined counts the usable labs without sensor data.
	unjoined int
	// dirty is set while the above lag behind the book, or the ensemble behind them.
	dirty   bool
	results []sensor.Result
	score   *sensor.Score

	model       *Model
	pinned      bool
	lastFit     *sensor.FitRecord
	labsChanged bool
	// working is nil when no model can serve; trouble then says why, if there is a model.
	working     *ensemble
	trouble     string
	live        *bank
	calibration calibration

	// x holds the features of the latest estimate, if estimated is set.
	x, scratch []float64
	estimated  bool
}

// New returns an estimator with no labs and no model. The target must be in the settings.
func New(s sensor.Settings, target string, h History) *Estimator {
	return &Estimator{settings: s, target: s.Targets[s.TargetIndex(target)], history: h, joins: map[window]*labJoin{}, digest: modelDigest(s, target),
		calibration: calibration{reach: errorShape.Quantile((1 + s.Model.Coverage) / 2)}}
}

// Recovery is the stored state of one target.
type Recovery struct {
	LastFrame time.Time
	// Labs holds every revision, in order of arrival. Those of other targets are passed over.
	Labs []sensor.Lab
	// Model is the one to serve, or nil. While it is Pinned no other takes over.
	Model  *Model
	Pinned bool
	// LastFit is the record stored last, whatever its outcome, or nil.
	LastFit *sensor.FitRecord
}

// Restore replaces the estimator's state. It is a load, never a refit.
func (e *Estimator) Restore(r Recovery) error {
	*e = *New(e.settings, e.target.Name, e.history)
	e.lastFit = r.LastFit
	for _, l := range r.Labs {
		e.AddLab(l)
	}
	now := r.LastFrame
	if !now.IsZero() {
		e.last = now.UnixNano()
	}
	if r.Model != nil {
		e.serve(r.Model, nil)
		// A pin on a model that cannot serve would mean no estimates for good.
		e.pinned = r.Pinned && e.live != nil
		if r.Model.Record.Time.After(now) {
			now = r.Model.Record.Time
		}
	}
	if r.LastFit != nil && r.LastFit.Time.After(now) {
		now = r.LastFit.Time
	}
	e.dirty = true
	return e.admit(now)
}

// AddLab takes a revision for any target. It counts from its ReportedAt.
func (e *Estimator) AddLab(l sensor.Lab) {
	if l.Target != e.target.Name {
		return
	}
	n := len(e.waiting)
	e.unsorted = e.unsorted || n > 0 && e.waiting[n-1].ReportedAt.After(l.ReportedAt)
	e.waiting = append(e.waiting, l)
}

// Model returns the serving model, or nil.
func (e *Estimator) Model() *Model {
	if e.live == nil {
		return nil
	}
	return e.model
}

// Results returns the target's results that count by now, by sample time. The caller must not change them.
func (e *Estimator) Results() []sensor.Result {
	if e.results == nil {
		e.results = e.book.Results()
	}
	return e.results
}

// serve makes m the serving model; ready may hold it already conditioned.
func (e *Estimator) serve(m *Model, ready *ensemble) {
	e.model, e.working, e.live, e.trouble, e.dirty = m, nil, nil, "", true
	if fits, why := m.Serves(e.settings); fits == Unusable {
		e.trouble = why
		return
	}
	if len(e.x) != m.Recipe.width() {
		e.x, e.estimated = make([]float64, m.Recipe.width()), false
	}
	e.scratch = make([]float64, 3*len(m.Recipe.Inputs))
	e.working, e.live = ready, newBank(e.settings, m.Recipe, m.Live)
	e.live.rebuilt = true
}

// admit lets the labs count that are known at now, and brings the ensemble up to date.
func (e *Estimator) admit(now time.Time) error {
	if e.unsorted {
		slices.SortStableFunc(e.waiting, func(a, b sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		e.unsorted = false
	}
	// A lab waits until the frame of its sample is history.
	horizon := min(e.last, now.Add(-e.settings.Step).UnixNano())
	var due, early []sensor.Lab
	reported := 0
	for ; reported < len(e.waiting) && !e.waiting[reported].ReportedAt.After(now); reported++ {
		if l := e.waiting[reported]; l.SampledAt.IsZero() || windowOf(e.settings, l).To <= horizon {
			due = append(due, l)
		} else {
			early = append(early, l)
		}
	}
	if len(due) > 0 {
		e.waiting = e.waiting[len(due):]
		copy(e.waiting, early)
		e.book.Add(due...)
		e.dirty, e.results, e.score = true, nil, nil
	}
	if !e.dirty {
		return nil
	}
	if err := e.collectSamples(); err != nil {
		return err
	}
	e.checkLabs()
	e.dirty = false
	e.condition()
	return nil
}

// join reads what history holds for a lab, once.
func (e *Estimator) join(l sensor.Lab) (*labJoin, error) {
	if join := e.joins[windowOf(e.settings, l)]; join != nil {
		return join, nil
	}
	join, err := joinLab(e.settings, e.history, l)
	if err == nil {
		e.joins[join.window] = join
	}
	return join, err
}

func (e *Estimator) collectSamples() error {
	s := e.settings
	type joined struct {
		sample
		entry *lab.Entry
	}
	all := make([]joined, 0, len(e.book.Entries()))
	e.unjoined = 0
	for _, entry := range e.book.Entries() {
		if entry.Status == sensor.LabVoid {
			continue
		}
		join, err := e.join(entry.Lab)
		if err != nil {
			return err
		}
		if !join.trainable {
			e.unjoined++
			continue
		}
		w := join.window
		all = append(all, joined{sample{w, max(entry.FirstReported.UnixNano(), w.To+int64(s.Step)), entry.Working()}, entry})
	}
	slices.SortStableFunc(all, func(a, b joined) int { return cmp.Compare(a.known, b.known) })
	// A running fit still reads the old samples.
	e.samples, e.counted, e.entries = make([]sample, 0, len(all)), e.counted[:0], e.entries[:0]
	for _, j := range all {
		if e.counted = append(e.counted, j.sample); j.entry.Teaches() {
			e.samples, e.entries = append(e.samples, j.sample), append(e.entries, j.entry)
		}
	}
	return nil
}

// condition makes the ensemble reflect the samples. If it cannot, the estimates
// say why, and it is tried again with the next lab or model.
func (e *Estimator) condition() {
	if e.live == nil {
		return
	}
	err := func() (err error) {
		defer recoverAs(&err)
		if e.working != nil {
			e.working, err = e.working.follow(e.samples)
		} else {
			e.working, err = newEnsemble(e.settings, e.history, e.model, e.samples)
		}
		return err
	}()
	if err != nil {
		e.working, e.trouble = nil, err.Error()
		return
	}
	e.calibrate()
}
