package estimator

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"softsensor/model/blend"
	"softsensor/model/drift"
	"softsensor/sensor"
	"softsensor/sensor/feature"
)

// ensemble is a model at work: its members and blend, brought up to date with
// the labs. Its state depends only on the model, the labs and the frames.
type ensemble struct {
	settings sensor.Settings
	history  History
	model    *Model
	// samples are the labs absorbed, one for each of rows and record.
	samples []sample
	rows    *drift.Rows
	record  []forecast
	members []follower
	// processes are the leading members that are such.
	processes []*drift.Process
	blend     *blend.Blend
	// filters follows the frames as training does, as far as the last lab.
	filters *feature.FilterBank
	// latest is the time of the newest sample, in lab intervals.
	latest float64
	// unfamiliar counts the labs since the fit whose inputs lay outside its experience.
	unfamiliar int
	// shift corrects the blend after a step change, until the members have caught up.
	shift float64
	said  []float64
}

// forecast records how a lab was forecast before it was known.
type forecast struct {
	// members has one number for each member, or is nil.
	members []float64
	// value is their blend, or NaN, and disagreement their variance around it.
	value, disagreement float64
	// after is the blend's state once this lab was known.
	after blendState
}

// blendState is what the blend has learnt from the labs up to some point.
type blendState struct {
	mix blend.Mix
	// low and high span the labs, and mean is their mean.
	low, high, mean float64
}

func (state blendState) combine(said []float64) (value, disagreement float64) {
	value = state.mix.Of(said)
	for k, w := range state.mix.Weights {
		disagreement += w * (said[k] - value) * (said[k] - value)
	}
	return state.allow(value), disagreement
}

// allow keeps an estimate from being negative if no lab is.
func (state blendState) allow(value float64) float64 {
	if state.low >= 0 {
		return max(value, 0)
	}
	return value
}

// newEnsemble conditions the model on the samples, whatever has become of those it was fitted on.
func newEnsemble(s sensor.Settings, h History, m *Model, samples []sample) (*ensemble, error) {
	e := &ensemble{settings: s, history: h, model: m, rows: &drift.Rows{Columns: m.Recipe.Columns()},
		filters: feature.NewFilterBank(s, m.Recipe, m.Trail), said: make([]float64, len(m.Members))}
	samples = m.relevant(samples)
	if len(samples) == 0 {
		return nil, errors.New("every lab that the model was fitted on has been withdrawn")
	}
	fitted := max(knownBy(samples, m.Record.Time.UnixNano()), 1)
	stored := make(map[feature.Window]int, len(m.Windows))
	for i, w := range m.Windows {
		stored[w] = i
	}
	forecasts := make([][]float64, fitted)
	for i, sample := range samples[:fitted] {
		if i < len(m.Windows) && sample.Window == m.Windows[i] && len(e.rows.X) == i*m.Recipe.Width() {
			// While the labs are as they were, the rows are the model's own and not a copy.
			e.rows.X, forecasts[i] = m.X[:(i+1)*m.Recipe.Width()], m.Forecasts[i]
			e.append(sample, nil)
		} else if row, ok := stored[sample.Window]; ok {
			e.append(sample, m.row(row))
			forecasts[i] = m.Forecasts[row]
		} else if err := e.appendFromHistory(sample); err != nil {
			return nil, err
		}
	}
	var prior []float64
	for _, member := range m.Members {
		f, err := member.follow(e.rows)
		if err != nil {
			return nil, fmt.Errorf("member %s: %w", member.Name, err)
		}
		if p, ok := f.(*drift.Process); ok && len(e.processes) == len(e.members) {
			e.processes = append(e.processes, p)
		}
		e.members, prior = append(e.members, f), append(prior, member.Prior)
	}
	e.blend = blend.New(prior)
	for _, f := range forecasts {
		e.enter(f)
	}
	return e, e.absorb(samples[fitted:])
}

// follow returns the model conditioned on the samples: e itself if it need only
// absorb new ones, and otherwise an ensemble made afresh.
func (e *ensemble) follow(samples []sample) (*ensemble, error) {
	relevant, known := e.model.relevant(samples), len(e.samples)
	if len(relevant) >= known && slices.Equal(relevant[:known], e.samples) && e.absorb(relevant[known:]) == nil {
		return e, nil
	}
	return newEnsemble(e.settings, e.history, e.model, samples)
}

func (e *ensemble) absorb(samples []sample) error {
	for _, s := range samples {
		if err := e.appendFromHistory(s); err != nil {
			return err
		}
		for _, m := range e.members {
			m.Absorb()
		}
		e.enter(e.forecasts(len(e.samples)-1, knownBy(e.samples, s.To)))
	}
	e.shift = 0
	if e.blend.Shifted() {
		var misses []float64
		for i := max(len(e.samples)-blend.ShiftLabs, 1); i < len(e.samples); i++ {
			misses = append(misses, e.samples[i].y-e.blend.Mix().Of(e.forecasts(i, i)))
		}
		// The smallest is right while the members are closing the gap themselves.
		e.shift = slices.MinFunc(misses, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	}
	return nil
}

// forecasts is what each member would have said of row i knowing only the first known rows, or nil.
func (e *ensemble) forecasts(i, known int) []float64 {
	if known == 0 {
		return nil
	}
	forecasts := make([]float64, len(e.members))
	for k, m := range e.members {
		forecasts[k] = m.Forecast(i, known)
	}
	if !standIn(forecasts) {
		return nil
	}
	return forecasts
}

func noNumber(v float64) bool { return !(math.Abs(v) < sensor.MaxValue*sensor.MaxValue) }

// standIn replaces what is no number by the median of the rest. It reports false if there is none.
func standIn(said []float64) bool {
	if !slices.ContainsFunc(said, noNumber) {
		return true
	}
	sound := slices.DeleteFunc(slices.Clone(said), noNumber)
	slices.Sort(sound)
	for k, v := range said {
		if noNumber(v) && len(sound) > 0 {
			said[k] = sound[len(sound)/2]
		}
	}
	return len(sound) > 0
}

func (e *ensemble) append(s sample, x []float64) {
	e.samples = append(e.samples, s)
	e.rows.Append(x, e.model.Recipe.LabTime(s.Window), s.y)
}

func (e *ensemble) appendFromHistory(s sample) error {
	if s.From < e.filters.Time {
		e.filters = feature.NewFilterBank(e.settings, e.model.Recipe, e.model.Trail)
	}
	row, values, err := e.filters.RowOf(e.history, s.Window)
	if err != nil {
		return err
	}
	if i, _ := e.model.Experience.Novelty(values, make([]float64, 2*len(values))); i >= 0 || e.model.Support.Unsupported(e.filters, nil) != nil {
		e.unfamiliar++
	}
	e.append(s, row)
	return nil
}

// outdated is the age, in lab intervals behind the newest sample, from which a
// lab that comes late says nothing about how well the members do now.
const outdated = 30

// enter scores the next sample's forecasts, which may be nil, and learns from them.
func (e *ensemble) enter(forecasts []float64) {
	i := len(e.record)
	s := e.samples[i]
	entry := forecast{value: math.NaN(), after: e.state(i)}
	after := &entry.after
	after.low, after.high, after.mean = min(after.low, s.y), max(after.high, s.y), after.mean+(s.y-after.mean)/float64(i+1)
	e.latest = max(e.latest, e.rows.T[i])
	if known := knownBy(e.samples, s.To); len(forecasts) > 0 && !slices.ContainsFunc(forecasts, noNumber) && known > 0 && e.latest-e.rows.T[i] < outdated {
		entry.members = forecasts
		entry.value, entry.disagreement = e.state(known).combine(forecasts)
		e.blend.Observe(forecasts, s.y)
		after.mix = e.blend.Mix()
	}
	e.record = append(e.record, entry)
}

// state is the blend's state with the first known labs.
func (e *ensemble) state(known int) blendState {
	if known == 0 {
		return blendState{mix: e.blend.Mix(), low: math.Inf(1), high: math.Inf(-1)}
	}
	return e.record[known-1].after
}

// now is the blend's state with every lab.
func (e *ensemble) now() blendState { return e.state(len(e.record)) }

// predict estimates from standardised features at frame t.
func (e *ensemble) predict(x []float64, t int64) (value, disagreement float64) {
	r, state := e.model.Recipe, e.now()
	at := r.LabTime(feature.Window{From: t - int64(r.Step), To: t})
	drift.PredictEach(e.said, e.processes, x, at)
	for k, m := range e.members {
		switch {
		case k < len(e.processes):
			e.said[k] += e.shift
		case state.mix.Weights[k] > 0:
			e.said[k] = m.Predict(x, at) + e.shift
		default:
			e.said[k] = 0
		}
	}
	if slices.ContainsFunc(e.said, noNumber) {
		for k, m := range e.members {
			e.said[k] = m.Predict(x, at) + e.shift
		}
		standIn(e.said)
	}
	return state.combine(e.said)
}
