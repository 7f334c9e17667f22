package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

// Tone says how much something needs a person. The zero Tone is the normal state.
type Tone string

// Guidance says what to do next when nothing is wrong.
const (
	Guidance Tone = "guidance"
	Warning  Tone = "warning"
	Alarming Tone = "alarm"
)

// Notice is one cause of concern, however many alarms it has raised.
type Notice struct {
	Tone  Tone   `json:"tone"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text,omitempty"`
	// Details holds the messages of the alarms that it groups.
	Details []string `json:"details,omitempty"`
}

// permitAlarms concern the effluent itself, the most certain first.
var permitAlarms = []sensor.AlarmName{sensor.LabExceeded, sensor.LikelyExceedance, sensor.PeriodAtRisk, sensor.ExceedanceAhead}

// groupedAlarms are raised for several targets by one cause, so each makes one notice.
var groupedAlarms = []struct {
	name  sensor.AlarmName
	tone  Tone
	title string
}{
	{sensor.ModelLosing, Warning, "Do not rely on the estimates of"},
	{sensor.LabOverdue, Warning, "Lab results are overdue for"},
	{sensor.ExportStalled, Warning, "The export has stalled"},
	{sensor.SampleAdvised, Guidance, "Advice for"},
}

// Summarised returns the snapshot with its Notices and each target's Glance, in the plant's time.
func (s Snapshot) Summarised(plant sensor.Settings) Snapshot {
	w := wording{s, plant}
	s.Targets = slices.Clone(s.Targets)
	for i, t := range s.Targets {
		s.Targets[i].Glance = w.glance(t)
	}
	s.Notices = w.notices()
	return s
}

// wording sums a snapshot up for people.
type wording struct {
	Snapshot
	plant sensor.Settings
}

func (w wording) notices() (notices []Notice) {
	for _, name := range permitAlarms {
		for _, a := range w.active(name) {
			notices = append(notices, Notice{Tone: Alarming, Title: "Permit alarm since " + w.when(a.Since), Text: a.Message})
		}
	}
	if w.Stalled {
		notices = append(notices, Notice{Tone: Alarming, Title: "Estimating has stopped", Text: "the daemon runs, but makes no new estimates"})
	}
	if w.silent() {
		notices = append(notices, w.silence())
	} else {
		notices = slices.Concat(notices, w.outages(), w.learning())
	}
	for _, group := range groupedAlarms {
		if alarms := w.active(group.name); len(alarms) > 0 {
			notices = append(notices, w.grouped(group.tone, group.title, alarms))
		}
	}
	for _, problem := range w.Problems {
		notices = append(notices, Notice{Tone: Warning, Text: problem})
	}
	urgency := []Tone{Alarming, Warning, Guidance}
	slices.SortStableFunc(notices, func(a, b Notice) int { return slices.Index(urgency, a.Tone) - slices.Index(urgency, b.Tone) })
	return notices
}

func (w wording) active(name sensor.AlarmName) []Alarm {
	return slices.DeleteFunc(slices.Clone(w.Alarms), func(a Alarm) bool { return !a.Active || a.Name != string(name) })
}

func (w wording) raised(name sensor.AlarmName, t Target) bool {
	return slices.ContainsFunc(w.active(name), func(a Alarm) bool { return a.Target == t.Name })
}

// when leaves the date out of a time today.
func (w wording) when(t time.Time) string {
	zone, layout := cmp.Or(w.plant.Location, time.UTC), "2 Jan 2006 15:04"
	if t.In(zone).Format(time.DateOnly) == w.Time.In(zone).Format(time.DateOnly) {
		layout = "15:04"
	}
	return t.In(zone).Format(layout)
}

// sensors leaves out the inputs that the lab measures or a formula gives.
func (w wording) sensors() []Input {
	return slices.DeleteFunc(slices.Clone(w.Inputs), func(in Input) bool {
		i := w.plant.InputIndex(in.Name)
		return i >= 0 && (w.plant.Inputs[i].LabDelay > 0 || w.plant.Inputs[i].Formula != nil)
	})
}

// silent reports whether the daemon hears no sensor, and has no estimate for it.
func (w wording) silent() bool {
	return w.Running && !slices.ContainsFunc(w.sensors(), Input.heard) &&
		!slices.ContainsFunc(w.Targets, func(t Target) bool { return t.Estimate != nil && t.Estimate.Value != nil })
}

func (w wording) silence() Notice {
	notice := Notice{
		Tone: Warning, Title: "No sensor has been heard yet",
		Text: "nothing can be estimated until one is. Check the broker and the inputs' topics: 'softsensor listen' shows what arrives",
	}
	var ages []float64
	for _, in := range w.sensors() {
		if in.AgeSeconds != nil {
			ages = append(ages, *in.AgeSeconds)
		}
	}
	if len(ages) > 0 {
		notice.Title = "No sensor data since " + w.when(w.Time.Add(-time.Duration(slices.Min(ages)*float64(time.Second))).Round(time.Second))
		notice.Text = "there are no estimates. Check the gateway and its link to the broker"
	}
	if len(w.active(sensor.EstimateUnavailable)) > 0 {
		notice.Tone = Alarming
	}
	return notice
}

// outages groups the targets that have lost their estimate by the reason.
func (w wording) outages() (notices []Notice) {
	var reasons []string
	lost := map[string][]Alarm{}
	for _, a := range w.active(sensor.EstimateUnavailable) {
		i := slices.IndexFunc(w.Targets, func(t Target) bool { return t.Name == a.Target })
		if i < 0 || w.Targets[i].learning() {
			continue
		}
		reason := "the estimates have only just come back"
		if e := w.Targets[i].Estimate; e != nil && e.Value == nil {
			reason = e.Reason
		}
		if lost[reason] = append(lost[reason], a); len(lost[reason]) == 1 {
			reasons = append(reasons, reason)
		}
	}
	for _, reason := range reasons {
		notices = append(notices, Notice{Tone: Alarming, Title: w.title("No estimate of", lost[reason]), Text: reason})
	}
	return notices
}

// learning guides a new plant to its first estimates.
func (w wording) learning() []Notice {
	var needs []string
	for _, t := range w.Targets {
		if t.learning() && t.Estimate != nil && t.Estimate.LabsNeeded > 0 {
			needs = append(needs, fmt.Sprintf("%d more for %s", t.Estimate.LabsNeeded, t.Name))
		}
	}
	if needs == nil {
		return nil
	}
	return []Notice{{Tone: Guidance, Title: "Lab results are needed to start", Text: strings.Join(needs, ", ") +
		". Enter them as they come, or load past readings and labs with 'softsensor import' to start at once"}}
}

func (w wording) grouped(tone Tone, lead string, alarms []Alarm) Notice {
	notice := Notice{Tone: tone, Title: w.title(lead, alarms)}
	if len(alarms) == 1 {
		notice.Text = alarms[0].Message
		return notice
	}
	for _, a := range alarms {
		notice.Details = append(notice.Details, a.Message)
	}
	return notice
}

// title names the alarms' targets, and when the first was raised.
func (w wording) title(lead string, alarms []Alarm) string {
	var targets []string
	for _, a := range alarms {
		targets = append(targets, a.Target)
	}
	first := slices.MinFunc(alarms, func(a, b Alarm) int { return a.Since.Compare(b.Since) })
	return strings.TrimSpace(lead+" "+strings.Join(targets, ", ")) + " since " + w.when(first.Since)
}
