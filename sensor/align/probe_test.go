package align

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

// everyStep returns one reading of input 0 for each step, with none for a NaN.
func everyStep(step time.Duration, values ...float64) (readings []sensor.Reading) {
	for i, value := range values {
		if !math.IsNaN(value) {
			readings = append(readings, readingAt(0, time.Duration(i)*step, value))
		}
	}
	return readings
}

// livelyValues wanders between 99 and 101.
func livelyValues(n int) []float64 {
	random := rand.New(rand.NewPCG(1, 1))
	values := make([]float64, n)
	for i := range values {
		values[i] = 99 + 2*random.Float64()
	}
	return values
}

func TestRangeAndGatewayQuality(t *testing.T) {
	s := alignSettings(time.Minute, 1)
	s.Inputs[0].Min, s.Inputs[0].Max = new(0.0), new(14.0)
	frames := alignAll(s,
		readingAt(0, 0, 14),
		readingAt(0, 10*time.Second, 7), readingAt(0, 20*time.Second, 99), newsAt(30*time.Second, sensor.Faulty), readingAt(0, 40*time.Second, 8),
		readingAt(0, 2*time.Minute, -1),
		newsAt(4*time.Minute, sensor.Faulty),
		readingAt(0, 5*time.Minute, 0),
		newsAt(6*time.Minute, sensor.SourceDead))
	expectColumn(t, frames, 0, "14 fresh", "7.5 fresh", "NaN out of range", "NaN out of range", "NaN bad quality", "0 fresh", "NaN missing")
}

func TestSlowProbeDoesNotFlicker(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, offsets := range map[string][]time.Duration{"single": {0}, "in bursts": {0, time.Minute}} {
		var readings []sensor.Reading
		for i := range 200 {
			for _, offset := range offsets {
				if i%20 != 19 { // now and then a message is lost
					readings = append(readings, readingAt(0, time.Duration(i)*5*time.Minute+offset+time.Duration(random.IntN(20)-10)*time.Second, random.Float64()))
				}
			}
		}
		frames := alignAll(alignSettings(time.Minute, 1), readings...)
		if n := frames[10:].count(0, sensor.Missing); n > 0 {
			t.Errorf("%s: missing in %d frames", name, n)
		}
	}
}

func TestOneOutageDoesNotLengthenTheHold(t *testing.T) {
	outage := slices.Repeat([]float64{math.NaN()}, 50)
	frames := alignAll(alignSettings(time.Minute, 1), everyStep(time.Minute, slices.Concat([]float64{1, 2, 3}, outage, []float64{4}, outage, []float64{5})...)...)
	if n := frames.count(0, sensor.Carried); n != 6 {
		t.Errorf("held in %d frames, want 3 for each outage", n)
	}
}

func TestStaleAfter(t *testing.T) {
	s := alignSettings(time.Minute, 1)
	s.Inputs[0].StaleAfter = 90 * time.Second
	frames := alignAll(s, readingAt(0, 0, 1), newsAt(time.Minute, sensor.SourceAlive), readingAt(0, 3*time.Minute, 2))
	expectColumn(t, frames, 0, "1 fresh", "1 held", "NaN missing", "2 fresh")
}

func TestSpikesAndStorms(t *testing.T) {
	for _, c := range []struct {
		name   string
		input  sensor.Input
		step   time.Duration
		values []float64
		want   []string
	}{
		{"spike", sensor.Input{}, time.Minute, []float64{900, 100, 900}, []string{"NaN spike", "100 fresh", "NaN spike"}},
		{"dropout", sensor.Input{}, time.Minute, []float64{0, 100}, []string{"NaN spike", "100 fresh"}},
		{"abrupt step", sensor.Input{}, time.Minute, []float64{300, 301, 100}, []string{"NaN spike", "301 fresh", "100 fresh"}},
		{"swelling upset", sensor.Input{}, time.Minute, []float64{105, 120, 170, 350}, []string{"105 fresh", "120 fresh", "170 fresh", "350 fresh"}},
		{"storm flow", sensor.Input{Flow: true}, time.Minute, []float64{400, 100}, []string{"400 fresh", "100 fresh"}},
		{"pump trip", sensor.Input{Flow: true}, time.Minute, []float64{0, 100}, []string{"0 fresh", "100 fresh"}},
		{"flow spike", sensor.Input{Flow: true}, time.Minute, []float64{9999, 100}, []string{"NaN spike", "100 fresh"}},
		{"daily analysis", sensor.Input{}, 24 * time.Hour, []float64{900, 100}, []string{"900 fresh", "100 fresh"}},
		{"kept", sensor.Input{KeepSpikes: true}, time.Minute, []float64{900, 100}, []string{"900 fresh", "100 fresh"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			frames := alignAll(sensor.Settings{Step: c.step, Inputs: []sensor.Input{c.input}}, everyStep(c.step, append(livelyValues(100), c.values...)...)...)
			expectColumn(t, frames[100:], 0, c.want...)
		})
	}
}

func TestSpikeAndStepInsideAFrame(t *testing.T) {
	for want, values := range map[string][]float64{"100 fresh": {99, 900, 101}, "500 fresh": {100, 700, 700}} {
		frames := alignAll(alignSettings(3*time.Minute, 1), everyStep(time.Minute, append(livelyValues(100), values...)...)...)
		expectColumn(t, frames[34:], 0, want)
	}
}

func TestFrozen(t *testing.T) {
	const step = 15 * time.Minute
	still := func(value float64) []float64 { return slices.Repeat([]float64{value}, 100) }
	lively := livelyValues(200)
	var coarse []float64
	for _, value := range lively {
		coarse = append(coarse, slices.Repeat([]float64{math.Round(value)}, 4)...)
	}
	for _, c := range []struct {
		name   string
		input  sensor.Input
		values []float64
		frozen int
	}{
		{"stuck", sensor.Input{}, slices.Concat(lively, still(100.1), lively), 100 - frozenFrames},
		{"stuck twice", sensor.Input{}, slices.Concat(lively, still(100.1), lively, still(99.7)), 2 * (100 - frozenFrames)},
		{"stuck for months", sensor.Input{}, slices.Concat(lively, slices.Repeat(still(100.1), 100)), 10000 - frozenFrames},
		{"a set point returns", sensor.Input{}, slices.Concat(lively, still(100.1), lively, still(100.1)), 100 - frozenFrames},
		{"switched off", sensor.Input{}, slices.Concat(lively, still(0)), 0},
		{"saturated", sensor.Input{}, slices.Concat(lively, still(101)), 0},
		{"coarse", sensor.Input{}, slices.Concat(coarse, still(100)), 0},
		{"never moved", sensor.Input{}, still(5), 0},
		{"check off", sensor.Input{FrozenAfter: -1}, slices.Concat(lively, still(100.1)), 0},
		{"by exception", sensor.Input{ByException: true, FrozenAfter: time.Hour}, slices.Concat(lively, still(100.1)), 0},
		{"set by hand", sensor.Input{FrozenAfter: time.Hour}, still(0), 96},
	} {
		if n := alignAll(sensor.Settings{Step: step, Inputs: []sensor.Input{c.input}}, everyStep(step, c.values...)...).count(0, sensor.Frozen); n != c.frozen {
			t.Errorf("%s: frozen in %d frames, want %d", c.name, n, c.frozen)
		}
	}
}

func TestByExceptionIsWeightedByTime(t *testing.T) {
	s := alignSettings(time.Minute, 1)
	s.Inputs[0].ByException = true
	frames := alignAll(s,
		readingAt(0, 0, 8),
		readingAt(0, 45*time.Second, 0),
		readingAt(0, 3*time.Minute, 4),
		newsAt(4*time.Minute+10*time.Second, sensor.Faulty), readingAt(0, 4*time.Minute+30*time.Second, 8),
		newsAt(5*time.Minute+30*time.Second, sensor.SourceDead),
		newsAt(7*time.Minute, sensor.SourceAlive),
		readingAt(0, 7*time.Minute+30*time.Second, 2), newsAt(7*time.Minute+30*time.Second, sensor.SourceDead))
	expectColumn(t, frames, 0, "8 fresh", "6 fresh", "0 held", "0 fresh", "4 held", "7 fresh", "NaN missing", "NaN missing", "2 fresh")
}

func TestByExceptionHoldsWhileItsSourceIsAlive(t *testing.T) {
	for _, c := range []struct {
		name                     string
		sourceHeard, plant, held int // in minutes
		staleAfter               time.Duration
	}{
		{name: "while the plant is heard", plant: 500, held: 503},
		{name: "while its own source is heard", sourceHeard: 100, plant: 500, held: 160},
		{name: "when its source has no habit of speaking", sourceHeard: 3, plant: 500, held: 503},
		{name: "for as long as is set", plant: 10, staleAfter: 2 * time.Hour, held: 120},
	} {
		s := alignSettings(time.Minute, 2)
		s.Inputs[0].ByException, s.Inputs[0].StaleAfter = true, c.staleAfter
		a := New(s)
		a.Add(readingAt(0, 0, 1))
		for minute := range c.plant + 1 {
			a.Add(readingAt(1, time.Duration(minute)*time.Minute, float64(minute)))
			if minute > 0 && minute <= c.sourceHeard {
				a.Add(newsAt(time.Duration(minute)*time.Minute, sensor.SourceAlive))
			}
		}
		var frames frameLog
		a.Advance(alignEpoch.Add(24*time.Hour), frames.keep)
		if n := frames.count(0, sensor.Carried); n != c.held {
			t.Errorf("%s: held in %d frames, want %d", c.name, n, c.held)
		}
	}
}

func TestRepair(t *testing.T) {
	s := alignSettings(time.Minute, 2)
	s.Inputs[0].Max, s.Inputs[1].ByException = new(10.0), true
	for _, c := range []struct {
		state sensor.InputState
		late  sensor.Reading
		want  string
	}{
		{sensor.Missing, readingAt(0, -15*time.Second, 8), "8 fresh"},
		{sensor.Carried, readingAt(0, 0, 8), "8 fresh"},
		{sensor.Carried, readingAt(1, -15*time.Second, 8), "5 fresh"},
		{sensor.Fresh, readingAt(0, 0, 8), "4 fresh"},
		{sensor.Frozen, readingAt(0, 0, 8), "4 frozen"},
		{sensor.Carried, readingAt(0, 0, 11), "4 held"},
		{sensor.Carried, readingAt(0, -time.Minute, 8), "4 held"},
		{sensor.Carried, newsAt(0, sensor.Faulty), "4 held"},
	} {
		f := sensor.Frame{Time: alignEpoch, Values: []float64{4, 4}, States: []sensor.InputState{c.state, c.state}}
		if changed := Repair(s, f, c.late); changed != (c.want[0] != '4') || Repair(s, f, c.late) {
			t.Errorf("%+v on a %s input: changed is %t, or it changed twice", c.late, c.state, changed)
		}
		expectColumn(t, frameLog{f}, c.late.Input, c.want)
	}
}

func TestOperating(t *testing.T) {
	s := alignSettings(time.Hour, 1)
	s.Running = &sensor.Condition{Input: "in0", Above: new(10.0), Below: new(20.0)}
	s.Maintenance = []sensor.Period{{From: alignEpoch.Add(time.Hour), To: alignEpoch.Add(3 * time.Hour)}}
	for _, c := range []struct {
		hour  int
		value float64
		state sensor.InputState
		want  string
	}{
		{0, 15, sensor.Fresh, ""},
		{1, 15, sensor.Fresh, "maintenance until 2026-05-04T03:00:00Z"},
		{3, 15, sensor.Fresh, "maintenance until 2026-05-04T03:00:00Z"},
		{4, 15, sensor.Fresh, ""},
		{4, 10, sensor.Carried, "the plant is not running: in0 is not above 10"},
		{4, 20, sensor.Fresh, "the plant is not running: in0 is not below 20"},
		{4, 0, sensor.Missing, ""},
	} {
		ok, reason := s.Operating(sensor.Frame{Time: alignEpoch.Add(time.Duration(c.hour) * time.Hour), Values: []float64{c.value}, States: []sensor.InputState{c.state}})
		if reason.String() != c.want || ok != (c.want == "") {
			t.Errorf("%+v: got %t, %q", c, ok, reason)
		}
	}
}
