package store

import (
	"encoding/binary"
	"math"
	"time"

	"softsensor/sensor"
)

// A stored frame is "wide": it has a column for every input that the store has
// ever known. Its blob is the step as a varint, then per column a state byte
// and, if that byte has the valued bit, a little-endian float64.
const valued = 0x80

func encodeFrame(step time.Duration, wide sensor.Frame) []byte {
	data := binary.AppendVarint(make([]byte, 0, binary.MaxVarintLen64+9*len(wide.Values)), int64(step))
	for i, v := range wide.Values {
		if math.IsNaN(v) {
			data = append(data, byte(wide.States[i]))
		} else {
			data = binary.LittleEndian.AppendUint64(append(data, byte(wide.States[i])|valued), math.Float64bits(v))
		}
	}
	return data
}

// decodeFrame reuses wide's slices. It reports false for a damaged blob.
func decodeFrame(data []byte, wide *sensor.Frame) (step time.Duration, ok bool) {
	ns, n := binary.Varint(data)
	if n <= 0 || ns <= 0 || ns > int64(longestStep) {
		return 0, false
	}
	values, states := wide.Values[:0], wide.States[:0]
	for data = data[n:]; len(data) > 0; {
		state, value := sensor.InputState(data[0]&^valued), math.NaN()
		switch {
		case data[0]&valued == 0:
			data = data[1:]
		case len(data) >= 9:
			value, data = math.Float64frombits(binary.LittleEndian.Uint64(data[1:])), data[9:]
		default:
			return 0, false
		}
		if state > sensor.Spike || math.IsInf(value, 0) || state.Sound() && math.IsNaN(value) {
			return 0, false
		}
		values, states = append(values, value), append(states, state)
	}
	wide.Values, wide.States = values, states
	return time.Duration(ns), true
}

const longestStep = 366 * 24 * time.Hour

// pad lengthens a frame with missing inputs.
func pad(f *sensor.Frame, width int) {
	for len(f.Values) < width {
		f.Values, f.States = append(f.Values, math.NaN()), append(f.States, sensor.Missing)
	}
}

// columns gives each of today's inputs its place in stored frames, or -1.
type columns []int

// narrow fills f with today's inputs from a wide frame.
func (c columns) narrow(wide sensor.Frame, f *sensor.Frame) {
	f.Time = wide.Time
	pad(f, len(c))
	for i, column := range c {
		if column >= 0 && column < len(wide.Values) {
			f.Values[i], f.States[i] = wide.Values[column], wide.States[column]
		} else {
			f.Values[i], f.States[i] = math.NaN(), sensor.Missing
		}
	}
}

// worth ranks what a frame knows of an input.
func worth(value float64, state sensor.InputState) int {
	switch {
	case state == sensor.Fresh:
		return 4
	case state == sensor.Carried:
		return 3
	case !math.IsNaN(value):
		return 2
	case state != sensor.Missing:
		return 1
	}
	return 0
}

// merge copies into a wide frame the inputs that f knows better, and with
// overwrite also those that it knows as well. It reports whether any changed.
func (c columns) merge(inputs []sensor.Input, wide *sensor.Frame, f sensor.Frame, overwrite bool) (changed bool) {
	for i, column := range c {
		if !inputs[i].Sensed() {
			continue
		}
		pad(wide, column+1)
		old, value := wide.Values[column], f.Values[i]
		gain := worth(value, f.States[i]) - worth(old, wide.States[column])
		const exported = 1e-9 // an exported frame is rounded by less, and is still the same frame
		if gain > 0 || gain == 0 && overwrite && !(math.Abs(old-value) <= exported*math.Abs(old)) && !math.IsNaN(value) {
			wide.Values[column], wide.States[column], changed = value, f.States[i], true
		}
	}
	return changed
}
