package align

import (
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestLateChangeReplacesOnlyAnOlderValue(t *testing.T) {
	s := alignSettings(time.Minute, 2)
	s.Inputs[0].ByException = true
	a := New(s)
	var frames frameLog
	play := func(from, to int) {
		for minute := from; minute <= to; minute++ {
			at := time.Duration(minute) * time.Minute
			a.Add(readingAt(1, at, float64(minute)))
			a.Add(newsAt(at, sensor.SourceAlive))
			a.Flush(frames.keep)
		}
	}
	a.Add(readingAt(0, 30*time.Second, 1000))
	play(1, 4)
	state, err := a.MarshalBinary()
	if a = New(s); err != nil || a.UnmarshalBinary(state) != nil {
		t.Fatal("the state is not restored:", err)
	}
	change, older := readingAt(0, 150*time.Second, 3000), readingAt(0, 100*time.Second, 2000)
	if a.Add(change) != Late || !a.Carry(change) || a.Carry(older) || a.Carry(change) {
		t.Error("only the newest change should count, and once")
	}
	play(5, 6)
	if got := frames.column(0)[3:]; !slices.Equal(got, []string{"1000 held", "3000 held", "3000 held"}) {
		t.Errorf("the frames have %v", got)
	}
	if got := a.LastReading(0); !got.Equal(change.Time) {
		t.Errorf("the last reading is of %v", got)
	}
	fault := newsAt(200*time.Second, sensor.Faulty)
	a.Carry(fault)
	if play(7, 7); frames[6].States[0] != sensor.BadQuality {
		t.Errorf("after a late fault the frame has %v", frames.column(0)[6])
	}
}
