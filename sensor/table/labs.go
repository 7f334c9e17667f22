package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// defaultLabDelay applies to a target that has none: a result is never known at once.
const defaultLabDelay = 24 * time.Hour

// noToken stands for a time that a row does not give.
const noToken = -1

// labRow is what goes with each value of a lab column.
type labRow struct {
	line                    int
	sampled, reported, from int64
	id                      string
	// reportedDay is set if the report has a date but no time of day.
	reportedDay bool
	bound       sensor.Bound
	// then is a revision that follows the result, if any.
	then sensor.LabAction
}

// Labs reads lab files and returns their revisions, file by file in the order
// of their rows, so that a later row corrects an earlier one.
func (r Reader) Labs(ctx context.Context, files ...File) ([]sensor.Lab, Summary, error) {
	targets := make([]wanted, len(r.Plant.Targets))
	for i, t := range r.Plant.Targets {
		targets[i] = wanted{t.Name, r.Settings.TargetColumns[t.Name], t.Unit}
	}
	var labs []sensor.Lab
	summary, err := r.readAll(ctx, files, sheet{names: newDirectory(targets), labs: true}, func(s *sheet) error {
		for _, c := range s.columns {
			revisions, err := s.finishLabs(c, r.Plant.Targets[c.want])
			if err != nil {
				return err
			}
			labs = append(labs, revisions...)
		}
		return nil
	})
	if err != nil {
		return nil, summary, err
	}
	return labs, summary, nil
}

var voidWords = strings.Fields("void voided cancelled canceled rejected invalid withdrawn deleted")

func (s *sheet) addLabs(r *row, sampled int64, columns []*column) (err error) {
	if len(columns) == 0 {
		return nil
	}
	lab := labRow{line: r.line, sampled: sampled, id: strings.Clone(unguard(r.cell(s.id)))}
	if lab.reported, err = s.optionalTime(r, s.reported); err != nil {
		return err
	}
	lab.reportedDay = !strings.Contains(s.timeText(r, s.reported), ":")
	if lab.from, err = s.optionalTime(r, s.from); err != nil {
		return err
	}
	if slices.Contains(voidWords, fold(r.cell(s.status))) {
		lab.then = sensor.Void
	} else if fold(r.cell(s.review)) == accepted {
		lab.then = sensor.Accept
	}
	for _, c := range columns {
		text := r.cell(c.at)
		if text == "" && (lab.then != sensor.Void || !s.long()) || !s.takes(c, r) {
			continue
		}
		bound, number := notation.CutBound(text)
		if !isNumber(text) {
			number = text // to be reported as it was written
		}
		if sign, rest := notation.CutBound(r.cell(c.qualifierAt)); bound == sensor.Exact && (s.long() || rest == "") {
			bound = sign
		}
		lab.bound = bound
		s.add(c, strings.TrimSpace(number), r.line)
		c.labs = append(c.labs, lab)
	}
	return nil
}

func (s *sheet) optionalTime(r *row, t timeColumns) (int64, error) {
	if text := s.timeText(r, t); hasDigit(text) {
		return s.stamps.Add(text, r.line)
	}
	return noToken, nil
}

// sample tells one sample of one target from the others.
type sample struct {
	target, id string
	at         int64
}

func sampleOf(l sensor.Lab) sample { return sample{l.Target, l.ID, l.SampledAt.UnixNano()} }

// misnamesSamples reports whether the id column names something else. Many name a
// sampling point or count rows instead, and since results with one id correct
// each other, those would wipe out the rest.
func (s *sheet) misnamesSamples(c *column) bool {
	sampled := map[string]int64{}
	moved := 0
	for _, row := range c.labs {
		if at, known := sampled[row.id]; known && at != row.sampled && row.id != "" {
			moved++
		}
		sampled[row.id] = row.sampled
	}
	countsRows := s.header.cell(s.sampled.date) != "sampled_at" && s.count(s.id, func(id string) bool { return id == "1" }) > 0
	return moved > len(c.labs)/20 || countsRows
}

// finishLabs turns a column into revisions and sums it up.
func (s *sheet) finishLabs(c *column, target sensor.Target) ([]sensor.Lab, error) {
	var labs []sensor.Lab
	var sum ColumnSummary
	seen, timed := map[sample]int{}, false
	var clashes []int
	for i, row := range c.labs {
		measured := !math.IsNaN(c.values[i])
		if !measured && row.then != sensor.Void {
			continue
		}
		lab, err := s.lab(row, target)
		if measured {
			lab.Value, lab.Bound = c.values[i], row.bound
		}
		if err = cmp.Or(err, lab.Validate()); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
		if measured {
			labs = append(labs, lab)
			sum.count(lab.SampledAt.UnixNano(), lab.Value)
			if lab.Bound != sensor.Exact {
				sum.Bounds++
			}
			if earlier, known := seen[sampleOf(lab)]; known && c.values[earlier] != c.values[i] {
				if sum.Corrections++; c.labs[earlier].reported == row.reported {
					clashes = append(clashes, row.line)
				}
			}
			seen[sampleOf(lab)] = i
		}
		if row.then != sensor.Report {
			lab.Action = row.then
			labs = append(labs, lab)
		}
		if row.then == sensor.Void {
			sum.Voids++
		}
		if local := lab.SampledAt.In(s.settings.Location); local.Hour()+local.Minute() > 0 {
			timed = true
		}
		if row.reported == noToken {
			sum.AssumedDelay = lab.ReportedAt.Sub(lab.SampledAt)
		}
	}
	if len(clashes) > max(2, sum.Values/10) && !s.survey {
		return nil, fmt.Errorf("line %d: %d results of %s have the sample time of an earlier row, which is too many to be corrections: "+
			"keep the rows of one sampling point, or give each sample its time of day or an id", clashes[0], len(clashes), c.title)
	}
	sum.DaysOnly = !timed && sum.Values > 0 && s.summary.Zone != nil
	s.summarise(c, sum)
	return labs, nil
}

func (s *sheet) lab(row labRow, target sensor.Target) (sensor.Lab, error) {
	lab := sensor.Lab{Target: target.Name}
	if !s.summary.IDsIgnored {
		lab.ID = row.id
	}
	times := [...]*time.Time{&lab.SampledAt, &lab.ReportedAt, &lab.SampledFrom}
	for i, token := range [...]int64{row.sampled, row.reported, row.from} {
		if token == noToken {
			continue
		}
		at := []int64{token}
		if err := s.stamps.Resolve(at); err != nil {
			return lab, err
		}
		*times[i] = time.Unix(0, at[0]).UTC()
	}
	reported := lab.ReportedAt.In(s.settings.Location)
	switch hour, minute, second := reported.Clock(); {
	case row.reported == noToken:
		lab.ReportedAt = lab.SampledAt.Add(cmp.Or(target.LabDelay, defaultLabDelay))
	case (reported.Before(lab.SampledAt) || row.reportedDay && reported.Equal(lab.SampledAt)) &&
		hour+minute+second == 0 && reported.AddDate(0, 0, 1).After(lab.SampledAt):
		// Only the day of the report is given, and it is the sample's: by its end the result was known.
		lab.ReportedAt = reported.AddDate(0, 0, 1).UTC()
	}
	return lab, nil
}
