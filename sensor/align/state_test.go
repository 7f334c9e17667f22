package align

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/model/is"
	"softsensor/sensor"
)

func marshalAligner(t testing.TB, a *Aligner) []byte {
	t.Helper()
	data, err := a.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func restoreAligner(t *testing.T, s sensor.Settings, data []byte) *Aligner {
	t.Helper()
	a := New(s)
	if err := a.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	return a
}

func sealAligner(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(body))
}

func TestRestartsChangeNoFrame(t *testing.T) {
	seen := map[sensor.InputState]bool{}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 4))
		s, readings := messyPlant(random, true)
		a := New(s)
		var frames frameLog
		var open []sensor.Reading
		for _, r := range readings {
			if a.Add(r) == Taken {
				open = append(open, r)
			}
			a.Advance(r.Time, frames.keep)
			if random.IntN(10) == 0 {
				a = restoreAligner(t, s, marshalAligner(t, a))
				open = slices.DeleteFunc(open, func(r sensor.Reading) bool { return a.Add(r) == Late })
			}
		}
		a.Flush(frames.keep)
		frames.mustEqual(t, alignAll(s, readings...))
		for _, f := range frames {
			for i, state := range f.States {
				seen[state] = seen[state] || !math.IsNaN(f.Values[i])
			}
		}
	}
	for state := range sensor.Spike + 1 {
		if !seen[state] {
			t.Errorf("the test never met a number for a %s input", state)
		}
	}
}

func TestStateSurvivesAChangeOfSettings(t *testing.T) {
	old := alignSettings(time.Hour, 3)
	data := marshalAligner(t, History(old, relatedHistory(3, 200), func(sensor.Frame) {}))
	next := func(s sensor.Settings) sensor.Frame {
		var frames frameLog
		restoreAligner(t, s, data).Advance(alignEpoch.Add(204*time.Hour), frames.keep)
		return frames[0]
	}
	changed := sensor.Settings{Step: time.Hour, Inputs: []sensor.Input{{Name: "new"}, {Name: "in0"}, {Name: "in1", Unit: "other"}}}
	if f := next(changed); !slices.Equal(f.States, []sensor.InputState{sensor.Missing, sensor.Carried, sensor.Missing}) || f.Values[1] != next(old).Values[0] {
		t.Errorf("with other inputs, got %v", f)
	}
	if f := next(alignSettings(2*time.Hour, 3)); !f.Time.Equal(alignEpoch.Add(200*time.Hour)) || f.States[0] != sensor.Missing {
		t.Errorf("with another step, got %v", f)
	}
}

// Each file was written by its release, after relatedHistory(3, 200). Never make one anew.
func TestEveryFormatOpens(t *testing.T) {
	for format := 1; format <= stateFormat; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) { openFormat(t, format) })
	}
}

func openFormat(t *testing.T, format int) {
	data, err := os.ReadFile(fmt.Sprintf("testdata/aligner-format-%d.bin", format))
	if err != nil {
		t.Fatal(err)
	}
	a, truth := restoreAligner(t, alignSettings(time.Hour, 3), data), relatedHistory(3, 201)
	if at := a.LastReading(2); at.UnixNano() != truth[2].Times[199] {
		t.Errorf("the last reading is of %v", at)
	}
	a.Add(newsAt(200*time.Hour, sensor.Faulty))
	a.Add(readingAt(1, 200*time.Hour, truth[1].Values[200]))
	var frames frameLog
	a.Flush(frames.keep)
	if f := frames[0]; !(math.Abs(f.Values[0]/truth[0].Values[200]-1) < 0.05) || !is.Near(f.Values[2], truth[2].Values[199], 1e-9) {
		t.Errorf("got %v, want the first input imputed and the third held", f)
	}
}

func TestBadStateIsRefused(t *testing.T) {
	a := History(alignSettings(time.Hour, 3), relatedHistory(3, 10), func(sensor.Frame) {})
	data := marshalAligner(t, a)
	flipped := slices.Clone(data)
	flipped[60] ^= 1
	for _, c := range []struct {
		data []byte
		want string
	}{{nil, "damaged"}, {flipped, "damaged"}, {sealAligner(data[:len(data)-9]), "damaged"}, {sealAligner([]byte{stateFormat + 1}), "newer release"}} {
		if err := a.UnmarshalBinary(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if !slices.Equal(data, marshalAligner(t, a)) {
		t.Error("a refused state changed the Aligner")
	}
}

func TestStateIsCompact(t *testing.T) {
	size := len(marshalAligner(t, New(alignSettings(time.Minute, 50))))
	t.Log(size, "bytes at 50 inputs")
	if size > 14_000 {
		t.Error("it is written at every frame, so it must stay small")
	}
}

func FuzzAlignerState(f *testing.F) {
	s := alignSettings(time.Hour, 3)
	data := marshalAligner(f, History(s, relatedHistory(3, 200), func(sensor.Frame) {}))
	f.Add(data[:len(data)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		a := New(s)
		if a.UnmarshalBinary(sealAligner(body)) != nil {
			return
		}
		last := a.Closed()
		a.Add(readingAt(1, 210*time.Hour, 0.2))
		a.Flush(func(frame sensor.Frame) {
			if !frame.Time.After(last) || frame.States[0] > sensor.Spike {
				t.Fatalf("after %s came %v", last, frame)
			}
			last = frame.Time
		})
	})
}
