package influx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// valuedLabs tells which of a batch's labs may meet a stored value. It asks once
// for them all, since years of results under a detection limit each erase.
func (w *Writer) valuedLabs(ctx context.Context, points []Point) func(Point) bool {
	type row struct {
		target string
		time   int64
	}
	valued, first, last := map[row]bool{}, int64(math.MaxInt64), int64(math.MinInt64)
	for _, p := range points {
		if at := p.time.UnixNano(); p.erases {
			first, last = min(first, at), max(last, at)
		} else if p.measurement == labMeasurement {
			valued[row{p.target, at}] = true
		}
	}
	var unknown error
	if first <= last {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		unknown = w.query(ctx, fmt.Sprintf(`SELECT "value" FROM %s WHERE "plant" = %s AND time >= %d AND time <= %d GROUP BY "target"`,
			identifier(labMeasurement), literal(w.plant), first, last), func(found series) error {
			eachPair(found.rows, func(at, _ gjson.Result) { valued[row{found.tags["target"], at.Int()}] = true })
			return nil
		})
	}
	return func(p Point) bool { return unknown != nil || valued[row{p.target, p.time.UnixNano()}] }
}

// erase deletes the stored row that p replaces. Where the server or the token
// allows no deleting, kept explains that; the export must not stall on it.
func (w *Writer) erase(ctx context.Context, p Point) (kept string, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	row := fmt.Sprintf(`FROM %s WHERE "plant" = %s AND "target" = %s AND time = %d`, identifier(p.measurement), literal(w.plant), literal(p.target), p.time.UnixNano())
	if err = w.query(ctx, "DELETE "+row, func(series) error { return nil }); err == nil {
		return "", nil
	}
	var failure *Error
	if errors.As(err, &failure) && (failure.Configuration || failure.Status == http.StatusInternalServerError || failure.Status == http.StatusNotImplemented) {
		// InfluxDB 2 has an endpoint for it.
		predicate := fmt.Sprintf("_measurement=%s AND plant=%s AND target=%s", identifier(p.measurement), identifier(w.plant), identifier(p.target))
		if w.client.DeleteAPI().DeleteWithName(ctx, w.settings.Org, w.settings.Bucket, p.time, p.time.Add(time.Nanosecond), predicate) == nil {
			return "", nil
		}
		return "the status is stored, but an earlier value of this sample, if there is one, could not be deleted: " + failure.Error(), nil
	}
	return "", err
}
