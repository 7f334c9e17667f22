package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
)

// ErrTooManyLabs means that the files hold more than Settings.MostLabs.
var ErrTooManyLabs = errors.New("there are too many results")

// Offers reads lab files, and returns what their rows say, file by file and in the order of each target's rows.
func (r Reader) Offers(ctx context.Context, files ...File) ([]lab.Offer, Summary, error) {
	analytes := r.Plant.Analytes()
	targets := make([]wanted, len(analytes))
	for i, t := range analytes {
		targets[i] = wanted{t.Name, cmp.Or(r.Settings.TargetColumns[t.Name], r.Settings.InputColumns[t.Name]), t.Unit, i >= len(r.Plant.Targets)}
	}
	var all []lab.Offer
	summary, err := r.run(ctx, &job{names: newDirectory(targets), labs: true, finish: func(s *series) error {
		offers, err := finishLabs(s, analytes[s.want])
		all = append(all, offers...)
		return err
	}}, files)
	if err != nil {
		return nil, summary, err
	}
	return all, summary, nil
}

// noToken stands for a time that a row does not give.
const noToken = -1

// sample is what goes with each value of a series of labs.
type sample struct {
	line                    int
	sampled, reported, from int64
	id                      string
	bound                   sensor.Bound
	then                    sensor.LabAction
}

// sampleColumns is where a table's rows tell of their samples.
type sampleColumns struct {
	reported, from *clock
	id, review     *column
}

func (sc *scanner) addSamples(r *row, to route) (err error) {
	row := sample{line: r.line, sampled: sc.lastToken, id: strings.Clone(notation.UnguardCell(sc.samples.id.in(r)))}
	if row.reported, err = sc.optionalTime(r, sc.samples.reported); err != nil {
		return err
	}
	if row.from, err = sc.optionalTime(r, sc.samples.from); err != nil {
		return err
	}
	if fold(sc.samples.review.in(r)) == "accepted" {
		row.then = sensor.Accept
	}
	for _, s := range to.series {
		if s.value.in(r) != "" || sc.long() { // a long row may withdraw a result without repeating it
			if sc.sheet.job.room--; sc.sheet.job.room < 0 {
				return ErrTooManyLabs
			}
			row.bound = s.add(r, sc.changes, to.unit, true)
			s.samples = append(s.samples, row)
		}
	}
	return nil
}

func (sc *scanner) optionalTime(r *row, c *clock) (int64, error) {
	if text := c.text(r); hasDigit(text) {
		return sc.sheet.stamps.Add(text, r.line)
	}
	return noToken, nil
}

// finishLabs turns a series into offers and sums it up.
func finishLabs(s *series, target sensor.Target) (offers []lab.Offer, err error) {
	sh, sum := s.scanner.sheet, &s.sum
	s.applyLabels(func(m meaning, from, to int) {
		for i := from; i < to; i++ {
			switch row := &s.samples[i]; {
			case m == faulty:
				row.then = sensor.Void
			case math.IsNaN(s.values[i]):
				s.skipped.add("marked as a bound, with no number", row.line)
			case row.bound == sensor.Exact:
				row.bound = map[meaning]sensor.Bound{below: sensor.Below, above: sensor.Above}[m]
			}
		}
	})
	type identity struct {
		id      string
		sampled int64
	}
	latest, clashes, timed := map[identity]int{}, []int(nil), false
	for i, row := range s.samples {
		value := s.values[i]
		if math.IsNaN(value) && row.then != sensor.Void {
			continue
		}
		offer, err := row.offer(sh, target.Name, value)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		offers, timed = append(offers, offer), timed || !sh.stamps.Bare(row.sampled)
		if row.reported == noToken {
			sum.AssumedDelay = target.LabDelay
		}
		if row.then == sensor.Void {
			sum.Voids++
			continue
		}
		sum.count(offer.SampledAt.UnixNano(), value)
		if row.bound != sensor.Exact {
			sum.Bounds++
		}
		if earlier, known := latest[identity{row.id, row.sampled}]; known && s.values[earlier] != value {
			if sum.Corrections++; s.samples[earlier].reported == row.reported {
				clashes = append(clashes, row.line)
			}
		}
		latest[identity{row.id, row.sampled}] = i
	}
	if len(clashes) > max(2, sum.Values/10) && !sh.job.survey {
		return nil, fmt.Errorf("line %d: %d results of %s have the sample time of an earlier row, which is too many to be corrections: "+
			"keep the rows of one sampling point, or give each sample its time of day or an id", clashes[0], len(clashes), s.title)
	}
	sum.DaysOnly = !timed && sum.Values > 0
	return offers, nil
}

func (row sample) offer(sh *sheet, target string, value float64) (lab.Offer, error) {
	o := lab.Offer{Lab: sensor.Lab{Target: target, ID: row.id}, Place: fmt.Sprintf("%s line %d", sh.summary.title(), row.line)}
	if math.IsNaN(value) {
		o.Action = sensor.Void
	} else {
		o.Value, o.Bound, o.Then = value, row.bound, row.then
	}
	times := [...]*time.Time{&o.SampledAt, &o.ReportedAt, &o.SampledFrom}
	for i, token := range [...]int64{row.sampled, row.reported, row.from} {
		if token == noToken {
			continue
		}
		at := []int64{token}
		if err := sh.stamps.Resolve(at); err != nil {
			return o, err
		}
		*times[i] = time.Unix(0, at[0]).In(sh.zone)
	}
	if sh.stamps.Bare(row.sampled) {
		o.SampledAs = sensor.DateOnly
	}
	// Databases write a bare date as its midnight, which shows where that is before the sample.
	hour, minute, second := o.ReportedAt.Clock()
	if row.reported != noToken && (sh.stamps.Bare(row.reported) || hour+minute+second == 0 && o.ReportedAt.Before(o.SampledAt)) {
		o.ReportedAs = sensor.DateOnly
	}
	return o, nil
}
