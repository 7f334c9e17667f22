package align

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestAllInputsAtRestAreFrozen(t *testing.T) {
	const inputs, step = 4, 15 * time.Minute
	random := rand.New(rand.NewPCG(1, 1))
	type rows = [][inputs]float64
	moving := func(n int) (r rows) {
		for range n {
			r = append(r, [inputs]float64{random.Float64(), 5 * random.Float64(), 9 * random.Float64(), 7})
		}
		return r
	}
	stuck, zeros := slices.Repeat(rows{{0.5, 2, 3, 7}}, 10), make(rows, 10)
	pumpOff := moving(100)
	for i := range pumpOff {
		pumpOff[i][0] = 0
	}
	var polled, blips rows
	for _, row := range moving(100) {
		polled, blips = append(polled, slices.Repeat(rows{row}, 5)...), slices.Concat(blips, rows{row}, stuck)
	}
	for _, c := range []struct {
		name   string
		input  sensor.Input
		rows   rows
		frozen int
	}{
		{"all zero", sensor.Input{}, slices.Concat(moving(100), zeros, moving(10)), 10},
		{"zero from the start", sensor.Input{}, zeros, 10},
		{"all stuck", sensor.Input{}, slices.Concat(moving(100), stuck, moving(10)), 10 - stallFrames},
		{"stuck between real readings", sensor.Input{}, slices.Concat(moving(100), blips), 100*10 - stallFrames},
		{"stuck from the start", sensor.Input{}, slices.Repeat(stuck, 10), 100 - frozenFrames},
		{"by exception", sensor.Input{ByException: true}, slices.Concat(moving(100), slices.Repeat(stuck, 10)), 100 - frozenFrames},
		{"one pump is off", sensor.Input{}, slices.Concat(moving(100), pumpOff), 0},
		{"polled faster than they change", sensor.Input{}, polled, 0},
		{"checks off", sensor.Input{FrozenAfter: -1}, slices.Concat(moving(100), slices.Repeat(stuck, 10), zeros), 0},
	} {
		s, frames := sensor.Settings{Step: step, Inputs: slices.Repeat([]sensor.Input{c.input}, inputs)}, frameLog{}
		for i := range s.Inputs {
			s.Inputs[i].Name = string(rune('a' + i))
		}
		var saved []byte
		for at, row := range c.rows {
			a := New(s) // it is restarted at every frame
			if err := a.UnmarshalBinary(saved); at > 0 && err != nil {
				t.Fatal(err)
			}
			for i, value := range row {
				a.Add(readingAt(i, time.Duration(at)*step, value))
			}
			a.Flush(frames.keep)
			saved, _ = a.MarshalBinary()
		}
		for i := range inputs {
			if n := frames.count(i, sensor.Frozen); n != c.frozen {
				t.Errorf("%s: input %d is frozen in %d frames, want %d", c.name, i, n, c.frozen)
			}
		}
	}
}

func TestAControllerThatPausesForSecondsHasNotStalled(t *testing.T) {
	var readings []sensor.Reading
	for second, value := range append(livelyValues(200), slices.Repeat([]float64{100}, 700)...) {
		readings = append(readings, readingAt(0, time.Duration(second)*time.Second, value), readingAt(1, time.Duration(second)*time.Second, -value))
	}
	if n := alignAll(alignSettings(time.Second, 2), readings...).count(0, sensor.Frozen); n != 640 {
		t.Errorf("frozen in %d frames, want those after a minute", n)
	}
}

func TestTwoInputsStallInTwoDaysAtADailyStep(t *testing.T) {
	const day = 24 * time.Hour
	var readings []sensor.Reading
	for i, value := range append(livelyValues(60), slices.Repeat([]float64{100}, 10)...) {
		readings = append(readings, readingAt(0, time.Duration(i)*day, value), readingAt(1, time.Duration(i)*day, -value))
	}
	if n := alignAll(alignSettings(day, 2), readings...).count(0, sensor.Frozen); n != 8 {
		t.Errorf("frozen in %d frames, want those from the second repeat", n)
	}
}
