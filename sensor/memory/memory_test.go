package memory

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestTighteningUndoesLooseningAndUndoRestores(t *testing.T) {
	t.Setenv("GOGC", "")
	runtime.GC()
	percent := func() Work {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return Work(sample[0].Value.Uint64())
	}
	before := percent()
	for _, work := range []Work{Command, Daemon} {
		undo := Tune(work)
		Loosen()
		loose := percent()
		Tighten()
		tight := percent()
		undo()
		if Tighten(); loose != widestPercent || tight != work || percent() != before {
			t.Errorf("tuned to %d: %d when loose, %d when tight, and %d after, from %d", work, loose, tight, percent(), before)
		}
	}
}
