package align

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"softsensor/sensor"
)

// relatedHistory returns hourly inputs that follow one hidden cause, each in a unit of its own size.
func relatedHistory(inputs, rows int) []sensor.Series {
	random := rand.New(rand.NewPCG(1, 1))
	series, cause := make([]sensor.Series, inputs), 0.0
	for at := range rows {
		cause = 0.9*cause + random.NormFloat64()
		for i := range series {
			in := &series[i]
			in.Times = append(in.Times, alignEpoch.Add(time.Duration(at)*time.Hour).UnixNano())
			in.Values = append(in.Values, (20+cause+0.1*random.NormFloat64())*math.Pow(100, float64(i%5-2)))
		}
	}
	return series
}

// alignWithLoss aligns the history without some inputs' rows in [from, to).
func alignWithLoss(s sensor.Settings, series []sensor.Series, from, to int, lost ...int) (frames frameLog) {
	series = slices.Clone(series)
	for _, i := range lost {
		series[i].Values = slices.Clone(series[i].Values)
		for at := from; at < to; at++ {
			series[i].Values[at] = math.NaN()
		}
	}
	History(s, series, frames.keep)
	return frames
}

func (l frameLog) imputed(input int) (n int) {
	for _, f := range l {
		if !f.States[input].Sound() && !math.IsNaN(f.Values[input]) {
			n++
		}
	}
	return n
}

func TestImputingFollowsTheOtherInputs(t *testing.T) {
	for _, inputs := range []int{2, 5, 17} {
		series := relatedHistory(inputs, 550)
		for lost := range inputs {
			frames, truth := alignWithLoss(alignSettings(time.Hour, inputs), series, 500, 540, lost), series[lost].Values
			var imputed, held float64
			for at := 503; at < 540; at++ {
				imputed = math.Hypot(imputed, frames[at].Values[lost]-truth[at])
				held = math.Hypot(held, truth[499]-truth[at])
			}
			if ratio := imputed / held; !(ratio < 0.3) || frames.count(lost, sensor.Missing) != 37 {
				t.Errorf("input %d of %d: %.2f of the error of holding, missing in %d frames", lost, inputs, ratio, frames.count(lost, sensor.Missing))
			}
		}
	}
}

func TestImputingIsLimited(t *testing.T) {
	series := relatedHistory(3, 400)
	for _, c := range []struct {
		name       string
		from, want int
		lost       []int
	}{
		{"to two days", 200, 48, []int{0}},
		{"to what was learnt", 20, 0, []int{0}},
		{"to a minority of the inputs", 200, 0, []int{0, 1}},
	} {
		if n := alignWithLoss(alignSettings(time.Hour, 3), series, c.from, 400, c.lost...).imputed(0); n != c.want {
			t.Errorf("%s: imputed in %d frames, want %d", c.name, n, c.want)
		}
	}
}

func TestOneDeadInputDoesNotStopImputing(t *testing.T) {
	series := relatedHistory(3, 400)
	series[2].Times = series[2].Times[:10]
	if n := alignWithLoss(alignSettings(time.Hour, 3), series, 380, 400, 0).imputed(0); n != 17 {
		t.Errorf("imputed in %d frames, want 17", n)
	}
}

func TestImputingLearnsNothingFromUnsoundFrames(t *testing.T) {
	a := History(alignSettings(time.Hour, 3), relatedHistory(3, 200), func(sensor.Frame) {})
	before := slices.Clone(a.imputers[0].moments)
	var frames frameLog
	a.Add(newsAt(200*time.Hour, sensor.Faulty))
	a.Add(readingAt(1, 200*time.Hour, 0.2))
	a.Flush(frames.keep)
	if frames.imputed(0) != 1 || !slices.Equal(before, a.imputers[0].moments) {
		t.Errorf("the frame %v must be imputed and teach nothing", frames)
	}
}
