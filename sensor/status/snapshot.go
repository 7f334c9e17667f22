// Package status describes a running sensor as plain data. The status page,
// the metrics and `softsensor status` all show the same Snapshot.
//
// Nothing here holds a secret or a NaN: an absent number is a nil pointer,
// which JSON leaves out. Times are in UTC.
package status

import (
	"math"
	"time"
)

// Snapshot is the sensor's state at one moment.
type Snapshot struct {
	Plant   string `json:"plant"`
	Version string `json:"version"`
	// Time is now on the daemon's clock, on which every age is measured.
	Time time.Time `json:"time"`
	// Running is false when the snapshot was read from the store with no daemon.
	Running bool `json:"running"`
	// Stalled means that the daemon answers but its estimating loop does not turn.
	Stalled bool `json:"stalled"`
	// Simulated marks the demo's plant.
	Simulated   bool      `json:"simulated,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	StepSeconds float64   `json:"step_seconds"`
	// Coverage is the share of labs that the intervals are meant to hold.
	Coverage float64 `json:"coverage"`
	// Notices sums up the alarms and the problems, the most urgent first. Summarised fills it.
	Notices []Notice `json:"notices,omitempty"`
	// Problems says in plain words what is wrong and how to mend it.
	Problems []string `json:"problems,omitempty"`
	// Alarms lists every alarm, raised or not.
	Alarms  []Alarm  `json:"alarms,omitempty"`
	Targets []Target `json:"targets"`
	Inputs  []Input  `json:"inputs"`
	Broker  Broker   `json:"broker"`
	// InfluxDB is nil when none is configured.
	InfluxDB *InfluxDB `json:"influxdb,omitempty"`
	Disk     Disk      `json:"disk"`
	Counters Counters  `json:"counters"`
	// Notifications has an entry for each item under notify.
	Notifications []Destination `json:"notifications,omitempty"`
}

// Alarm is one condition that needs an operator.
type Alarm struct {
	Name string `json:"name"`
	// Target is empty for an alarm of the whole sensor.
	Target  string    `json:"target,omitempty"`
	Active  bool      `json:"active"`
	Since   time.Time `json:"since,omitzero"`
	Message string    `json:"message,omitempty"`
}

// Input is one of the plant's sensors in the latest frame.
type Input struct {
	Name  string   `json:"name"`
	Unit  string   `json:"unit,omitempty"`
	Value *float64 `json:"value,omitempty"`
	// State is a sensor.InputState as text, or Arriving. A value beside a state other than
	// fresh or held was rebuilt from the other inputs.
	State string `json:"state"`
	// AgeSeconds is the time since its last reading; nil when none is known.
	AgeSeconds *float64 `json:"age_seconds,omitempty"`
	// Note says what is being waited for, or why readings are refused.
	Note string `json:"note,omitempty"`
}

// Arriving is the State of an input whose readings have come, but whose frame has not closed yet.
const Arriving = "arriving"

// SetAge notes when the input's last reading was, unless that is not known.
func (in *Input) SetAge(last, now time.Time) {
	if !last.IsZero() {
		in.AgeSeconds = new(max(0, now.Sub(last).Seconds()))
	}
}

// Broker is the state of the MQTT connection.
type Broker struct {
	// URL carries no user or password.
	URL       string `json:"url"`
	Connected bool   `json:"connected"`
	Error     string `json:"error,omitempty"`
}

// InfluxDB is the state of the export.
type InfluxDB struct {
	// URL carries no user or password.
	URL string `json:"url"`
	// Error is why the latest write failed; empty after a success.
	Error     string    `json:"error,omitempty"`
	LastWrite time.Time `json:"last_write,omitzero"`
	// Backlog counts the points still to be written.
	Backlog int64 `json:"backlog"`
	// DeadLetters counts the points that the server refused for good.
	DeadLetters int64 `json:"dead_letters"`
}

// Disk is the state of the store.
type Disk struct {
	StoreBytes int64 `json:"store_bytes"`
	// CapBytes is the size that retention keeps the store under.
	CapBytes  int64 `json:"cap_bytes"`
	FreeBytes int64 `json:"free_bytes"`
	// Error is why the latest commit failed; empty after a success.
	Error string `json:"error,omitempty"`
}

// Counters count from the daemon's start.
type Counters struct {
	Messages  int64 `json:"messages"`
	Malformed int64 `json:"malformed"`
	// Readings counts those taken; Duplicates and Late those that were not.
	Readings   int64 `json:"readings"`
	Duplicates int64 `json:"duplicates"`
	Late       int64 `json:"late"`
	Labs       int64 `json:"labs"`
	Frames     int64 `json:"frames"`
	Fits       int64 `json:"fits"`
	FailedFits int64 `json:"failed_fits"`
	Reconnects int64 `json:"reconnects"`
	// Exported counts the points that InfluxDB took.
	Exported int64 `json:"exported"`
}

// Number returns v, or nil when it is NaN or infinite.
func Number(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
