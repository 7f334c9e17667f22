package score

import (
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

func TestASpikeAloneDoesNotLose(t *testing.T) {
	// The last lab is always off by 1.
	for _, c := range []struct {
		miss, spike float64
		want        sensor.Verdict
	}{{0.5, 0.5, sensor.Skilled}, {0.9, 12, sensor.NoSkill}, {1.3, 2, sensor.Losing}, {0.9, 30, sensor.Losing}} {
		comparisons := make([]sensor.Comparison, 100)
		for i := range comparisons {
			comparisons[i] = sensor.Comparison{Estimate: sensor.Estimate{Value: c.miss}, LastLab: 1, MeanLab: 5}
		}
		comparisons[50].Estimate.Value = c.spike
		if got := Summarise(comparisons); got.Verdict != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// lastHours has an estimate of 7 for each of so many hours at the end of any period.
type lastHours int

func (lastHours) Frames(_, _ time.Time, _ func(sensor.Frame)) error { return nil }

func (n lastHours) Estimates(_ string, _, until time.Time, visit func(sensor.Estimate)) error {
	for back := int(n) - 1; back >= 0; back-- {
		visit(sensor.Estimate{Time: until.Add(-time.Duration(back) * time.Hour), Value: 7})
	}
	return nil
}

func TestACompositeIsScoredOnlyWithEstimatesForMostOfIt(t *testing.T) {
	end := time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	for hours, scored := range map[lastHours]bool{12: false, 13: true} {
		join, err := JoinLab(sensor.Settings{Step: time.Hour}, hours, sensor.Lab{SampledFrom: end.AddDate(0, 0, -1), SampledAt: end})
		if err != nil || (join.Published.Value == 7) != scored {
			t.Errorf("with estimates for %d of 24 hours: %+v, %v", hours, join, err)
		}
	}
}

func TestTheBoardStopsLosingOnceItsLaterHalfHasCaughtUp(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for poorUntil, want := range map[int]sensor.Verdict{15: sensor.Skilled, 30: sensor.Losing} {
		var book lab.Book
		for day := range 41 {
			at := start.AddDate(0, 0, day)
			book.Add(&sensor.Lab{SampledAt: at, ReportedAt: at.Add(time.Hour), Value: float64(50 + day%2)})
		}
		board, err := new(Board).Score(book.ByTime(), func(l sensor.Lab) (*Join, error) {
			if l.SampledAt.Before(start.AddDate(0, 0, poorUntil)) {
				l.Value += 10
			}
			return &Join{Trainable: true, Published: sensor.Estimate{Value: l.Value}}, nil
		})
		if err != nil || board.Verdict != want {
			t.Errorf("poor for %d days of 40: %+v, %v", poorUntil, board, err)
		}
	}
}
