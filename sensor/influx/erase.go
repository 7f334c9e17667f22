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

type labRow struct {
	target string
	time   int64
}

// valuedLabs tells which of a batch's labs may meet a stored value. It asks once
// for them all, since years of results under a detection limit each erase. If
// that fails, as InfluxDB 3 Core refuses a long period, it asks for each alone.
func (w *Writer) valuedLabs(ctx context.Context, points []Point) func(Point) bool {
	valued, all := map[labRow]bool{}, period{math.MaxInt64, math.MinInt64}
	for _, p := range points {
		if at := p.time.UnixNano(); p.erases {
			all = period{min(all.first, at), max(all.last, at)}
		} else if p.measurement == labMeasurement {
			valued[labRow{p.target, at}] = true
		}
	}
	known := all.first > all.last || w.findValues(ctx, all, valued) == nil
	return func(p Point) bool {
		at := p.time.UnixNano()
		return !known && w.findValues(ctx, period{at, at}, valued) != nil || valued[labRow{p.target, at}]
	}
}

func (w *Writer) findValues(ctx context.Context, p period, valued map[labRow]bool) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	statement := fmt.Sprintf(`SELECT "value" FROM %s WHERE "plant" = %s AND time >= %d AND time <= %d GROUP BY "target"`, identifier(labMeasurement), literal(w.plant), p.first, p.last)
	return w.query(ctx, statement, func(found series) error {
		eachPair(found.rows, func(at, _ gjson.Result) { valued[labRow{found.tags["target"], at.Int()}] = true })
		return nil
	})
}

// erase deletes the stored row that p replaces. Where the server or the token
// allows no deleting, kept explains that; the export must not stall on it.
func (w *Writer) erase(ctx context.Context, p Point) (kept string, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	predicate := fmt.Sprintf("_measurement=%s AND plant=%s AND target=%s", identifier(p.measurement), identifier(w.plant), identifier(p.target))
	failure := w.outcome(w.client.DeleteAPI().DeleteWithName(ctx, w.settings.Org, w.settings.Bucket, p.time, p.time.Add(time.Nanosecond), predicate))
	if failure == nil {
		return "", nil
	}
	// InfluxQL's DELETE ignores the retention policy, so on InfluxDB 2 one meant for
	// the bucket mill/long would hit the bucket mill. That version has the endpoint above.
	if failure.noEndpoint() || failure.lasting() && w.policy == "" {
		err = w.query(ctx, fmt.Sprintf(`DELETE FROM %s WHERE "plant" = %s AND "target" = %s AND time = %d`,
			identifier(p.measurement), literal(w.plant), literal(p.target), p.time.UnixNano()), func(series) error { return nil })
		if !errors.As(err, &failure) {
			return "", err
		}
	}
	if !failure.lasting() {
		return "", failure
	}
	return "the status is stored, but an earlier value of this sample, if there is one, could not be deleted: " + failure.Error(), nil
}

// noEndpoint tells a 404 for the address from one for the bucket, which comes with an explanation.
func (e *Error) noEndpoint() bool { return e.Status == http.StatusNotFound && e.reply == "" }

// lasting reports a refusal to delete that waiting will not end.
func (e *Error) lasting() bool {
	return e.Configuration || e.Status == http.StatusInternalServerError || e.Status == http.StatusNotImplemented
}
