package permit

import (
	"cmp"
	"slices"
	"time"
)

const (
	// routineDays is how far back the days of the week on which the plant samples are learnt.
	routineDays = 56
	// routineLabs is how many of the newest labs show the times of sampling and the lab's delay.
	routineLabs = 24
	// longestDelay bounds the wait for a result, since old ones that are typed in at once look very late.
	longestDelay = 14 * oneDay
)

// routine is how a plant has been sampling a target. A period's figure takes
// only sampled days, so its outlook must know which those are likely to be.
type routine struct {
	// chance is that of a sample on each day of the week, and perDay how many such a day has.
	chance [7]float64
	perDay int
	slots  []slot
	delay  time.Duration
}

// slot is a sample's time, from the start of its day. A grab sample has no length.
type slot struct{ from, to time.Duration }

// learnRoutine takes the days with labs. Without any, there are no slots.
func learnRoutine(days []Day) (r routine) {
	if len(days) == 0 {
		return r
	}
	last := days[len(days)-1].date
	days = days[daysBefore(days, last-routineDays+1):]
	var seen [7]float64
	for d := days[0].date; d <= last; d++ {
		seen[d%7]++
	}
	var counts []int
	var delays []time.Duration
	for _, day := range slices.Backward(days) {
		r.chance[day.date%7]++
		counts = append(counts, len(day.Results))
		for _, l := range day.Results {
			if len(r.slots) < routineLabs || day.date >= last-1 {
				s := slot{l.SampledAt.Sub(day.From), l.SampledAt.Sub(day.From)}
				if !l.SampledFrom.IsZero() {
					s.from = l.SampledFrom.Sub(day.From)
				}
				r.slots, delays = append(r.slots, s), append(delays, l.FirstReported.Sub(l.SampledAt))
			}
		}
	}
	for weekday := range r.chance {
		if r.chance[weekday] /= seen[weekday]; seen[weekday] == 0 {
			r.chance[weekday] = float64(len(days)) / float64(last-days[0].date+1)
		}
	}
	slices.Sort(counts)
	slices.Sort(delays)
	slices.SortFunc(r.slots, func(a, b slot) int { return cmp.Compare(a.to, b.to) })
	r.perDay, r.delay, r.slots = counts[len(counts)/2], min(delays[len(delays)*3/4], longestDelay), slices.Compact(r.slots)
	return r
}

// awaited returns the slots of a day whose result would not have come yet, that long after its start.
func (r routine) awaited(age time.Duration) []slot {
	come, _ := slices.BinarySearchFunc(r.slots, age, func(s slot, age time.Duration) int {
		if s.to+r.delay < age {
			return -1
		}
		return 1
	})
	return r.slots[come:]
}

// openDays is how many days before today may still await a result.
func (r routine) openDays() date {
	if len(r.slots) == 0 {
		return 0
	}
	return date((r.slots[len(r.slots)-1].to + r.delay) / (oneDay - time.Hour))
}
