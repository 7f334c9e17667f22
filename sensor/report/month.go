package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/permit"
	"softsensor/sensor/score"
	"softsensor/sensor/status"
)

const listedExceedances = 200

// Records is what was published and measured at a plant.
type Records struct {
	Plant    string
	Settings sensor.Settings
	Now      time.Time
	// History shows only the estimates that were published.
	History score.History
	// Results holds each target's by sample time.
	Results map[string][]sensor.Result
	// Alarms holds every change of one, oldest first, and Changes the audit trail, newest first.
	Alarms  []sensor.Alarm
	Changes []status.Change
	// Outlooks visits those published in (after, until], oldest first. AlarmChance is the chance that puts a period at risk.
	Outlooks    func(after, until time.Time, visit func(sensor.Outlook)) error
	AlarmChance float64
}

// Month is one month's report. No figure in it mixes labs with estimates.
type Month struct {
	Name string
	// From starts the month's first permit day, and To the next month's. Until is To, or now if that is earlier.
	From, To, Until time.Time
	Targets         []monthTarget
	Alarms          []alarmRow
	LabChanges      []changeRow

	records Records
	limits  limitJudge
}

type monthTarget struct {
	sensor.Target
	Limits []limitRow
	// FormerLimits were watched in the month, and are no longer in the config.
	FormerLimits []string
	// Exceedances lists the first, and Unlisted counts the others.
	Exceedances []exceedance
	Unlisted    int
	Days        []dayRow
	// Labs sums up the month's results, and Load is that of its sampled days if the plant has a flow.
	Labs         labFigures
	Load         *sensor.Limit
	Availability availability
	Score        status.Score
	Tone         status.Tone
	Models       []string

	charts targetCharts
}

// MonthOf works out the report of the calendar month in which a date lies.
func MonthOf(r Records, date time.Time) (*Month, error) {
	// The 15th is inside the month whatever the zone and the start of the day.
	from, to := permit.Bounds(r.Settings, sensor.Month, time.Date(date.Year(), date.Month(), 15, 0, 0, 0, 0, time.UTC))
	m := &Month{Name: sensor.Month.Name(date), From: from, To: to, Until: sensor.Earlier(to, r.Now), records: r}
	m.limits = limitJudge{r, m.From, m.To, m.Until}
	watches, err := m.limits.watches()
	if err != nil {
		return nil, err
	}
	for _, target := range r.Settings.Targets {
		t, err := m.target(target, watches[target.Name])
		if err != nil {
			return nil, fmt.Errorf("the report on %s: %w", target.Name, err)
		}
		m.Targets = append(m.Targets, t)
	}
	m.Alarms, m.LabChanges = alarmRows(r.Alarms, m.From, m.Until), m.changeRows()
	return m, nil
}

func (m *Month) target(target sensor.Target, w *watch) (t monthTarget, err error) {
	r := m.records
	t = monthTarget{Target: target, FormerLimits: w.former, Load: loadOf(r.Settings, target)}
	thinned := status.NewDownsampler(r.Settings.Step, reportSlices)
	results, err := m.fillDays(&t, func(e sensor.Estimate) {
		if thinned.Add(e); e.Model != "" && !slices.Contains(t.Models, e.Model) {
			t.Models = append(t.Models, e.Model)
		}
	})
	if err != nil {
		return t, err
	}
	if t.Limits, t.Exceedances, err = m.limits.judge(target, results, w); err != nil {
		return t, err
	}
	t.Unlisted = max(len(t.Exceedances)-listedExceedances, 0)
	t.Exceedances = t.Exceedances[:len(t.Exceedances)-t.Unlisted]
	// The year before gives the month's first labs a last lab and an average to be compared with.
	compared, err := score.Compare(r.Settings, r.History, sampledIn(r.Results[target.Name], m.From.AddDate(-1, 0, 0), m.To.Add(sensor.MaxComposite)))
	inMonth := map[sample]bool{}
	for _, result := range results {
		inMonth[sampleOf(result)] = true
	}
	compared = slices.DeleteFunc(compared, func(c sensor.Comparison) bool { return !inMonth[sampleOf(c.Result)] })
	t.Score = status.ScoreOf(score.Summarise(compared))
	t.Tone, t.charts = verdictTone(t.Score.Verdict), chartTarget(target, thinned.Trend(), results, compared)
	return t, err
}

// sampledIn returns those of the results, which are in order, that were sampled in [from, to).
func sampledIn(results []sensor.Result, from, to time.Time) []sensor.Result {
	first := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(results, t, func(r sensor.Result, t time.Time) int { return r.SampledAt.Compare(t) })
		return i
	}
	return results[first(from):first(to)]
}

type targetLimit struct{ target, limit string }

type limitList []targetLimit

// String spells one or two limits out. Of more it names the targets, since the table has the rest.
func (list limitList) String() string {
	var names []string
	for _, l := range list {
		if len(list) > 2 {
			names = append(names, l.target)
		} else {
			names = append(names, l.target+" ("+l.limit+")")
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// Verdict says in a sentence how the labs stand against the permit.
func (m *Month) Verdict() status.Label {
	var broken, open, unjudged limitList
	limits := 0
	for _, t := range m.Targets {
		for _, l := range t.Limits {
			limits++
			switch name := (targetLimit{t.Name, l.Name}); {
			case l.Occasions == 0:
				unjudged = append(unjudged, name)
			case l.Broken > 0:
				broken = append(broken, name)
			case l.Pending:
				open = append(open, name)
			}
		}
	}
	var label status.Label
	add := func(tone status.Tone, lead string, names limitList) {
		if len(names) > 0 {
			label.Text, label.Tone = label.Text+lead+names.String()+". ", cmp.Or(label.Tone, tone)
		}
	}
	add(status.Alarming, fmt.Sprintf("The lab results broke %d of %d limits: ", len(broken), limits), broken)
	add(status.Warning, "Past the limit so far, in a period that has not ended: ", open)
	add(status.Warning, "No lab result to judge by: ", unjudged)
	switch {
	case limits == 0:
		label.Text = "No limit is configured."
	case label.Text == "":
		label.Text = "The lab results kept every limit."
	}
	label.Text = strings.TrimSpace(label.Text)
	return label
}

// Download is the daily table as a link, so that it travels inside the file.
func (m *Month) Download() (template.URL, error) {
	var table bytes.Buffer
	err := m.WriteDays(&table)
	return template.URL("data:text/csv;base64," + base64.StdEncoding.EncodeToString(table.Bytes())), err
}

// FileName is what to call the report's files, before their ending.
func (m *Month) FileName() string {
	return m.records.Plant + "-" + local(m.records.Settings, m.From).Format("2006-01")
}

// Made is when the report was made.
func (m *Month) Made() time.Time { return m.records.Now }

// Settings are the plant's.
func (m *Month) Settings() sensor.Settings { return m.records.Settings }

// Write writes the report as one HTML file.
func (m *Month) Write(w io.Writer, version string) error {
	var targets []targetCharts
	for _, t := range m.Targets {
		targets = append(targets, t.charts)
	}
	plant := m.records.Settings
	return document[*Month]{m.records.Plant + ", " + m.Name, version, m, chartsOf(plant, targets)}.write(w, "month.html", plant)
}
