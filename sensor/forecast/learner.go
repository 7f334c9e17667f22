package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model/ridge"
	"softsensor/sensor"
)

// rowMemory is how many training rows the regression remembers.
const rowMemory = 4000

// sample is a lab on the grid. It covers the ticks from first to last, and is learnt at due.
type sample struct {
	*sensor.Lab
	first, last, due int64
}

// learner takes ticks and labs in time order. Its state is a function of them alone.
type learner struct {
	grid
	features   *features
	regression *ridge.Regression
	standIn    *standIn
	horizons   []*horizon
	labs       labLevels
	past       past
	// waiting holds the samples that are not due yet, in the order in which they will be learnt.
	waiting []sample
	// last is the latest tick taken, and taught the tick up to which examples have been learnt from.
	last, taught int64

	// changes holds the predictions for the latest row; members and row are room to work in.
	changes, row []float64
	members      members
}

func newLearner(s sensor.Settings, g grid) *learner {
	x := newFeatures(s, g)
	l := &learner{grid: g, features: x, regression: ridge.New(x.penalties, len(g.leads), rowMemory),
		standIn: newStandIn(x.penalties[:x.fromFrames]), past: newPast(g), changes: make([]float64, len(g.leads))}
	for _, ahead := range s.Horizons {
		l.horizons = append(l.horizons, newHorizon(ahead, s.Model.Coverage))
	}
	return l
}

func (l *learner) expect(s sample) {
	at, _ := slices.BinarySearchFunc(l.waiting, s, func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.due, b.due), a.SampledAt.Compare(b.SampledAt), cmp.Compare(a.Value, b.Value))
	})
	l.waiting = slices.Insert(l.waiting, at, s)
}

// take learns what has become known by a tick, and then notes what it would say
// there. The estimate is NaN if none was published that may be learnt from.
func (l *learner) take(tick int64, f sensor.Frame, estimate float64) {
	for ; len(l.waiting) > 0 && l.waiting[0].due <= tick; l.waiting = l.waiting[1:] {
		l.learnLab(l.waiting[0])
	}
	row := l.features.ofFrame(f)
	if math.IsNaN(estimate) {
		estimate = l.standIn.estimate(row, &l.labs)
	}
	m := l.past.newMoment(tick, len(l.leads))
	lasting, usual := l.labs.levelsOr(estimate)
	m.estimate, m.lasting, m.usual = float32(estimate), float32(lasting), float32(usual)
	l.learnOutcomes(tick)

	known := !math.IsNaN(estimate)
	if known {
		row = l.features.withEstimate(estimate)
	}
	var trials []float64
	if tick%l.stride == 0 {
		trials = l.past.newExample(tick, row, len(l.leads)).trials
	}
	if known {
		l.regression.Predict(row, l.changes, trials)
		for k := range l.horizons {
			value, spread := l.forecast(k, estimate)
			m.said[k] = said{float32(l.members[0]), float32(value), float32(spread)}
		}
	}
	l.features.keep()
	l.last = tick
}

// look predicts the changes from a frame between two ticks, and learns nothing.
func (l *learner) look(f sensor.Frame, estimate float64) {
	l.features.ofFrame(f)
	l.regression.Predict(l.features.withEstimate(estimate), l.changes, nil)
}

// forecast gives one horizon's value and spread for the latest row.
func (l *learner) forecast(k int, estimate float64) (value, spread float64) {
	lasting, usual := l.labs.levelsOr(estimate)
	l.members = members{l.labs.possible(estimate + l.changes[k]), estimate, lasting, usual}
	return l.horizons[k].forecast(&l.members, &l.labs)
}

// estimateAt is NaN where there was none.
func (l *learner) estimateAt(tick int64) float64 {
	if m := l.past.moment(tick); m != nil {
		return float64(m.estimate)
	}
	return math.NaN()
}

// learnOutcomes trains on the rows whose every horizon has now passed: how far did the estimate move?
func (l *learner) learnOutcomes(now int64) {
	next := (max(l.taught, l.last-l.reach)/l.stride + 1) * l.stride
	for tick := next; tick <= min(now-l.reach, l.last); tick += l.stride {
		l.taught = tick
		e, from, some := l.past.example(tick), l.estimateAt(tick), false
		for k, lead := range l.leads {
			l.changes[k] = l.estimateAt(tick+lead) - from
			some = some || !math.IsNaN(l.changes[k])
		}
		if some && e != nil {
			l.row = l.row[:0]
			for _, v := range e.row {
				l.row = append(l.row, float64(v))
			}
			l.regression.Add(l.row, l.changes, e.trials)
		}
	}
}

func (l *learner) learnLab(s sample) {
	row := l.rowOver(s.first, s.last)
	if row == nil {
		return // the plant was not running, or there were no data
	}
	for k, lead := range l.leads {
		if m, value, spread, ok := l.saidOver(k, s.first-lead, s.last-lead); ok {
			l.horizons[k].observe(*s.Lab, &m, value, spread, l.labs.negative)
		}
	}
	l.standIn.learn(row, s.Working(), &l.labs)
	l.labs.add(s.Working())
}

// rowOver returns the mean over some ticks of the features that frames give, or nil.
func (l *learner) rowOver(first, last int64) []float64 {
	mean, n := make([]float64, l.features.fromFrames), 0.0
	for tick := last; tick >= max(first, last-l.wait); tick -= l.stride {
		if e := l.past.example(tick); e != nil {
			for j := range mean {
				mean[j] += float64(e.row[j])
			}
			n++
		}
	}
	if n == 0 {
		return nil
	}
	floats.Scale(1/n, mean)
	return mean
}

// saidOver returns the mean of what a horizon said at some ticks, if it spoke at most of them.
func (l *learner) saidOver(k int, first, last int64) (mean members, value, spread float64, ok bool) {
	var sums [6]float64
	n := 0.0
	for tick := max(first, last-l.wait); tick <= last; tick++ {
		if m := l.past.moment(tick); m != nil && !math.IsNaN(float64(m.estimate)) {
			for i, v := range [...]float32{m.said[k].predicted, m.estimate, m.lasting, m.usual, m.said[k].value, m.said[k].spread} {
				sums[i] += float64(v)
			}
			n++
		}
	}
	floats.Scale(1/n, sums[:])
	return members(sums[:4]), sums[4], sums[5], 2*n > float64(min(last-first, l.wait)+1)
}
