package sensor

import "math"

// Series is one input's history.
type Series struct {
	// Times is in Unix nanoseconds, ascending. Series may share it.
	Times []int64
	// Values is NaN where there is no value.
	Values []float64
}

// AlignHistory makes the frames that a new Aligner would make of the series,
// one for each input, if it got their readings in time order and was then
// flushed. It returns that Aligner.
func AlignHistory(s Settings, series []Series, closed func(Frame)) *Aligner {
	a := NewAligner(s)
	cursors := make([]int, len(series))
	// With every reading at hand, none has to wait: each goes straight to its probe.
	feed := func(end int64) (next int64) {
		next = math.MaxInt64
		for i := range series {
			times, values := series[i].Times, series[i].Values
			at, taken := cursors[i], int64(-1)
			for ; at < len(times); at++ {
				t := times[at]
				if t <= taken || t >= endOfStamps || !(math.Abs(values[at]) < MaxValue) {
					continue
				}
				if t > end {
					next = min(next, t)
					break
				}
				a.probes[i].take(openReading{time: t, value: values[at]}, end)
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
