package replay

import (
	"math/rand/v2"
	"testing"
	"time"

	"softsensor/sensor"
)

func TestNoLabIsSampledAndCountedInOneRun(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), sensor.Settings{Step: time.Hour}
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	frames := make([]sensor.Frame, 2000)
	for i := range frames {
		frames[i].Time = start.Add(time.Duration(i) * s.Step)
	}
	labs := make([]sensor.Lab, 100)
	for i := range labs {
		labs[i].SampledAt = start.Add(time.Duration(random.IntN(2000*4)) * s.Step / 4)
		labs[i].ReportedAt = labs[i].SampledAt.Add(time.Duration(random.IntN(3)*random.IntN(100)) * s.Step / 4)
	}
	seen, count := 0, 0
	for run := range runs(s, frames, labs) {
		seen, count = seen+len(run), count+1
		first, last := run[0].Time, run[len(run)-1].Time
		for _, l := range labs {
			if frame := s.FrameEnd(l.SampledAt); !frame.Before(first) && frame.Before(last) && !l.ReportedAt.After(last) {
				t.Fatalf("the run from %v to %v holds %+v", first, last, l)
			}
		}
	}
	if seen != len(frames) || count > len(labs)+len(frames)/longestRun+1 {
		t.Errorf("%d runs hold %d frames", count, seen)
	}
}
