package alarm

import (
	"cmp"
	"time"
)

// Settings says when alarms change. Each zero field picks its default.
type Settings struct {
	// Probability is the chance of exceeding the limit that raises the alarm.
	Probability float64
	// Deadband is how far under the limit, as a share of it, the estimate must
	// also fall to clear the alarm.
	Deadband float64
	// Delay is how long the estimates must call for a change before it is made.
	// The default is 30 minutes or 15 steps, whichever is shorter.
	Delay time.Duration
	// LabOverdueAfter is the longest wait for a lab. The default is learnt from each target's labs.
	LabOverdueAfter time.Duration
	// ExportStalledAfter is how long the export may make no progress.
	ExportStalledAfter time.Duration
}

// Defaults holds the defaults that do not depend on the plant.
var Defaults = Settings{Probability: 0.4, Deadband: 0.05, ExportStalledAfter: 15 * time.Minute}

func (s Settings) withDefaults(step time.Duration) Settings {
	s.Probability = cmp.Or(s.Probability, Defaults.Probability)
	s.Deadband = cmp.Or(s.Deadband, Defaults.Deadband)
	s.Delay = cmp.Or(s.Delay, min(30*time.Minute, 15*step))
	s.ExportStalledAfter = cmp.Or(s.ExportStalledAfter, Defaults.ExportStalledAfter)
	return s
}
