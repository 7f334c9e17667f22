package store

import (
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/derive"
	"softsensor/sensor/lab"
)

// derived keeps what completes the stored frames in step with the stored labs.
type derived struct {
	mutex    sync.Mutex
	inputs   *derive.Inputs
	position int64
}

func (d *derived) current(stored Labs) (*derive.Inputs, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.inputs == nil {
		d.inputs = derive.New(stored.plant)
	}
	if !d.inputs.UsesLabs() {
		return d.inputs, nil
	}
	labs, position, err := stored.After(d.position)
	if err == nil {
		d.inputs.AddLabs(lab.Shared(labs)...)
		d.position = position
	}
	return d.inputs, err
}

// noteAnalyses gives the frames a new revision if results for an input count from over a day back, as in an import.
func (e *Edit) noteAnalyses(revisions []sensor.Lab) error {
	first := e.by.Time
	for _, l := range revisions {
		if i := e.plant.InputIndex(l.Target); i >= 0 && e.plant.Inputs[i].LabDelay > 0 && l.ReportedAt.Before(first) {
			first = l.ReportedAt
		}
	}
	if e.by.Time.Sub(first) <= 24*time.Hour {
		return nil
	}
	return noteFrameChange(e.tx, first, e.by.Time, true)
}
