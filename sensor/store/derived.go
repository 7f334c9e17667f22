package store

import (
	"sync"

	"softsensor/sensor/derive"
)

// derived keeps what completes the stored frames in step with the stored labs.
type derived struct {
	mutex    sync.Mutex
	inputs   *derive.Inputs
	position int64
}

func (s *database) derivedInputs() (*derive.Inputs, error) {
	d := &s.derived
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.inputs == nil {
		d.inputs = derive.New(s.plant)
	}
	if !d.inputs.UsesLabs() {
		return d.inputs, nil
	}
	labs, position, err := Labs{s}.After(d.position)
	if err == nil {
		d.inputs.AddLabs(labs...)
		d.position = position
	}
	return d.inputs, err
}
