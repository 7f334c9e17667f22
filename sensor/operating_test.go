package sensor

import "testing"

func TestAStoredFrameOfZerosDoesNotTrain(t *testing.T) {
	for _, c := range []struct {
		name   string
		inputs []Input
		values []float64
		want   bool
	}{
		{"all zero", []Input{{}, {}}, []float64{0, 0}, false},
		{"all but the lab's", []Input{{}, {}, {LabDelay: 1}}, []float64{0, 0, 90}, false},
		{"one pump at rest", []Input{{}, {}}, []float64{0, 3}, true},
		{"the only input", []Input{{}}, []float64{0}, true},
		{"checks off", []Input{{FrozenAfter: -1}, {FrozenAfter: -1}}, []float64{0, 0}, true},
	} {
		f := Frame{Values: c.values}
		for range c.values {
			f.States = append(f.States, Fresh)
		}
		if got := (Settings{Inputs: c.inputs}).Trainable(f); got != c.want {
			t.Errorf("%s: trainable is %t", c.name, got)
		}
	}
}
