package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"sync"
	"time"
)

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row
}

// prepared reads through statements that are compiled once. Joining thousands
// of labs to their frames would otherwise spend most of its time compiling.
type prepared struct {
	*sql.DB
	statements sync.Map
}

func (p *prepared) Query(query string, args ...any) (*sql.Rows, error) {
	statement, ok := p.statements.Load(query)
	if !ok {
		fresh, err := p.Prepare(query)
		if err != nil {
			return nil, err
		}
		statement, _ = p.statements.LoadOrStore(query, fresh) // closing the database closes them all
	}
	return statement.(*sql.Stmt).Query(args...)
}

// interruptible ends a long scan between its pages.
type interruptible struct {
	ctx context.Context
	querier
}

func (i interruptible) Query(query string, args ...any) (*sql.Rows, error) {
	if err := i.ctx.Err(); err != nil {
		return nil, err
	}
	return i.querier.Query(query, args...)
}

// errEnough ends a visit early.
var errEnough = errors.New("enough rows")

// each visits a query's rows until the visit fails or returns errEnough.
func each(q querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// pageRows bounds one query of a long scan. The log cannot be emptied while a
// query is open, so a scan lets go of the database between pages.
const pageRows = 4096

// eachAfter is each for a query ordered by a key. The query's last two
// parameters are the key to start after and a limit; the visit returns the row's key.
func eachAfter(q querier, after int64, visit func(*sql.Rows) (int64, error), query string, args ...any) error {
	for seen := pageRows; seen == pageRows; {
		seen = 0
		err := each(q, func(rows *sql.Rows) (err error) {
			if after, err = visit(rows); err == nil {
				seen++
			}
			return err
		}, query, append(args, after, pageRows)...)
		if err != nil {
			return err
		}
	}
	return nil
}

func collect[T any](q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := each(q, func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	}, query, args...)
	return all, err
}

func scanOne[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// single returns a query's one value, or the zero value for no row or NULL.
func single[T any](q querier, query string, args ...any) (T, error) {
	var value sql.Null[T]
	err := q.QueryRow(query, args...).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return value.V, err
}

// transact commits all of write's changes or none.
func (s *database) transact(write func(*sql.Tx) error) error {
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := write(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// execEach runs one statement for each item.
func execEach[T any](tx *sql.Tx, statement string, items []T, args func(T) []any) error {
	if len(items) == 0 {
		return nil
	}
	prepared, err := tx.Prepare(statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, item := range items {
		if _, err := prepared.Exec(args(item)...); err != nil {
			return err
		}
	}
	return nil
}

// Times are stored as Unix nanoseconds. These two bounds leave room to add a step.
const (
	earliest = math.MinInt64 / 10 * 9
	latest   = math.MaxInt64 / 10 * 9
)

// nanos maps the zero time, like any before 1707, to earliest.
func nanos(t time.Time) int64 {
	switch {
	case t.Before(time.Unix(0, earliest)):
		return earliest
	case t.After(time.Unix(0, latest)):
		return latest
	}
	return t.UnixNano()
}

func timeAt(ns int64) time.Time {
	if ns == earliest {
		return time.Time{}
	}
	return time.Unix(0, ns).UTC()
}

// Forever is an upper bound that leaves nothing out.
var Forever = timeAt(latest)

// instant scans a stored time; NULL is the zero time.
type instant struct{ to *time.Time }

func (i instant) Scan(value any) error {
	*i.to = time.Time{}
	if ns, ok := value.(int64); ok {
		*i.to = timeAt(ns)
	}
	return nil
}

// number scans a float. SQLite stores NaN as NULL.
type number struct{ to *float64 }

func (n number) Scan(value any) error {
	var ok bool
	if *n.to, ok = value.(float64); !ok {
		*n.to = math.NaN()
	}
	return nil
}
