package influx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
)

// MaxValues is the most values read for one input or target.
const MaxValues = 20_000_000

// ErrNotFound marks an input or target that the database does not hold.
var ErrNotFound = errors.New("not in InfluxDB")

// Reader reads a plant's history with InfluxQL. It is not safe for concurrent use.
type Reader struct {
	*server
	period  period
	catalog catalog
	// lastTimes is the last input's times, which the next shares if it can.
	lastTimes []int64
}

// NewReader reads from from up to and including to; a zero time sets no bound.
func NewReader(s Settings, from, to time.Time) (*Reader, error) {
	srv, err := newServer(s)
	if err != nil {
		return nil, err
	}
	r := &Reader{server: srv, period: always}
	if !from.IsZero() {
		r.period.first = max(always.first, int64(from.Sub(time.Unix(0, 0))))
	}
	if !to.IsZero() {
		r.period.last = min(always.last, int64(to.Sub(time.Unix(0, 0))))
	}
	return r, srv.authorise()
}

// Input returns the history of the input with this name, or this column name,
// and says where it was found.
func (r *Reader) Input(ctx context.Context, name, column string, s Source) (history sensor.Series, where string, err error) {
	history, where, err = r.read(ctx, s, []string{name, column}, func(_ int64, value gjson.Result) (float64, bool) {
		if value.Type != gjson.String {
			return value.Float(), true
		}
		x, bound, err := notation.ParseLabValue(value.Str)
		if err != nil || bound != sensor.Exact {
			return math.NaN(), false
		}
		return x, true
	})
	if slices.Equal(history.Times, r.lastTimes) {
		history.Times = r.lastTimes
	}
	r.lastTimes = history.Times
	return history, where, err
}

// Labs returns a target's results, each stored at its sample time.
func (r *Reader) Labs(ctx context.Context, target sensor.Target, column string, s Source) (offers []lab.Offer, where string, err error) {
	bounds := map[int64]sensor.Bound{}
	history, where, err := r.read(ctx, s, []string{target.Name, column}, func(at int64, value gjson.Result) (float64, bool) {
		x, bound, err := notation.ParseLabValue(value.String())
		if bound != sensor.Exact {
			bounds[at] = bound
		}
		return x, err == nil
	})
	for i, ns := range history.Times {
		at := time.Unix(0, ns).UTC()
		offers = append(offers, lab.Offer{
			Lab:   sensor.Lab{Target: target.Name, SampledAt: at, Value: history.Values[i], Bound: bounds[ns]},
			Place: where + " at " + at.Format(time.RFC3339),
		})
	}
	return offers, where, err
}

// run is the values of one set of tags.
type run struct {
	sensor.Series
	tags string
}

func (r *Reader) read(ctx context.Context, s Source, names []string, number func(int64, gjson.Result) (float64, bool)) (sensor.Series, string, error) {
	s, err := r.locate(ctx, s, names)
	if err != nil {
		return sensor.Series{}, "", fmt.Errorf("%s: %w", names[0], err)
	}
	runs := map[string]*run{}
	taken, skipped := 0, 0
	err = r.querySlices(ctx, r.period, s.selection, func(chunk series) error {
		tags := flow(chunk.tags)
		if runs[tags] == nil {
			runs[tags] = &run{tags: tags}
		}
		into := runs[tags]
		eachPair(chunk.rows, func(stamp, value gjson.Result) {
			at := stamp.Int()
			if x, ok := number(at, value); ok {
				into.Times, into.Values = append(into.Times, at), append(into.Values, x)
				taken++
			} else {
				skipped++
			}
		})
		if taken > MaxValues {
			return fmt.Errorf("there are more than %d values: import a shorter period at a time", MaxValues)
		}
		return nil
	})
	if err == nil && taken == 0 {
		err = fmt.Errorf("%w: there is no number in this period: check the input's or target's influxdb settings", ErrNotFound)
	}
	var history sensor.Series
	if err == nil {
		history, err = join(slices.Collect(maps.Values(runs)))
	}
	where := s.String()
	if err != nil {
		return history, where, fmt.Errorf("%s, from %s: %w", names[0], where, err)
	}
	if skipped > 0 {
		where += fmt.Sprintf(" (skipped as text: %d)", skipped)
	}
	return history, where, nil
}

// eachPair visits the first two columns of each row.
func eachPair(rows gjson.Result, visit func(first, second gjson.Result)) {
	for row := range rows.Values() {
		var first gjson.Result
		for column, cell := range row.All() {
			if column.Num == 1 {
				visit(first, cell)
				break
			}
			first = cell
		}
	}
}

// join strings together runs that follow each other, as after a host was
// renamed. Runs that overlap are different probes, and must not be mixed.
func join(runs []*run) (sensor.Series, error) {
	runs = slices.DeleteFunc(runs, func(r *run) bool { return len(r.Times) == 0 })
	slices.SortFunc(runs, func(a, b *run) int { return cmp.Or(cmp.Compare(a.Times[0], b.Times[0]), cmp.Compare(a.tags, b.tags)) })
	all := runs[0].Series
	for i, next := range runs[1:] {
		if next.Times[0] <= all.Times[len(all.Times)-1] {
			return sensor.Series{}, fmt.Errorf("several series cover the same time: choose one with influxdb: {tags: %s} or influxdb: {tags: %s}",
				runs[i].tags, next.tags)
		}
		all.Times, all.Values = append(all.Times, next.Times...), append(all.Values, next.Values...)
	}
	return all, nil
}
