package store

import (
	"context"
	"database/sql"
	"time"

	"softsensor/sensor"
)

// Ahead is every forecast, or every outlook, as it was published. Those that a
// target got at one frame are a set, which is stored as one row.
type Ahead[T sensor.Forecast | sensor.Outlook] struct {
	*database
	setCodec[T]
}

func forecastsOf(d *database) Ahead[sensor.Forecast] { return Ahead[sensor.Forecast]{d, forecastCodec} }
func outlooksOf(d *database) Ahead[sensor.Outlook]   { return Ahead[sensor.Outlook]{d, outlookCodec} }

const setColumns = `time, target, data`

// setCodec says how one kind of set is stored.
type setCodec[T sensor.Forecast | sensor.Outlook] struct {
	table  string
	key    func(T) (made time.Time, target string)
	encode func([]T) []byte
	// decode gives nothing for a damaged row.
	decode func(made time.Time, target string, data []byte) []T
}

// rows returns the items of the rows that a clause picks. Only the last of a set is at its row's
// position, so that a cursor which stops inside a set has it sent again.
func (s Ahead[T]) rows(q querier, clause string, args ...any) (items []Queued[T], last time.Time, err error) {
	defer s.explain(&err, "read "+s.table+" from")
	err = each(q, func(rows *sql.Rows) error {
		var (
			position int64
			target   string
			data     sql.RawBytes
		)
		if err := rows.Scan(&position, instant{&last}, &target, &data); err != nil {
			return err
		}
		for _, item := range s.decode(last, target, data) {
			items = append(items, Queued[T]{position - 1, item})
		}
		if len(items) > 0 {
			items[len(items)-1].Position = position
		}
		return nil
	}, `SELECT seq, `+setColumns+` FROM `+s.table+` WHERE `+clause, args...)
	return items, last, err
}

// After returns the items of the next sets for export.
func (s Ahead[T]) After(position int64, sets int) ([]Queued[T], error) {
	items, _, err := s.rows(s.readers, `seq > ? ORDER BY seq LIMIT ?`, position, sets)
	return items, err
}

// Latest returns a target's last set up to a time, unless the other targets have long gone on without it.
func (s Ahead[T]) Latest(target string, until time.Time) (set []T, err error) {
	items, _, err := s.rows(s.readers, `target = ?1 AND time <= ?2 AND time > (SELECT max(time) FROM `+s.table+` WHERE time <= ?2) - ?3
		ORDER BY time DESC LIMIT 1`, target, nanos(until), int64(2*max(s.plant.Step, time.Hour)))
	for _, q := range items {
		set = append(set, q.Item)
	}
	return set, err
}

// Scan visits all that were made in (after, until], by that time and then in the order in which they were made.
func (s Ahead[T]) Scan(ctx context.Context, after, until time.Time, visit func(T)) error {
	for {
		page, last, err := s.rows(interruptible{ctx, s.readers}, wholeFrames(s.table), nanos(after), nanos(until), pageRows/8)
		if err != nil || last.IsZero() {
			return err
		}
		for _, q := range page {
			visit(q.Item)
		}
		after = last
	}
}

// put keeps the set that was published first, except up to the time that a wrong clock ran ahead to.
func (c setCodec[T]) put(tx *sql.Tx, sets [][]T, ahead int64) error {
	return execEach(tx, `INSERT INTO `+c.table+` (`+setColumns+`) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET seq = (SELECT max(seq) + 1 FROM `+c.table+`), data = ?3 WHERE time <= ?4`,
		sets, func(set []T) []any {
			made, target := c.key(set[0])
			return []any{nanos(made), target, c.encode(set), ahead}
		})
}

// upTo tells the sets that were made by a time.
func (c setCodec[T]) upTo(t time.Time) func([]T) bool {
	return func(set []T) bool {
		made, _ := c.key(set[0])
		return !made.After(t)
	}
}

// of is upTo for one target.
func (c setCodec[T]) of(target string, t time.Time) func([]T) bool {
	return func(set []T) bool {
		made, whose := c.key(set[0])
		return whose == target && !made.After(t)
	}
}
