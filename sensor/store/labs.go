package store

import (
	"cmp"
	"database/sql"
	"iter"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// Labs is every revision of every lab result. None is ever deleted.
type Labs struct{ *database }

const selectLabs = `SELECT seq, target, id, sampled_from, sampled_at, reported_at, value, bound, action,
	sampled_as, reported_as, door, coalesce(key, seq), sample, undoes FROM labs `

// each visits the revisions that a clause selects. The start of a composite that only
// the config declares is added here and never stored, so that it follows the config.
func (s Labs) each(q querier, visit func(position int64, l sensor.Lab), clause string, args ...any) error {
	analytes := s.plant.Analytes()
	var l sensor.Lab
	var position int64
	into := []any{&position, &l.Target, &l.ID, instant{&l.SampledFrom}, instant{&l.SampledAt}, instant{&l.ReportedAt}, &l.Value,
		(*string)(&l.Bound), (*string)(&l.Action), &l.SampledAs, &l.ReportedAs, &l.By, &l.Key, &l.Sample, &l.Undoes}
	return each(q, func(rows *sql.Rows) error {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		read := l
		if i := slices.IndexFunc(analytes, func(t sensor.Target) bool { return t.Name == l.Target }); i >= 0 {
			read = analytes[i].Complete(l)
			read.Target = analytes[i].Name // one string serves all
		}
		visit(position, read)
		return nil
	}, selectLabs+clause, args...)
}

func (s Labs) list(q querier, clause string, args ...any) (labs []sensor.Lab, last int64, err error) {
	err = s.each(q, func(position int64, l sensor.Lab) { labs, last = append(labs, l), position }, clause+` ORDER BY seq`, args...)
	return labs, last, err
}

// All returns every revision in order of arrival.
func (s Labs) All() ([]sensor.Lab, error) {
	labs, _, err := s.After(0)
	return labs, err
}

// After returns the revisions that arrived after a position, and the position of the last.
func (s Labs) After(position int64) (labs []sensor.Lab, last int64, err error) {
	defer s.explain(&err, "read labs from")
	if last, err = lastLab(s.readers); err != nil {
		return nil, position, err
	}
	// Growing to 100,000 by appending would make five times as much garbage.
	labs, last = make([]sensor.Lab, 0, min(max(last-position, 0), MostLabs)), position
	err = s.each(s.readers, func(at int64, l sensor.Lab) { labs, last = append(labs, l), at }, `WHERE seq > ? ORDER BY seq`, position)
	return labs, last, err
}

// Before returns, of the revisions up to a position, those that bear on some later ones. Their number does not grow with the history.
func (s Labs) Before(position int64, later []sensor.Lab) (labs []sensor.Lab, err error) {
	defer s.explain(&err, "read labs from")
	return s.near(s.readers, slices.Values(later), position)
}

// neighbours is how many revisions around some samples, and how many of the newest, stand in for all when those are screened.
const neighbours = 300

// near returns, in order of arrival, the revisions up to a position that bear on some samples:
// all that could be for the same ones, and enough others to screen them by. Where an analyser
// holds its output, those go back to when it last moved.
func (s Labs) near(q querier, samples iter.Seq[sensor.Lab], upTo int64) ([]sensor.Lab, error) {
	spans := map[string]span{}
	widen := func(target string, at time.Time) {
		if known, ok := spans[target]; ok {
			spans[target] = span{min(known.after, nanos(at)), max(known.until, nanos(at))}
		} else {
			spans[target] = span{nanos(at), nanos(at)}
		}
	}
	for l := range samples {
		if !l.SampledAt.IsZero() {
			widen(l.Target, l.SampledAt)
		} else if err := s.each(q, func(_ int64, named sensor.Lab) { widen(l.Target, named.SampledAt) },
			`WHERE target = ? AND id = ? AND id != '' AND action = ''`, l.Target, l.ID); err != nil {
			return nil, err
		}
	}
	type placed struct {
		position int64
		sensor.Lab
	}
	var found []placed
	for target, times := range spans {
		const reach = int64(sensor.IDSpan + 24*time.Hour)
		err := s.each(q, func(position int64, l sensor.Lab) { found = append(found, placed{position, l}) }, `WHERE +seq <= ?6 AND seq IN (
			WITH own AS NOT MATERIALIZED (SELECT seq, sample, sampled_at, value, action FROM labs WHERE target = ?1),
			reports AS NOT MATERIALIZED (SELECT * FROM own WHERE action = '' AND sampled_at < ?2),
			moved AS MATERIALIZED (SELECT coalesce((SELECT sampled_at FROM reports
				WHERE value != (SELECT value FROM reports ORDER BY sampled_at DESC LIMIT 1) ORDER BY sampled_at DESC LIMIT 1), ?2) AS at),
			near AS MATERIALIZED (
				SELECT * FROM own WHERE sampled_at BETWEEN (SELECT at FROM moved) AND ?3
				UNION ALL SELECT * FROM own WHERE sampled_at = ?5
				UNION ALL SELECT * FROM (SELECT * FROM own WHERE sampled_at < (SELECT at FROM moved) ORDER BY sampled_at DESC LIMIT ?4)
				UNION ALL SELECT * FROM (SELECT * FROM own ORDER BY sampled_at DESC LIMIT ?4))
			SELECT seq FROM near
			UNION SELECT seq FROM labs WHERE sample IN (SELECT iif(sample, sample, seq) FROM near)
			UNION SELECT seq FROM labs WHERE key IN (SELECT sample FROM near) OR seq IN (SELECT sample FROM near))`,
			target, times.after-reach, times.until+reach, neighbours, int64(earliest), upTo)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b placed) int { return cmp.Compare(a.position, b.position) })
	labs := make([]sensor.Lab, len(found))
	for i, p := range found {
		labs[i] = p.Lab
	}
	return labs, nil
}

func putLabs(tx *sql.Tx, labs []sensor.Lab) error {
	return execEach(tx, `INSERT OR IGNORE INTO labs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, labs, func(l sensor.Lab) []any {
		if l.FromAs == sensor.Assumed {
			l.SampledFrom = time.Time{}
		}
		return []any{l.Target, l.ID, nanos(l.SampledFrom), nanos(l.SampledAt), nanos(l.ReportedAt), l.Value, string(l.Bound), string(l.Action),
			int64(l.SampledAs), int64(l.ReportedAs), int64(l.By), lab.KeyOf(l), l.Sample, l.Undoes}
	})
}

// lastLab returns the position of the last revision.
func lastLab(q querier) (int64, error) { return single[int64](q, `SELECT max(seq) FROM labs`) }
