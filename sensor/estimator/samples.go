package estimator

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
)

// sample is a usable lab, as the learners see it.
type sample struct {
	feature.Window
	// known is the first frame that may use it. That is never the frame of the
	// sample itself, whose estimate the lab has to score.
	known int64
	y     float64
}

func sampleOf(s sensor.Settings, e *lab.Entry) sample {
	w := feature.WindowOf(s, *e.Lab)
	return sample{w, max(e.FirstReported().UnixNano(), w.To+int64(s.Step)), e.Working()}
}

// knownBy counts the leading samples that a frame at t may use.
func knownBy(samples []sample, t int64) int {
	n, _ := slices.BinarySearchFunc(samples, t, func(s sample, t int64) int {
		if s.known <= t {
			return -1
		}
		return 1
	})
	return n
}

func digestSamples(samples []sample) string {
	b := make([]byte, 0, 3*8*len(samples))
	for _, s := range samples {
		for _, word := range [...]uint64{uint64(s.From), uint64(s.To), math.Float64bits(s.y)} {
			b = binary.LittleEndian.AppendUint64(b, word)
		}
	}
	return digest(b)
}

func digest(b []byte) string {
	h := fnv.New64a()
	_, _ = h.Write(b) // a hash never fails
	return fmt.Sprintf("%016x", h.Sum64())
}
