package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
	"softsensor/sensor/plant"
)

// Models is the record of every fit, the newest models, and which of them serve.
type Models struct{ *database }

// keptModels is how many of a target's newest models are kept, beside the serving one.
const keptModels = 10

// partBytes is the most of a model in one row. SQLite copies a whole row
// several times, and its allocator keeps what those copies took.
const partBytes = 60_000

// ErrUnreadableModel marks a stored model that cannot be loaded.
var ErrUnreadableModel = errors.New("the stored model cannot be loaded")

// Load returns a stored model, or nil when it is no longer kept.
func (s Models) Load(id string) (_ *estimator.Model, err error) {
	defer s.explain(&err, "read model "+id+" from")
	var data []byte
	err = each(s.readers, func(rows *sql.Rows) error {
		var size int
		var part sql.RawBytes
		err := rows.Scan(&size, &part)
		data = append(slices.Grow(data, max(0, size-len(data))), part...)
		return err
	}, `SELECT (SELECT sum(length(data)) FROM models WHERE id = ?1), data FROM models WHERE id = ?1 ORDER BY target, part`, id)
	if err != nil || data == nil {
		return nil, err
	}
	m, err := estimator.LoadModel(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadableModel, err)
	}
	return m, nil
}

// ServingID names the model that serves a target: the pinned one, or else the one promoted last. It is empty if there is none.
// A pin does not hold while the config rules its model out, or there would be no estimates until somebody noticed.
func (s Models) ServingID(target string) (id string, pinned bool, err error) {
	if id, err = s.PinnedID(target); err != nil || id != "" && !s.ruledOut(target, id) {
		return id, id != "", err
	}
	defer s.explain(&err, "read models from")
	id, err = single[string](s.readers, `SELECT coalesce((SELECT id FROM fits JOIN models USING (id, target)
		WHERE target = ? AND outcome = 'promoted' ORDER BY seq DESC LIMIT 1), '')`, target)
	return id, false, err
}

// PinnedID names a target's pinned model, or is empty.
func (s Models) PinnedID(target string) (id string, err error) {
	defer s.explain(&err, "read models from")
	return single[string](s.readers, `SELECT coalesce((SELECT id FROM pins WHERE target = ?), '')`, target)
}

func (s Models) ruledOut(target, id string) bool {
	m, _ := s.Load(id) // whoever loads it next hears of any damage
	if m == nil || m.Recipe == nil || s.plant.TargetIndex(target) < 0 {
		return false
	}
	fitness, _ := m.Serves(s.plant)
	return fitness == estimator.Unusable
}

// Serving loads the model that ServingID names, or returns nil.
func (s Models) Serving(target string) (m *estimator.Model, pinned bool, err error) {
	id, pinned, err := s.ServingID(target)
	if err != nil || id == "" {
		return nil, false, err
	}
	m, err = s.Load(id)
	return m, pinned, err
}

// Saved returns what a target resumes from at now.
func (s Models) Saved(target string, now time.Time) (saved plant.Saved, err error) {
	fits, err := s.Fits(target, 1)
	if err != nil {
		return saved, err
	}
	if saved.Forecasts, err = forecastsOf(s.database).Latest(target, now); err != nil {
		return saved, err
	}
	if saved.Outlooks, err = outlooksOf(s.database).Latest(target, now); err != nil {
		return saved, err
	}
	if saved.Changes, err = Frames(s).Changes(0); err != nil {
		return saved, err
	}
	// A fit dated by a clock that ran ahead must not put the next one off.
	if len(fits) > 0 && !fits[0].Time.After(now) {
		saved.LastFit = &fits[0].FitRecord
	}
	if saved.Model, saved.Pinned, err = s.Serving(target); errors.Is(err, ErrUnreadableModel) {
		saved.Unreadable, err = err, nil
	}
	return saved, err
}

// StoredFit is the record of a fit, and whether its model is still kept.
type StoredFit struct {
	sensor.FitRecord
	Kept bool
}

// Fits returns a target's fits, newest first. A negative limit means all.
func (s Models) Fits(target string, limit int) (fits []StoredFit, err error) {
	defer s.explain(&err, "read fits from")
	return collect(s.readers, func(rows *sql.Rows) (f StoredFit, err error) {
		var record []byte
		if err := rows.Scan(&record, &f.Kept); err != nil {
			return f, err
		}
		if json.Unmarshal(record, &f.FitRecord) != nil {
			f.FitRecord = sensor.FitRecord{Target: target, Outcome: sensor.Failed, Reason: "its record is damaged"}
		}
		return f, nil
	}, `SELECT record, outcome != 'failed' AND (id, target) IN (SELECT id, target FROM models) FROM fits WHERE target = ? ORDER BY seq DESC LIMIT ?`,
		target, limit)
}

func putFit(tx *sql.Tx, fit estimator.Fit) error {
	r := fit.Record
	record, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO fits (target, id, outcome, record) VALUES (?, ?, ?, ?)`, r.Target, r.ID, string(r.Outcome), string(record))
	if err != nil || fit.Model == nil {
		return err
	}
	// A repeated fit has the same ID, and that model may be serving.
	kept, err := single[bool](tx, `SELECT true FROM models WHERE id = ? AND target = ?`, r.ID, r.Target)
	if err != nil || kept && r.Outcome != sensor.Promoted {
		return err
	}
	data, err := fit.Model.MarshalBinary()
	if err == nil {
		_, err = tx.Exec(`DELETE FROM models WHERE id = ? AND target = ?`, r.ID, r.Target)
	}
	for at := 0; err == nil && at < len(data); at += partBytes {
		_, err = tx.Exec(`INSERT INTO models VALUES (?, ?, ?, ?, ?)`, r.Target, r.ID, fit.Model.Parent, at/partBytes, data[at:min(at+partBytes, len(data))])
	}
	if err != nil {
		return err
	}
	return pruneModels(tx, keptModels)
}

// inService holds for a model m that is pinned, or was promoted last and so serves without a pin.
const inService = `(id IS (SELECT id FROM pins WHERE target = m.target) OR
	id IS (SELECT id FROM fits WHERE target = m.target AND outcome = 'promoted' ORDER BY seq DESC LIMIT 1))`

// pruneModels keeps each target's newest models, those in service, and the
// three ancestors of those, from which a fit may start.
func pruneModels(tx *sql.Tx, newest int) error {
	_, err := tx.Exec(`WITH RECURSIVE
		kept AS (SELECT id, target, parent, row_number() OVER (PARTITION BY target ORDER BY rowid DESC) AS rank FROM models WHERE part = 0),
		line (id, parent, age) AS (
			SELECT id, parent, 0 FROM kept AS m WHERE `+inService+`
			UNION SELECT m.id, m.parent, age + 1 FROM line JOIN kept AS m ON m.id = line.parent WHERE age < min(3, ?1))
		DELETE FROM models WHERE id NOT IN (SELECT id FROM line UNION SELECT id FROM kept WHERE rank <= ?1)`, newest)
	return err
}

// changeModels makes a change that a running daemon must follow.
func (s Models) changeModels(by Author, what string, change func(*sql.Tx) error) (err error) {
	defer s.explain(&err, "change the models in")
	return s.transact(func(tx *sql.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		if err := raiseMark(tx, markModels, 1); err != nil {
			return err
		}
		return recordChange(tx, by, what)
	})
}

// AddFit stores a fit that was made outside the daemon.
func (s Models) AddFit(fit estimator.Fit, by Author) error {
	r := fit.Record
	return s.changeModels(by, fmt.Sprintf("fitted %s model %s: %s", r.Target, r.ID, r.Outcome), func(tx *sql.Tx) error { return putFit(tx, fit) })
}

// Pin makes a kept model serve its target until Unpin.
func (s Models) Pin(target, id string, by Author) error {
	return s.changeModels(by, fmt.Sprintf("pinned %s model %s", target, id), func(tx *sql.Tx) error {
		pinned, err := single[bool](tx, `INSERT OR REPLACE INTO pins SELECT target, id FROM models WHERE target = ? AND id = ? AND part = 0 RETURNING true`, target, id)
		if err == nil && !pinned {
			err = fmt.Errorf("the %s model %s is not kept", target, id)
		}
		return err
	})
}

// Unpin lets the model promoted last serve a target again.
func (s Models) Unpin(target string, by Author) error {
	return s.changeModels(by, fmt.Sprintf("unpinned the %s model", target), func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM pins WHERE target = ?`, target)
		return err
	})
}
