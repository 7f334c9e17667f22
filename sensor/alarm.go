package sensor

import "time"

// AlarmName names a condition, as it is published.
type AlarmName string

// ExportStalled concerns the whole sensor, and the others one target each.
const (
	LabExceeded         AlarmName = "lab_exceeded"
	LikelyExceedance    AlarmName = "likely_exceedance"
	ExceedanceAhead     AlarmName = "exceedance_ahead"
	PeriodAtRisk        AlarmName = "period_at_risk"
	SampleAdvised       AlarmName = "sample_advised"
	EstimateUnavailable AlarmName = "estimate_unavailable"
	LabOverdue          AlarmName = "lab_overdue"
	ModelLosing         AlarmName = "model_losing"
	ExportStalled       AlarmName = "export_stalled"
)

// AlarmNames lists them all.
var AlarmNames = []AlarmName{
	LabExceeded, LikelyExceedance, ExceedanceAhead, PeriodAtRisk, SampleAdvised, EstimateUnavailable, LabOverdue, ModelLosing, ExportStalled,
}

// Alarm is the state of one condition. It can be stored as JSON.
type Alarm struct {
	Name AlarmName `json:"name"`
	// Target is empty for an alarm of the whole sensor.
	Target string `json:"target,omitempty"`
	Active bool   `json:"active"`
	// Since is when Active last changed; zero if it never has.
	Since time.Time `json:"since,omitzero"`
	// Message tells how things stand now, while the alarm is active.
	Message string `json:"message,omitempty"`
	// Cause is, for EstimateUnavailable, that of the weightiest reason.
	Cause Cause `json:"cause,omitempty"`
	// Periods names, for PeriodAtRisk, each limit's period that is likely to end beyond it, the newest first and with spaces between.
	Periods string `json:"periods,omitempty"`
	// Pending is when a change that is waiting out its delay was first called for.
	Pending time.Time `json:"pending,omitzero"`
}
