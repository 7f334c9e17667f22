package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
)

// message is one change of an alarm, for one target or for several that share its cause. It is stored as JSON.
type message struct {
	Alarm   sensor.AlarmName `json:"alarm"`
	Targets []string         `json:"targets,omitempty"`
	Active  bool             `json:"active"`
	Time    time.Time        `json:"time"`
	// Details has the targets' different messages.
	Details []string     `json:"details,omitempty"`
	Cause   sensor.Cause `json:"cause,omitempty"`
	// Flapping tells that the clear will be held back.
	Flapping bool `json:"flapping,omitempty"`
}

const testAlarm sensor.AlarmName = "test"

func messageOf(a sensor.Alarm) message {
	m := message{Alarm: a.Name, Active: a.Active, Time: a.Since.UTC(), Cause: a.Cause}
	if a.Target != "" {
		m.Targets = []string{a.Target}
	}
	if a.Message != "" {
		m.Details = []string{a.Message}
	}
	return m
}

// join takes in a change of the same moment if the two have one cause: when the
// sensors or the laboratory fall silent, every target's alarm says so.
func (m *message) join(other message) bool {
	if m.Alarm != other.Alarm || m.Active != other.Active || m.Cause != other.Cause || m.Flapping != other.Flapping || !m.Time.Equal(other.Time) ||
		m.Alarm != sensor.EstimateUnavailable && m.Alarm != sensor.LabOverdue {
		return false
	}
	m.Targets = append(m.Targets, other.Targets...)
	for _, detail := range other.Details {
		if !slices.Contains(m.Details, detail) {
			m.Details = append(m.Details, detail)
		}
	}
	return true
}

// supersedes reports whether m, which is later, has news of all that the other is about.
func (m message) supersedes(other message) bool {
	return m.Alarm == other.Alarm && !slices.ContainsFunc(other.Targets, func(t string) bool { return !slices.Contains(m.Targets, t) })
}

// Plant is who the messages are from.
type Plant struct {
	Name string
	// Zone is that of the times in their text; nil means UTC.
	Zone *time.Location
}

func (m message) detail() string { return strings.Join(m.Details, "; ") }

// headline is one line, as in "mill1: lab exceeded (cod)".
func (m message) headline(p Plant) string {
	text := strings.ReplaceAll(string(m.Alarm), "_", " ")
	if len(m.Targets) > 0 {
		text += " (" + strings.Join(m.Targets, ", ") + ")"
	}
	switch {
	case m.Active:
		text = "ALARM " + text
	case m.Alarm != testAlarm:
		text = "cleared: " + text
	}
	return p.Name + ": " + text
}

// body gives the time too, since a message may have waited.
func (m message) body(p Plant) string {
	lines := append(slices.Clone(m.Details), "At "+m.Time.In(cmp.Or(p.Zone, time.UTC)).Format("15:04 MST on 2 January 2006")+".")
	if m.Flapping {
		lines = append(lines, fmt.Sprintf("This alarm keeps coming and going. Take it as raised until you hear that it has cleared, which will be after %.0f quiet hours.", settleFor.Hours()))
	}
	return strings.Join(lines, "\n")
}
