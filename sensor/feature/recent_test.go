package feature

import (
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestRecentFramesGiveEachFrameOnceWhereverTheyBegin(t *testing.T) {
	hour := func(n int) time.Time { return time.Unix(int64(3600*n), 0) }
	var all Recent
	for n := range 5 {
		all.Held = append(all.Held, sensor.Frame{Time: hour(n + 1)})
	}
	for first := range 6 {
		for after := range 6 {
			for until := after; until < 7; until++ {
				var got, want []time.Time
				for n := after + 1; n <= min(until, 5); n++ {
					want = append(want, hour(n))
				}
				err := Recent{all.Held[first:], all}.Frames(hour(after), hour(until), func(f sensor.Frame) { got = append(got, f.Time) })
				if err != nil || !slices.Equal(got, want) {
					t.Fatalf("held from %d, (%d, %d] gives %v, %v", first+1, after, until, got, err)
				}
			}
		}
	}
}
