package estimator

import (
	"softsensor/sensor"
	"softsensor/sensor/feature"
)

// servingModel is the model that makes the estimates, with what it has learnt since its fit.
type servingModel struct {
	settings sensor.Settings
	history  History

	model *Model
	// filters is nil when there is no model that suits the settings, and ensemble
	// whenever none can serve. If there is a model, trouble then says why.
	filters     *feature.FilterBank
	ensemble    *ensemble
	trouble     string
	adjustment  adjustment
	calibration calibration

	// x holds the features of the latest estimate, if estimated is set.
	x, scratch []float64
	estimated  bool
}

// serve lets m take over; ready may hold it already conditioned.
func (s *servingModel) serve(m *Model, ready *ensemble) {
	s.model, s.ensemble, s.filters, s.trouble = m, nil, nil, ""
	if fits, why := m.Serves(s.settings); fits == Unusable {
		s.trouble = why
		return
	}
	if len(s.x) != m.Recipe.Width() {
		s.x, s.estimated = make([]float64, m.Recipe.Width()), false
	}
	s.scratch = make([]float64, 3*len(m.Recipe.Inputs))
	s.ensemble, s.filters = ready, feature.NewFilterBank(s.settings, m.Recipe, m.Live)
	s.filters.Impute = true
}

// condition makes the ensemble reflect the labs. If it cannot, the estimates
// say why, and it is tried again with the next lab or model.
func (s *servingModel) condition(labs *labSet) {
	if s.filters == nil {
		return
	}
	err := func() (err error) {
		defer recoverAs(&err)
		if s.ensemble != nil {
			s.ensemble, err = s.ensemble.follow(labs.samples)
		} else {
			s.ensemble, err = newEnsemble(s.settings, s.history, s.model, labs.samples)
		}
		if err == nil {
			s.adjustment.follow(s.ensemble, &labs.others)
		}
		return err
	}()
	if err != nil {
		s.ensemble, s.trouble = nil, err.Error()
		return
	}
	s.calibration = calibrate(labs, s.adjustment.forecasts, s.settings.Model.Coverage)
}

// push brings the filters up to the frame, from wherever a new model's had got to.
func (s *servingModel) push(f sensor.Frame) error {
	if s.filters == nil {
		return nil
	}
	err := s.filters.CatchUp(s.history, f.Time.Add(-s.settings.Step).UnixNano())
	if err == nil {
		s.filters.Push(f)
	}
	return err
}

// estimate needs an ensemble, and the frame pushed.
func (s *servingModel) estimate(f sensor.Frame, target sensor.Target, labs *labSet) sensor.Estimate {
	estimate, evidence := sensor.NoEstimate(f.Time, target.Name), evidence{f, s, labs}
	if estimate.Model, estimate.Reasons = s.model.Record.ID, evidence.refusal(); estimate.Reasons != nil {
		return estimate
	}
	s.filters.Row(s.x)
	said := s.adjustment.predict(s.x, f.Time.UnixNano())
	if noNumber(said.value + said.spread) {
		estimate.Reasons = sensor.Reasons{{Cause: sensor.NoNumber}}
		return estimate
	}
	estimate.Value, estimate.Spread = said.value, said.spread
	evidence.judge(&estimate, target)
	s.calibration.apply(&estimate, target, s.ensemble.now().low >= 0)
	return estimate
}
