package report

import (
	"cmp"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/permit"
	"softsensor/sensor/status"
)

// alarmRow sums up one alarm of one target.
type alarmRow struct {
	Name   sensor.AlarmName
	Target string
	// Times counts the stretches for which it stood, one that began before the month too.
	Times        int
	Stood        time.Duration
	First        time.Time
	FirstMessage string
}

func alarmRows(changes []sensor.Alarm, from, until time.Time) (rows []alarmRow) {
	seen := map[alarmRow]bool{}
	for _, a := range changes {
		row := alarmRow{Name: a.Name, Target: a.Target}
		if seen[row] {
			continue
		}
		seen[row] = true
		for _, stretch := range permit.AlarmWarnings(changes, a.Target, a.Name) {
			if stretch.From.Before(until) && stretch.To.After(from) {
				if row.Times++; row.Times == 1 {
					row.First = stretch.From
				}
				row.Stood += sensor.Earlier(stretch.To, until).Sub(sensor.Later(stretch.From, from))
			}
		}
		if i := slices.IndexFunc(changes, func(c sensor.Alarm) bool {
			return c.Active && c.Name == a.Name && c.Target == a.Target && c.Since.Equal(row.First)
		}); i >= 0 && row.Times > 0 {
			row.FirstMessage = changes[i].Message
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b alarmRow) int { return a.First.Compare(b.First) })
	return rows
}

// changeRow is something that was done to one of the month's results after it had been stored.
type changeRow struct {
	Time   time.Time
	Origin string
	// Sample is the result as it was, or else as it is.
	Sample status.Lab
	What   string
}

func (m *Month) changeRows() (rows []changeRow) {
	inMonth := func(l *status.Lab) bool { return l != nil && !l.SampledAt.Before(m.From) && l.SampledAt.Before(m.To) }
	listed := map[int64]bool{}
	for _, change := range m.records.Changes {
		for _, c := range change.Labs {
			if c.New != nil {
				listed[c.New.Revision] = true
			}
			if (c.Old != nil || change.Undoes != 0) && (inMonth(c.Old) || inMonth(c.New)) {
				rows = append(rows, changeRow{change.Time, change.Origin, *cmp.Or(c.Old, c.New), m.effect(c)})
			}
		}
	}
	// The audit trail lists only the first results of a large import, and none for a change made in format 1.
	for _, t := range m.Targets {
		for _, r := range sampledIn(m.records.Results[t.Name], m.From, m.To) {
			if now := status.LabOf(r); !listed[r.Revision] && r.Status == sensor.LabVoid && r.Note == "" { // with a note, the screening has passed over it
				rows = append(rows, changeRow{Sample: now, What: lab.Value(r.Lab) + " voided"})
			} else if !listed[r.Revision] && r.ReportedAt.After(r.FirstReported) {
				rows = append(rows, changeRow{Time: r.ReportedAt, Sample: now, What: "corrected to " + lab.Value(r.Lab)})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b changeRow) int {
		return cmp.Or(a.Sample.SampledAt.Compare(b.Sample.SampledAt), a.Time.Compare(b.Time))
	})
	return rows
}

func (m *Month) effect(c status.LabChange) string {
	result := func(l *status.Lab) *sensor.Result {
		if l == nil {
			return nil
		}
		return &sensor.Result{Status: l.Status, Lab: sensor.Lab{Target: l.Target, ID: l.ID, SampledFrom: l.SampledFrom, SampledAt: l.SampledAt, Value: l.Value, Bound: l.Bound}}
	}
	return lab.Row{Old: result(c.Old), New: result(c.New)}.Tell(m.records.Settings.Location)
}
