package permit

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"softsensor/sensor"
)

// changeLasts is how long the estimate's change since yesterday says something about the rest of today.
const changeLasts = 12 * time.Hour

// awaitedDay is a day up to today, as far as the estimates speak for its results that are still to come.
type awaitedDay struct {
	// share is that of the usual times of sampling whose result is still to come, and sampled the last of them.
	share   float64
	sampled time.Time
	// known is how far the estimates cover those times, from 0 to 1, and mean and variance what they say.
	known, mean, variance float64
}

func awaitedDays(s sensor.Settings, h History, r routine, latest sensor.Estimate) (map[date]awaitedDay, error) {
	c, now := calendarOf(s), latest.Time
	days, today := map[date]awaitedDay{}, c.day(now)
	for d := today - r.openDays(); d <= today && len(r.slots) > 0; d++ {
		start := c.start(d)
		slots := r.awaited(now.Sub(start))
		day, squares := awaitedDay{share: float64(len(slots)) / float64(len(r.slots)), sampled: start}, 0.0
		for _, slot := range slots {
			day.sampled = start.Add(slot.to)
			first := s.FrameEnd(start.Add(min(slot.from+1, slot.to)))
			known, value, deviation, err := estimateSample(s, h, first.Add(-s.Step), s.FrameEnd(day.sampled), latest)
			if err != nil {
				return nil, err
			}
			if weight := known / float64(len(slots)); weight > 0 {
				day.known, day.mean, squares = day.known+weight, day.mean+weight*value, squares+weight*(value*value+deviation*deviation)
			}
		}
		day.mean /= day.known
		day.variance = max(squares/day.known-day.mean*day.mean, 0)
		days[d] = day
	}
	return days, nil
}

// estimateSample says what a sample over the frames (from, to] would read, and how much of that is known.
// A frame still to come is like yesterday's, changed as the present one has.
func estimateSample(s sensor.Settings, h History, from, to time.Time, latest sensor.Estimate) (known, value, deviation float64, err error) {
	now, total := latest.Time, 0.0
	add := func(e sensor.Estimate, change, weight float64) {
		if half := (e.Upper - e.Lower) / 2; !math.IsNaN(half + change) {
			total, value, deviation = total+weight, value+weight*(e.Value+change), deviation+weight*half
		}
	}
	err = h.Estimates(latest.Target, from, to, func(e sensor.Estimate) {
		if e.Time.Before(now) {
			add(e, 0, 1)
		}
	})
	if from.Before(now) && !to.Before(now) {
		add(latest, 0, 1)
	}
	if yesterday := now.Add(-oneDay); to.After(now) && err == nil {
		change := math.NaN()
		err = h.Estimates(latest.Target, yesterday.Add(-s.Step), to.Add(-oneDay), func(e sensor.Estimate) {
			if lead := e.Time.Sub(yesterday); lead <= 0 {
				change = latest.Value - e.Value
			} else if e.Time.Add(oneDay).After(from) && e.Time.Before(now) {
				add(e, change, math.Exp(-float64(lead)/float64(changeLasts)))
			}
		})
	}
	reach := distuv.UnitNormal.Quantile((1 + s.Model.Coverage) / 2)
	return total * float64(s.Step) / float64(to.Sub(from)), value / total, deviation / total / reach, err
}
