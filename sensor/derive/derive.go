// Package derive fills in the inputs that no sensor reads: those that the lab
// measures, and formulas. They are worked out whenever a frame is read and never
// stored, so they cover all history and are the same live, in training and in a backtest.
package derive

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"softsensor/sensor"
)

// Inputs completes one plant's frames. It is safe for concurrent use.
type Inputs struct {
	plant sensor.Settings
	// formulas lists their inputs, each after its operands.
	formulas  []int
	hasSensor bool

	mutex     sync.Mutex
	timelines []*timeline
}

// New knows no labs. The formulas must have no Cycle.
func New(s sensor.Settings) *Inputs {
	d := &Inputs{plant: s, hasSensor: slices.ContainsFunc(s.Inputs, sensor.Input.Sensed)}
	d.formulas, _ = order(s.Inputs)
	for i, in := range s.Inputs {
		if in.LabDelay > 0 {
			d.timelines = append(d.timelines, &timeline{position: i, input: in, step: s.Step})
		}
	}
	return d
}

// Cycle returns the positions of formulas that each need the next, and the last the first, or nil.
func Cycle(inputs []sensor.Input) []int {
	_, cycle := order(inputs)
	return cycle
}

func order(inputs []sensor.Input) (formulas, cycle []int) {
	var visit func(i int, path []int)
	visit = func(i int, path []int) {
		if inputs[i].Formula == nil || cycle != nil || slices.Contains(formulas, i) {
			return
		}
		if at := slices.Index(path, i); at >= 0 {
			cycle = slices.Clone(path[at:])
			return
		}
		for _, operand := range inputs[i].Formula.Operands {
			visit(operand, append(path, i))
		}
		formulas = append(formulas, i)
	}
	for i := range inputs {
		visit(i, nil)
	}
	return formulas, cycle
}

// UsesLabs reports whether the lab measures any input.
func (d *Inputs) UsesLabs() bool { return len(d.timelines) > 0 }

// AddLabs takes revisions for any analyte, in order of arrival. Each counts from its ReportedAt.
func (d *Inputs) AddLabs(labs ...*sensor.Lab) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, t := range d.timelines {
		for _, l := range labs {
			if l.Target == t.input.Name {
				t.add(new(*l)) // a copy, or it would keep all that were read with it
			}
		}
	}
}

// Complete overwrites the frame's derived inputs. A crash leaves them missing, so the frame is fit for use even then.
func (d *Inputs) Complete(f sensor.Frame) (crash error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		crash = fmt.Errorf("the derived inputs cannot be worked out: %v", cause)
		for i, in := range d.plant.Inputs {
			if !in.Sensed() {
				f.Values[i], f.States[i] = math.NaN(), sensor.Missing
			}
		}
	}()
	if d.UsesLabs() {
		d.fillLabs(f)
	}
	for _, i := range d.formulas {
		f.Values[i], f.States[i] = compute(d.plant.Inputs[i], f)
	}
	return nil
}

func (d *Inputs) fillLabs(f sensor.Frame) {
	// Yesterday's analysis must not keep the estimates going, nor train the model, while every sensor is down.
	watched := !d.hasSensor
	for i, in := range d.plant.Inputs {
		watched = watched || in.Sensed() && f.States[i].Sound()
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, t := range d.timelines {
		if f.Values[t.position], f.States[t.position] = math.NaN(), sensor.Missing; watched {
			f.Values[t.position], f.States[t.position] = t.at(f.Time)
		}
	}
}

// compute gives a formula the state of an operand that has failed, and then a value only if that was imputed.
func compute(in sensor.Input, f sensor.Frame) (float64, sensor.InputState) {
	state := sensor.Carried
	for _, operand := range in.Formula.Operands {
		if s := f.States[operand]; state.Sound() && s != sensor.Carried {
			state = s
		}
	}
	value := in.Formula.Of(f.Values)
	switch {
	case in.Allows(value):
		return value, state
	case state.Sound():
		return math.NaN(), sensor.OutOfRange
	}
	return math.NaN(), state
}
