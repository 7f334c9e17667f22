package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
)

// needRefit changes the settings so that the stored models serve on, and a refit is due.
func (r *rig) needRefit() *rig {
	r.settings.Sensor.Model.MaxRows--
	return r
}

// stallFits makes the daemon's fits last until it stops.
func (r *rig) stallFits() *rig {
	r.options.fit = func(request *estimator.FitRequest, ctx context.Context) estimator.Fit {
		<-ctx.Done()
		return request.Run(ctx)
	}
	return r
}

func TestFailingLearnerCannotStopEstimates(t *testing.T) {
	t.Parallel()
	for reason, fit := range map[string]func(testing.TB){
		"did not finish": func(t testing.TB) { <-t.Context().Done() },
		"crashed":        func(testing.TB) { panic("a fault in a learner") },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).seed().needRefit()
			r.options.fit = func(*estimator.FitRequest, context.Context) estimator.Fit { fit(t); return estimator.Fit{} }
			if reason == "did not finish" {
				r.options.fitTimeout = 100 * time.Millisecond
			}
			first := r.start().tick()
			s := r.await("both fits to fail", func(s status.Snapshot) bool {
				return s.Counters.FailedFits == 2 && s.Targets[1].Fits[0].Outcome == sensor.Failed
			})
			if got := s.Targets[1].Fits[0].Reason; !strings.Contains(got, reason) {
				t.Errorf("the record says %q", got)
			}
			r.stop()
			if p := r.start().tick(); p.Value == nil || p.Model != first.Model || r.status().Counters.Fits != 0 {
				t.Errorf("after a restart: %+v and %d fits", p, r.status().Counters.Fits)
			}
		})
	}
}

func TestFailedFitIsTriedAgainOnlyWithNewLabs(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().needRefit()
	r.settings.Sensor.Model.RefitLabs = 2
	r.options.fit = func(request *estimator.FitRequest, _ context.Context) estimator.Fit {
		return request.Failure(errors.New("no luck"))
	}
	r.start().await("both fits to fail", func(s status.Snapshot) bool { return s.Counters.FailedFits == 2 })
	for range 2 {
		at := r.tick().Time
		r.tick()
		if s := r.status(); s.Counters.Fits != 2 || s.Targets[0].Fitting {
			t.Fatalf("a fit was tried again: %+v", s.Counters)
		}
		r.sendLabs([]sensor.Lab{{Target: "cod", SampledAt: at, ReportedAt: r.clock.Now(), Value: 61}})
	}
	r.await("the labs", func(s status.Snapshot) bool { return s.Counters.Labs == 2 })
	r.tick()
	r.await("the next try", func(s status.Snapshot) bool { return s.Counters.Fits == 3 })
}

func TestEstimatesGoOnDuringAFitAndAStopDoesNotFailIt(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().needRefit().stallFits()
	r.start().await("the fit", func(s status.Snapshot) bool { return s.Targets[0].Fitting })
	old := r.tick()
	r.wantNumber(old)
	r.stop()
	r.options.fit = nil
	r.start().await("both fits", func(s status.Snapshot) bool { return s.Counters.Fits == 2 && s.Counters.FailedFits == 0 })
	if p := r.tick(); p.Model == old.Model {
		t.Errorf("the old model still serves: %+v", p)
	}
}

func TestFitThatKeepsKillingTheProcessIsGivenUp(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().needRefit().stallFits()
	marker := filepath.Join(r.settings.Store.Dir, "fitting-cod")
	for range mostDeaths {
		// What a fit has on disk while it runs is what a death leaves behind.
		var left []byte
		before, _ := os.ReadFile(marker)
		r.start().await("the fit", func(status.Snapshot) bool {
			left, _ = os.ReadFile(marker)
			return len(left) > 0 && string(left) != string(before)
		})
		r.stop()
		must(t, os.WriteFile(marker, left, 0o600))
	}
	r.start().await("the fit to be given up", func(s status.Snapshot) bool { return strings.Contains(s.Targets[0].Fits[0].Reason, "died") })
	r.wantNumber(r.tick())
}

func TestReplayStandsStillOnceAStopHasCutAFitShort(t *testing.T) {
	session := &shared{time: &dataTime{}}
	e := &engine{shared: session, framer: &framer{aligner: align.New(sensor.Settings{Step: time.Minute}), ready: make([]sensor.Frame, 1)},
		fitter: &fitter{shared: session, inStep: true, running: &plant.Target{}, done: make(chan estimator.Fit, 1)}}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	e.fitter.fitted(stopped, estimator.Fit{})
	if e.work(stopped) || len(e.framer.ready) != 1 {
		t.Error("a frame was estimated without the fit before it")
	}
	e.fitter.abandon()
}
