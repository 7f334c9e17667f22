package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
)

// Readings reads history files and returns a series for each of the plant's
// inputs. Of two values for the same input and time the first counts, as it
// does live. An input that no file has gets an empty series, and the summary says so.
func (r Reader) Readings(ctx context.Context, files ...File) ([]sensor.Series, Summary, error) {
	inputs := make([]wanted, len(r.Plant.Inputs))
	for i, in := range r.Plant.Inputs {
		inputs[i] = wanted{in.Name, r.Settings.InputColumns[in.Name], in.Unit, in.Formula != nil || in.LabDelay > 0}
	}
	parts := make([][]sensor.Series, len(inputs))
	summary, err := r.run(ctx, &job{names: newDirectory(inputs), finish: func(s *series) error {
		in := r.Plant.Inputs[s.want]
		err := finishReadings(s, in, r.Settings.Sentinels[in.Name])
		parts[s.want] = append(parts[s.want], sensor.Series{Times: s.times, Values: s.values})
		return err
	}}, files)
	if err != nil {
		return nil, summary, err
	}
	series := make([]sensor.Series, len(inputs))
	for i := range parts {
		series[i], parts[i] = join(parts[i]), nil
	}
	return series, summary, nil
}

// finishReadings marks a series' faults, puts it in time order and sums it up.
func finishReadings(s *series, in sensor.Input, sentinels []float64) error {
	sc, sh := s.scanner, s.scanner.sheet
	for i := 0; i < len(s.values) && sentinels != nil; i++ {
		if slices.Contains(sentinels, s.values[i]) {
			s.leaveOut(i, i+1, fault, "equal to a sentinel")
		}
	}
	s.applyLabels(func(m meaning, from, to int) {
		if m == faulty {
			s.leaveOut(from, to, fault, "of bad quality")
		} else {
			s.leaveOut(from, to, math.NaN(), "marked as only a bound")
		}
	})
	// The series of a wide table share their times, and those of a long one often can.
	if sc.router != nil || sc.sorted == nil {
		times := s.times
		if sc.router == nil {
			times = sc.times
		}
		sc.daysOnly = !slices.ContainsFunc(times, func(token int64) bool { return !sh.stamps.Bare(token) })
		if err := sh.stamps.Resolve(times); err != nil {
			return err
		}
		if sc.order = sortTimes(times); !slices.Equal(times, sc.sorted) {
			sc.sorted = times
		}
	}
	s.times, s.values = sc.sorted, reorder(s.values, sc.order)
	clashes, distant := dropUnusable(s, in, sc.order)
	switch few := max(2, s.sum.Values/10); {
	case sh.job.survey:
	case distant > few:
		return fmt.Errorf("%d values of %s are for a period that the file has already covered with other values, as when one place follows another: "+
			"keep the rows of one with --keep (files.keep in the config)", distant, s.name())
	case sc.daysOnly && clashes > few:
		return fmt.Errorf("%d values of %s have the date of another, and no time of day was found: give its column the role time with %s", clashes, s.name(), roleSetting)
	}
	return nil
}

// earliest leaves out the stamps of a clock that was never set.
var earliest = time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano()

// dropUnusable blanks the values that cannot be used, and describes the rest. Clashes are other
// values for one time, and distant those of them that stood far from it before they were put in order.
func dropUnusable(s *series, in sensor.Input, order []int32) (clashes, distant int) {
	const nearRows = headerRows / 2
	last, values := absent, s.values
	for i, value := range values {
		switch {
		case math.IsNaN(value):
		case s.times[i] < earliest:
			s.leaveOut(i, i+1, math.NaN(), "dated before 1971")
		case last == absent || s.times[i] != s.times[last]:
			if last = i; value == fault {
				continue
			}
			s.sum.count(s.times[i], value)
			if in.Min != nil && value < *in.Min || in.Max != nil && value > *in.Max {
				s.sum.OutOfRange++ // passed on, so that the Aligner marks the probe as it does live
			}
		case value == values[last]:
			s.leaveOut(i, i+1, math.NaN(), "repeated")
		default:
			if clashes++; order != nil && order[i]-order[last] > nearRows {
				distant++
			}
			s.leaveOut(i, i+1, math.NaN(), "at a time that already has another value")
		}
	}
	return clashes, distant
}

// sortTimes sorts times, keeping the order of equal ones. It returns where each
// came from, or nil if none moved.
func sortTimes(times []int64) []int32 {
	if slices.IsSorted(times) {
		return nil
	}
	order := make([]int32, len(times))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
	copy(times, reorder(times, order))
	return order
}

func reorder[T int64 | float64](values []T, order []int32) []T {
	if order == nil {
		return values
	}
	sorted := make([]T, len(values))
	for to, from := range order {
		sorted[to] = values[from]
	}
	return sorted
}

// join makes one series of what several files have for an input.
func join(parts []sensor.Series) sensor.Series {
	if len(parts) == 1 {
		return parts[0]
	}
	times, values := make([][]int64, len(parts)), make([][]float64, len(parts))
	for i, part := range parts {
		times[i], values[i] = part.Times, part.Values
	}
	whole := sensor.Series{Times: slices.Concat(times...), Values: slices.Concat(values...)}
	whole.Values = reorder(whole.Values, sortTimes(whole.Times))
	return whole
}
