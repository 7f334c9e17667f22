package align

import (
	"math"

	"softsensor/sensor"
)

// History makes the frames that a new Aligner would make of the series,
// one for each input, if it got their readings in time order and was then
// flushed. It returns that Aligner.
func History(s sensor.Settings, series []sensor.Series, closed func(sensor.Frame)) *Aligner {
	a := New(s)
	cursors := make([]int, len(series))
	// With every reading at hand, none has to wait: each goes straight to its probe.
	feed := func(end int64) (next int64) {
		next = math.MaxInt64
		for i := range series {
			times, values := series[i].Times, series[i].Values
			at, taken := cursors[i], int64(-1)
			for ; at < len(times); at++ {
				t, reading := times[at], openReading{time: times[at], value: values[at]}
				if math.IsInf(reading.value, 1) {
					reading.kind, reading.value = sensor.Faulty, 0
				}
				if t <= taken || t >= endOfStamps || !(math.Abs(reading.value) < sensor.MaxValue) {
					continue
				}
				if t > end {
					next = min(next, t)
					break
				}
				a.probes[i].take(reading, end)
				taken = t
			}
			cursors[i] = at
		}
		return next
	}
	for next := feed(noStamp); next != math.MaxInt64; {
		end := a.nextFrame(a.frameEnd(next))
		next = feed(end)
		a.closeFrame(end, closed)
	}
	return a
}
