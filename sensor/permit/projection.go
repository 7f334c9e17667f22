package permit

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"softsensor/sensor"
)

const (
	// firstDays is how many days give the courses their first level and variance.
	firstDays = 30
	// firstSpread is the share by which days are taken to differ while there are too few to tell.
	firstSpread = 0.25
)

// projection carries one limit's days forward to the end of a period.
type projection struct {
	meter
	// open is the first day that may still get a result. The days before it are
	// settled, and have their values; the rest are recent.
	open            date
	settled, recent []Day
	// courses stand at the day before open. There are none before the first lab.
	courses []course
	// positive is set if the values are averaged as they are, and none was below zero.
	positive bool
}

func (p *projection) learn(days []Day, open date, now time.Time) error {
	all, err := p.measure(days, now)
	before, from := p.settled, p.open
	p.open, p.settled, p.recent = open, all[:daysBefore(all, open)], days[daysBefore(days, open):]
	if len(all) == 0 {
		p.courses = nil
		return err
	}
	p.positive = !p.Geometric && !slices.ContainsFunc(all, func(d Day) bool { return d.Value < 0 })
	// While the days that the courses have seen stand, they need only go on.
	if len(before) < firstDays || open < from || !slices.EqualFunc(before, all[:daysBefore(all, from)], func(a, b Day) bool { return a.date == b.date && a.Value == b.Value }) {
		p.courses, from = p.start(all[:min(len(all), firstDays)]), all[0].date
	}
	for c := range p.courses {
		k, i := &p.courses[c], daysBefore(all, from)
		for d := from; d < open; d++ {
			if k.advance(); i < len(all) && all[i].date == d {
				k.observe(p.scale(all[i].Value))
				i++
			}
		}
	}
	return nil
}

func (p *projection) start(days []Day) []course {
	values := make([]float64, len(days))
	for i, day := range days {
		values[i] = p.scale(day.Value)
	}
	level, variance := stat.PopMeanVariance(values, nil)
	guess := firstSpread / float64(len(days))
	if !p.Geometric {
		guess *= level
	}
	return newCourses(level, variance+guess*guess+1e-30)
}

// project works out the period that holds today.
func (p *projection) project(today date, r routine, awaited map[date]awaitedDay, now time.Time) (f figure, err error) {
	recent, err := p.measure(p.recent, now)
	if err != nil {
		return f, err
	}
	from, to := today.period(p.Over)
	f.days = slices.Concat(p.settled[daysBefore(p.settled, from):], recent[daysBefore(recent, from):daysBefore(recent, to)])
	for _, day := range f.days {
		f.sum, f.known = f.sum+p.scale(day.Value), f.known+1
	}
	if len(p.courses) == 0 {
		return f, nil
	}
	courses, unsampled := slices.Clone(p.courses), 0.0
	later := make([]float64, to-today-1)
	for i := range later {
		later[i] = r.chance[(today+1+date(i))%7]
		f.unknown, unsampled = f.unknown+later[i], unsampled+later[i]*(1-later[i])
	}
	for d := p.open; d <= today; d++ {
		// weight is how much of the day is expected to count without being known yet.
		a := awaited[d]
		weight, value := r.chance[d%7], math.NaN()
		switch {
		case len(recent) > 0 && recent[0].date == d:
			weight = min(a.share, max(1-float64(len(recent[0].Results))/float64(r.perDay), 0))
			value, recent = p.scale(recent[0].Value), recent[1:]
		case p.Over == sensor.Day:
			weight = 1 // the outlook is for a sample, whether or not one is usual
		case a.share == 0:
			weight = 0
		}
		mean, variance, err := p.estimated(d, a, now)
		if err != nil {
			return f, err
		}
		whole := !math.IsNaN(value) && weight == 0
		switch {
		case d < from:
			weight = 0
		case math.IsNaN(value):
			unsampled += weight * (1 - weight)
		default:
			f.sum, f.known = f.sum-weight*value, f.known-weight
		}
		f.unknown += weight
		for i := range courses {
			k := &courses[i]
			k.advance()
			k.add(weight, nil)
			if whole {
				k.observe(value)
			} else if !math.IsNaN(mean) {
				k.believe(mean, variance, a.known)
			}
		}
	}
	for i := range courses {
		courses[i].add(0, later)
	}
	sum, variance := blendSums(courses, unsampled)
	f.mean, f.variance, f.seen, f.positive = sum/f.unknown, variance/(f.unknown*f.unknown), courses[0].count, p.positive
	return f, nil
}

// estimated is what the estimates say of a day's value, on the scale of averaging. The mean is NaN if they say nothing.
func (p *projection) estimated(d date, a awaitedDay, now time.Time) (mean, variance float64, err error) {
	if a.known == 0 {
		return math.NaN(), 0, nil
	}
	factor, err := p.factor(d, a.sampled, now)
	switch {
	case !(factor > 0) || p.Geometric && a.mean <= 0:
		return math.NaN(), 0, err
	case p.Geometric:
		return math.Log(a.mean * factor), a.variance / (a.mean * a.mean), err
	}
	return a.mean * factor, a.variance * factor * factor, err
}

// figure is a period's mean, split into the days that are known and those that are expected.
// Its numbers are on the scale of averaging.
type figure struct {
	days []Day
	// sum adds up the known days, of which a part of the last may still be unknown.
	sum, known float64
	// unknown counts the other days, and mean and variance describe their average.
	unknown, mean, variance float64
	// seen is how many days the variance rests on.
	seen     float64
	positive bool
}

// outlook fills in the numbers.
func (f figure) outlook(m meter, coverage float64) sensor.Outlook {
	o := sensor.Outlook{Limit: m.Limit, SoFar: m.mean(f.days), Days: len(f.days), Exceedance: math.NaN(), Headroom: math.NaN()}
	if o.Value, o.Lower, o.Upper = o.SoFar, o.SoFar, o.SoFar; f.unknown == 0 {
		if m.Breaks(o.SoFar) {
			o.Exceedance = 1
		} else if o.Days > 0 {
			o.Exceedance = 0
		}
		return o
	}
	rest := distuv.StudentsT{Mu: f.mean, Sigma: math.Sqrt(f.variance), Nu: min(f.seen+2, tails)}
	room := (m.scale(m.Value)*(f.known+f.unknown) - f.sum) / f.unknown
	low, high := (1-coverage)/2, (1+coverage)/2
	var above float64
	if f.positive && f.mean > 0 {
		// Effluent is skewed upwards, and cannot fall below zero.
		rest.Sigma = math.Sqrt(math.Log1p(f.variance / (f.mean * f.mean)))
		rest.Mu = math.Log(f.mean) - rest.Sigma*rest.Sigma/2
		low, high, above = math.Exp(rest.Quantile(low)), math.Exp(rest.Quantile(high)), rest.Survival(math.Log(max(room, 1e-300)))
	} else {
		low, high, above = rest.Quantile(low), rest.Quantile(high), rest.Survival(room)
	}
	final := func(rest float64) float64 { return m.unscale((f.sum + f.unknown*rest) / (f.known + f.unknown)) }
	o.Value, o.Lower, o.Upper, o.Exceedance, o.Headroom = final(f.mean), final(low), final(high), above, m.unscale(room)
	if m.Floor {
		o.Exceedance = 1 - above
	}
	return o
}
