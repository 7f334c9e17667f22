package store

import (
	"context"
	"database/sql"
	"time"

	"softsensor/sensor"
)

// Estimates is every estimate as it was published.
type Estimates struct{ *database }

const estimateColumns = `time, target, value, lower, upper, exceedance, spread, quality, reason, model`

// scanEstimate reads estimateColumns, after any leading columns.
func scanEstimate(rows *sql.Rows, leading ...any) (e sensor.Estimate, err error) {
	var reason string
	err = rows.Scan(append(leading, instant{&e.Time}, &e.Target, number{&e.Value}, number{&e.Lower}, number{&e.Upper},
		number{&e.Exceedance}, number{&e.Spread}, (*string)(&e.Quality), &reason, &e.Model)...)
	e.Reasons = sensor.RecordedReasons(reason)
	return e, err
}

// Visit visits a target's estimates in (after, until] in time order.
func (s Estimates) Visit(target string, after, until time.Time, visit func(sensor.Estimate)) (err error) {
	defer s.explain(&err, "read estimates from")
	return eachAfter(s.readers, nanos(after), func(rows *sql.Rows) (int64, error) {
		e, err := scanEstimate(rows)
		if err == nil {
			visit(e)
		}
		return nanos(e.Time), err
	}, `SELECT `+estimateColumns+` FROM estimates WHERE target = ? AND time <= ? AND time > ? ORDER BY time LIMIT ?`,
		target, nanos(until))
}

// Scan visits every target's estimates in (after, until], by time and
// then in the order in which they were made.
func (s Estimates) Scan(ctx context.Context, after, until time.Time, visit func(sensor.Estimate)) (err error) {
	defer s.explain(&err, "read estimates from")
	for from := nanos(after); ; {
		// A page ends with a whole frame, and is read before it is visited, since the visit may block.
		page, err := collect(interruptible{ctx, s.readers}, func(rows *sql.Rows) (sensor.Estimate, error) { return scanEstimate(rows) },
			`SELECT `+estimateColumns+` FROM estimates WHERE `+wholeFrames("estimates"),
			from, nanos(until), pageRows)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, e := range page {
			visit(e)
		}
		from = nanos(page[len(page)-1].Time)
	}
}

// wholeFrames picks a table's rows in (?1, ?2] in order, up to the end of the frame that holds row number ?3.
func wholeFrames(table string) string {
	return `time > ?1 AND time <= min(?2, coalesce((SELECT time FROM ` + table + ` WHERE time > ?1 ORDER BY time LIMIT 1 OFFSET ?3), ?2)) ORDER BY time, seq`
}

// Span returns the times of the first and the last estimate, or zero times.
func (s Estimates) Span() (first, last time.Time, err error) {
	defer s.explain(&err, "read estimates from")
	err = s.readers.QueryRow(`SELECT (SELECT min(time) FROM estimates), (SELECT max(time) FROM estimates)`).
		Scan(instant{&first}, instant{&last})
	return first, last, err
}

// Extremes visits, in time order, the lowest, the highest and the first bad
// estimate of each hour in (after, until]. It returns how many they stand for.
func (s Estimates) Extremes(target string, after, until time.Time, visit func(sensor.Estimate)) (estimates int, err error) {
	defer s.explain(&err, "read estimates from")
	const hours = `SELECT estimates AS n, hour, low_seq, high_seq, bad_seq FROM hours
		WHERE hour BETWEEN ?1 / 3600000000000 AND ?2 / 3600000000000 AND target = ?3`
	args := []any{nanos(after), nanos(until), target}
	err = each(s.readers, func(rows *sql.Rows) error {
		e, err := scanEstimate(rows)
		if err == nil {
			visit(e)
		}
		return err
	}, `SELECT `+estimateColumns+` FROM (`+hours+`) CROSS JOIN estimates ON seq IN (low_seq, high_seq, bad_seq)
		WHERE +time > ?1 AND +time <= ?2 ORDER BY hour, time`, args...)
	if err != nil {
		return 0, err
	}
	return single[int](s.readers, `SELECT sum(n) FROM (`+hours+`)`, args...)
}

// putEstimates never rewrites a number, except up to the time that a wrong clock
// ran ahead to. Only such a clock brings a time round again, and then a number
// may take the place of a bad estimate.
func putEstimates(tx *sql.Tx, estimates []sensor.Estimate, ahead int64) error {
	return execEach(tx, `INSERT INTO estimates (`+estimateColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET seq = (SELECT max(seq) + 1 FROM estimates),
			(value, lower, upper, exceedance, spread, quality, reason, model) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
		WHERE (value IS NULL OR time <= ?11) AND excluded.value IS NOT NULL`,
		estimates, func(e sensor.Estimate) []any { return append(estimateRow(e), ahead) })
}

// estimateRow has the values of estimateColumns.
func estimateRow(e sensor.Estimate) []any {
	return []any{nanos(e.Time), e.Target, e.Value, e.Lower, e.Upper, e.Exceedance, e.Spread, string(e.Quality), e.Reasons.String(), e.Model}
}
