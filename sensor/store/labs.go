package store

import (
	"database/sql"

	"softsensor/sensor"
)

// Labs is every revision of every lab result. None is ever deleted.
type Labs struct{ *database }

const labColumns = `target, id, sampled_from, sampled_at, reported_at, value, bound, action`

func scanLab(rows *sql.Rows, leading ...any) (l sensor.Lab, err error) {
	err = rows.Scan(append(leading, &l.Target, &l.ID, instant{&l.SampledFrom}, instant{&l.SampledAt}, instant{&l.ReportedAt},
		&l.Value, (*string)(&l.Bound), (*string)(&l.Action))...)
	return l, err
}

// All returns every revision in order of arrival.
func (s Labs) All() ([]sensor.Lab, error) {
	labs, _, err := s.After(0)
	return labs, err
}

// After returns the revisions that arrived after a position, and the position of the last.
func (s Labs) After(position int64) (labs []sensor.Lab, last int64, err error) {
	defer s.explain(&err, "read labs from")
	return labsAfter(s.readers, position)
}

// UpTo returns the revisions that After leaves out.
func (s Labs) UpTo(position int64) (labs []sensor.Lab, err error) {
	defer s.explain(&err, "read labs from")
	return collect(s.readers, func(rows *sql.Rows) (sensor.Lab, error) { return scanLab(rows) },
		`SELECT `+labColumns+` FROM labs WHERE seq <= ? ORDER BY seq`, position)
}

func labsAfter(q querier, position int64) (labs []sensor.Lab, last int64, err error) {
	last = position
	labs, err = collect(q, func(rows *sql.Rows) (sensor.Lab, error) { return scanLab(rows, &last) },
		`SELECT seq, `+labColumns+` FROM labs WHERE seq > ? ORDER BY seq`, position)
	return labs, last, err
}

func putLabs(tx *sql.Tx, labs []sensor.Lab) error {
	return execEach(tx, `INSERT OR IGNORE INTO labs (`+labColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, labs, func(l sensor.Lab) []any {
		return []any{l.Target, l.ID, nanos(l.SampledFrom), nanos(l.SampledAt), nanos(l.ReportedAt), l.Value, string(l.Bound), string(l.Action)}
	})
}

// DatedLab is a revision on its way into the store.
type DatedLab struct {
	sensor.Lab
	Dating Dating
}

// admitLabs stores the revisions that are news, and returns them.
func admitLabs(tx *sql.Tx, labs []DatedLab) ([]sensor.Lab, error) {
	if len(labs) == 0 {
		return nil, nil
	}
	stored, _, err := labsAfter(tx, 0)
	if err != nil {
		return nil, err
	}
	var book LabBook
	for _, l := range stored {
		book.add(l)
	}
	for _, l := range labs {
		book.Admit(l.Lab, l.Dating)
	}
	news := book.all[len(stored):]
	return news, putLabs(tx, news)
}

// Add stores the revisions that are not repeats, all or none, and records
// each under the description given. It returns how many it stored.
func (s Labs) Add(labs []DatedLab, by Author, describe func(sensor.Lab) string) (added int, err error) {
	defer s.explain(&err, "store labs in")
	err = s.transact(func(tx *sql.Tx) error {
		news, err := admitLabs(tx, labs)
		for _, l := range news {
			if err == nil {
				err = recordChange(tx, by, describe(l))
			}
		}
		added = len(news)
		return err
	})
	return added, err
}
