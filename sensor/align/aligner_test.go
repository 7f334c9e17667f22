package align

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

var alignEpoch = time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)

func alignSettings(step time.Duration, inputs int) sensor.Settings {
	s := sensor.Settings{Step: step, Lateness: step, Inputs: make([]sensor.Input, inputs)}
	for i := range s.Inputs {
		s.Inputs[i].Name = fmt.Sprint("in", i)
	}
	return s
}

func readingAt(input int, after time.Duration, value float64) sensor.Reading {
	return sensor.Reading{Input: input, Time: alignEpoch.Add(after), Value: value}
}

// newsAt is news of input 0.
func newsAt(after time.Duration, kind sensor.ReadingKind) sensor.Reading {
	return sensor.Reading{Time: alignEpoch.Add(after), Kind: kind}
}

type frameLog []sensor.Frame

func (l *frameLog) keep(f sensor.Frame) {
	*l = append(*l, f.Clone())
}

// column spells out one input, a frame at a time.
func (l frameLog) column(input int) (cells []string) {
	for _, f := range l {
		cells = append(cells, fmt.Sprintf("%g %s", f.Values[input], f.States[input]))
	}
	return cells
}

func (l frameLog) count(input int, state sensor.InputState) (n int) {
	for _, f := range l {
		if f.States[input] == state {
			n++
		}
	}
	return n
}

func (l frameLog) mustEqual(t *testing.T, want frameLog) {
	t.Helper()
	if len(l) != len(want) {
		t.Fatalf("got %d frames, want %d", len(l), len(want))
	}
	sameBits := func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }
	for i, f := range l {
		if w := want[i]; !f.Time.Equal(w.Time) || !slices.Equal(f.States, w.States) || !slices.EqualFunc(f.Values, w.Values, sameBits) {
			t.Fatalf("frame %d is %v, want %v", i, f, w)
		}
	}
}

// alignAll plays readings under the data clock.
func alignAll(s sensor.Settings, readings ...sensor.Reading) (frames frameLog) {
	a := New(s)
	for _, r := range readings {
		a.Add(r)
		a.Advance(r.Time, frames.keep)
	}
	a.Flush(frames.keep)
	return frames
}

func expectColumn(t *testing.T, frames frameLog, input int, want ...string) {
	t.Helper()
	if got := frames.column(input); !slices.Equal(got, want) {
		t.Errorf("input %d:\n got %q\nwant %q", input, got, want)
	}
}

func TestFrameIsTheMeanUpToAndIncludingItsEnd(t *testing.T) {
	frames := alignAll(alignSettings(time.Minute, 2),
		readingAt(0, 0, 9), readingAt(0, 1, 1), readingAt(0, time.Minute, 4), readingAt(0, 59*time.Second, 1),
		readingAt(1, 10*time.Second, 0.1), readingAt(1, 20*time.Second, 0.1), readingAt(1, 30*time.Second, 0.1),
		readingAt(1, 6*time.Minute, 5))
	expectColumn(t, frames, 0, "9 fresh", "2 fresh", "4 held", "4 held", "4 held", "NaN missing", "NaN missing")
	expectColumn(t, frames[:2], 1, "NaN missing", "0.1 fresh")
}

func TestFates(t *testing.T) {
	a := New(alignSettings(time.Minute, 1))
	a.Advance(alignEpoch.Add(2*time.Minute), func(sensor.Frame) {})
	for _, c := range []struct {
		reading sensor.Reading
		want    Fate
	}{
		{readingAt(0, 1, 1), Taken},
		{readingAt(0, 1, 2), Duplicate},
		{newsAt(1, sensor.SourceAlive), Taken},
		{readingAt(0, 0, 1), Late},
		{readingAt(0, 7*time.Minute, 1), Taken},
		{readingAt(0, 7*time.Minute+1, 1), Early},
		{readingAt(1, 2, 1), Invalid},
		{readingAt(0, 2, math.NaN()), Invalid},
		{readingAt(0, 2, -sensor.MaxValue), Invalid},
		{sensor.Reading{}, Invalid},
	} {
		if got := a.Receive(c.reading, alignEpoch.Add(2*time.Minute)); got != c.want {
			t.Errorf("%+v is %s, want %s", c.reading, got, c.want)
		}
	}
}

func TestOneInputCannotCrowdOutAnother(t *testing.T) {
	a := New(alignSettings(time.Minute, 2))
	for i := range MaxOpenPerInput {
		a.Add(readingAt(0, time.Duration(i+1), 1))
	}
	if crowded, other := a.Add(readingAt(0, time.Hour, 1)), a.Add(readingAt(1, time.Hour, 1)); crowded != Overflow || other != Taken {
		t.Errorf("got %s and %s", crowded, other)
	}
	a.Advance(alignEpoch.Add(3*time.Minute), func(sensor.Frame) {})
	if fate := a.Add(readingAt(0, time.Hour, 1)); fate != Taken {
		t.Errorf("once its frame has closed, a reading is %s", fate)
	}
}

func TestSilenceGetsFrames(t *testing.T) {
	a := New(alignSettings(time.Second, 1))
	var frames frameLog
	for at := time.Duration(0); at < 15*time.Second; at += time.Second {
		if at >= 2*time.Second && at < 7*time.Second {
			a.Add(readingAt(0, at, 3))
		}
		a.Advance(alignEpoch.Add(at), frames.keep)
	}
	expectColumn(t, frames, 0, slices.Concat(
		slices.Repeat([]string{"NaN missing"}, 2), slices.Repeat([]string{"3 fresh"}, 5),
		slices.Repeat([]string{"3 held"}, 3), slices.Repeat([]string{"NaN missing"}, 3))...)
	if want := alignEpoch.Add(12 * time.Second); !a.Closed().Equal(want) {
		t.Errorf("closed up to %s, want %s", a.Closed(), want)
	}
}

func TestLongGapsAreSkipped(t *testing.T) {
	for _, c := range []struct {
		step, gap time.Duration
		frames    int
	}{
		{time.Minute, (MaxGapFrames + 1) * time.Minute, MaxGapFrames + 2},
		{time.Minute, (MaxGapFrames + 2) * time.Minute, 2},
		{24 * time.Hour, 91 * 24 * time.Hour, 92},
		{24 * time.Hour, 3650 * 24 * time.Hour, 2},
	} {
		frames := alignAll(alignSettings(c.step, 1), readingAt(0, 0, 1), readingAt(0, c.gap, 2))
		if len(frames) != c.frames || frames[len(frames)-1].Values[0] != 2 {
			t.Errorf("a gap of %s at a step of %s gave %d frames, want %d", c.gap, c.step, len(frames), c.frames)
		}
	}
}

func TestClockJumpsTenYearsAndBack(t *testing.T) {
	for _, stay := range []time.Duration{0, 5 * time.Minute} {
		a := New(alignSettings(time.Minute, 1))
		var frames frameLog
		a.Add(readingAt(0, 0, 1))
		future := alignEpoch.AddDate(10, 0, 0)
		a.Advance(future, frames.keep)
		a.Advance(future.Add(stay), frames.keep)
		if want := 1 + max(0, int(stay.Minutes())-1); len(frames) != want {
			t.Fatalf("got %d frames, want %d", len(frames), want)
		}
		a.Rewind(alignEpoch)
		frames = nil
		a.Add(readingAt(0, time.Minute, 2))
		a.Advance(alignEpoch.Add(3*time.Minute), frames.keep)
		expectColumn(t, frames, 0, "2 fresh")
	}
}

// messyPlant returns readings in time order with every kind of fault and gap,
// over enough frames for inputs to be imputed.
func messyPlant(random *rand.Rand, news bool) (sensor.Settings, []sensor.Reading) {
	s := alignSettings(15*time.Minute, 5)
	s.Inputs[1].ByException, s.Inputs[2].Max, s.Inputs[3].FrozenAfter = true, new(12.0), time.Hour
	var readings []sensor.Reading
	for i := range s.Inputs {
		value := 0.0
		for at := time.Duration(0); at < 400*s.Step; at += time.Duration(1+random.IntN(20)) * time.Minute {
			if i != 3 || at/s.Step%100 < 90 {
				value = 10 + math.Sin(at.Hours()) + 0.4*random.NormFloat64()
			}
			r := readingAt(i, at, value)
			if at > 300*s.Step {
				r.Time = r.Time.AddDate(1, 0, 0)
			}
			switch luck := random.IntN(200); {
			case luck == 0:
				at += 12 * s.Step
			case luck == 1:
				r.Value *= 100
			case luck < 8 && news:
				r.Kind = sensor.ReadingKind(1 + luck%3)
			case luck < 14 && news:
				readings = append(readings, sensor.Reading{Input: i, Time: r.Time, Kind: sensor.ReadingKind(1 + luck%3)})
			}
			readings = append(readings, r)
		}
	}
	slices.SortStableFunc(readings, func(x, y sensor.Reading) int { return x.Time.Compare(y.Time) })
	return s, readings
}

func TestOrderAndRepetitionDoNotMatter(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, readings := messyPlant(random, true)
		type delivery struct {
			sensor.Reading
			arrival int64
		}
		var deliveries []delivery
		for _, r := range readings {
			for range 1 + random.IntN(3) {
				deliveries = append(deliveries, delivery{r, r.Time.UnixNano() + random.Int64N(int64(s.Lateness))})
			}
		}
		slices.SortFunc(deliveries, func(x, y delivery) int { return cmp.Compare(x.arrival, y.arrival) })
		var shuffled []sensor.Reading
		for _, d := range deliveries {
			shuffled = append(shuffled, d.Reading)
		}
		alignAll(s, shuffled...).mustEqual(t, alignAll(s, readings...))
	}
}

func TestLaterReadingsChangeNoEarlierFrame(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		s, readings := messyPlant(random, true)
		cut := alignEpoch.Add(time.Duration(100+random.IntN(150)) * s.Step)
		early := alignAll(s, readings[:slices.IndexFunc(readings, func(r sensor.Reading) bool { return r.Time.After(cut) })]...)
		alignAll(s, readings...)[:len(early)].mustEqual(t, early)
	}
}

func TestHistoryEqualsLive(t *testing.T) {
	for seed := range uint64(20) {
		s, readings := messyPlant(rand.New(rand.NewPCG(seed, 3)), false)
		series := make([]sensor.Series, len(s.Inputs))
		for _, r := range readings {
			// An empty cell before each reading, and a second value for its time after it.
			in, at := &series[r.Input], r.Time.UnixNano()
			in.Times, in.Values = append(in.Times, at, at, at), append(in.Values, math.NaN(), r.Value, 7)
		}
		var frames frameLog
		a := History(s, series, frames.keep)
		frames.mustEqual(t, alignAll(s, readings...))
		if last := frames[len(frames)-1].Time; !a.Closed().Equal(last) {
			t.Fatalf("closed up to %s, want %s", a.Closed(), last)
		}
	}
}

func minuteHistory(inputs, rows int) []sensor.Series {
	random := rand.New(rand.NewPCG(1, 1))
	times := make([]int64, rows)
	for at := range times {
		times[at] = alignEpoch.UnixNano() + int64(at)*int64(time.Minute)
	}
	series := make([]sensor.Series, inputs)
	for i := range series {
		series[i] = sensor.Series{Times: times, Values: make([]float64, rows)}
		for at := range times {
			series[i].Values[at] = 10 + math.Sin(float64(at)/229+float64(i)) + 0.1*random.NormFloat64()
		}
	}
	return series
}

func BenchmarkAlignHistoryYearOf50Inputs(b *testing.B) {
	series := minuteHistory(50, 365*24*60)
	align := func(b *testing.B) {
		for b.Loop() {
			History(alignSettings(time.Minute, 50), series, func(sensor.Frame) {})
		}
	}
	b.Run("complete", align)
	for i, in := range series {
		for at := range in.Values {
			if at/(24*60)%100 == 2*i {
				in.Values[at] = math.NaN()
			}
		}
	}
	b.Run("each input out one day in 100", align)
}

func BenchmarkAlignLiveReading(b *testing.B) {
	a := New(alignSettings(time.Minute, 50))
	for n := 0; b.Loop(); n++ {
		r := readingAt(n%50, time.Duration(n/50)*10*time.Second, float64(n%97))
		a.Add(r)
		a.Advance(r.Time, func(sensor.Frame) {})
	}
}
