package table

import (
	"cmp"
	"context"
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
		inputs[i] = wanted{in.Name, r.Settings.InputColumns[in.Name], in.Unit}
	}
	parts := make([][]sensor.Series, len(inputs))
	summary, err := r.readAll(ctx, files, sheet{names: newDirectory(inputs), inputs: r.Plant.Inputs}, func(s *sheet) error {
		return s.finishReadings(func(c *column) {
			parts[c.want] = append(parts[c.want], sensor.Series{Times: c.times, Values: c.values})
		})
	})
	if err != nil {
		return nil, summary, err
	}
	series := make([]sensor.Series, len(inputs))
	for i := range parts {
		series[i], parts[i] = join(parts[i]), nil
	}
	return series, summary, nil
}

// finishReadings puts each column in time order, sums it up and hands it on.
func (s *sheet) finishReadings(keep func(*column)) error {
	if err := s.stamps.Resolve(s.times); err != nil {
		return err
	}
	order := sortTimes(s.times)
	var previous []int64
	for _, c := range s.columns {
		if s.long() || s.paired {
			if err := s.stamps.Resolve(c.times); err != nil {
				return err
			}
			if order = sortTimes(c.times); slices.Equal(c.times, previous) {
				c.times = previous
			}
			previous = c.times
		} else {
			c.times = s.times
		}
		c.values = reorder(c.values, order)
		var in sensor.Input
		if !s.survey {
			in = s.inputs[c.want]
		}
		s.summarise(c, c.dropUnusable(in, s.settings.Sentinels[in.Name]))
		keep(c)
	}
	return nil
}

// earliest leaves out the stamps of a clock that was never set.
var earliest = time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano()

// dropUnusable blanks the values that cannot be used, and describes the rest.
func (c *column) dropUnusable(in sensor.Input, sentinels []float64) (sum ColumnSummary) {
	last := absent
	for i, value := range c.values {
		switch {
		case math.IsNaN(value):
			continue
		case slices.Contains(sentinels, value):
			c.skipped.add("equal to a sentinel", 0)
		case c.times[i] < earliest:
			c.skipped.add("dated before 1971", 0)
		case last == absent || c.times[i] != c.times[last]:
			sum.count(c.times[i], value)
			if in.Min != nil && value < *in.Min || in.Max != nil && value > *in.Max {
				sum.OutOfRange++ // passed on, so that the Aligner marks the probe as it does live
			}
			last = i
			continue
		case value == c.values[last]:
			c.skipped.add("repeated", 0)
		default:
			c.skipped.add("at a time that already has another value", 0)
		}
		c.values[i] = math.NaN()
	}
	return sum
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
