package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"softsensor/sensor"
)

// names ties the names in the config to the stored history. Columns belong to
// names, so inputs can be added, removed and reordered without touching it.
type names struct{ *database }

// settle hands each former name's history on, and finds each input's column.
// With register set, it makes columns for new inputs and notes the plant's name and the units.
func (s names) settle(register bool) error {
	if len(s.plant.Inputs)+len(s.plant.Targets) == 0 && !register {
		return nil
	}
	units, noted, err := Units(s).agreedUnits(s.plant)
	if err != nil {
		return err
	}
	stored, err := inputNames(s.readers)
	if err != nil {
		return err
	}
	s.columns = s.columns[:0]
	for _, in := range s.plant.Inputs {
		s.columns = append(s.columns, slices.Index(stored, in.Name))
	}
	plant, err := State(s).Get(plantName)
	if err != nil {
		return err
	}
	due := register && (!noted || slices.Contains(s.columns, -1) || string(plant) != s.settings.Plant) ||
		slices.ContainsFunc(s.plant.Inputs, func(in sensor.Input) bool { return slices.Contains(stored, in.Was) })
	var renamed []sensor.Target
	for _, t := range s.plant.Analytes() {
		if has, err := hasLabs(s.readers, t.Was); err != nil {
			return err
		} else if has {
			renamed = append(renamed, t)
		}
	}
	if !due && len(renamed) == 0 {
		return nil
	}
	err = s.transact(func(tx *sql.Tx) (err error) {
		for _, t := range renamed {
			err = cmp.Or(err, renameTarget(tx, t))
		}
		for _, in := range s.plant.Inputs {
			if err = cmp.Or(err, renameInput(tx, in)); err == nil && register {
				_, err = tx.Exec(`INSERT OR IGNORE INTO inputs SELECT count(*), ? FROM inputs`, in.Name)
			}
		}
		if err == nil && register {
			err = putState(tx, plantName, []byte(s.settings.Plant))
		}
		return cmp.Or(err, units.put(tx))
	})
	if err == nil {
		stored, err = inputNames(s.readers)
	}
	for i, in := range s.plant.Inputs {
		s.columns[i] = slices.Index(stored, in.Name)
	}
	return err
}

func inputNames(q querier) ([]string, error) {
	return collect(q, scanOne[string], `SELECT name FROM inputs ORDER BY place`)
}

func hasLabs(q querier, target string) (bool, error) {
	return single[bool](q, `SELECT true FROM labs WHERE target = ? LIMIT 1`, target)
}

// renameInput gives an input the column of its former name. If it has run
// under the new name before the config said so, the two columns become one.
func renameInput(tx *sql.Tx, in sensor.Input) error {
	stored, err := inputNames(tx)
	from, to := slices.Index(stored, in.Was), slices.Index(stored, in.Name)
	if err != nil || from < 0 {
		return err
	}
	name := in.Name
	if to >= 0 {
		name = fmt.Sprint("unused ", from) // no input has a space in its name
		_, err = rewriteFrames(tx, span{earliest, latest}, func(wide *sensor.Frame) bool {
			pad(wide, max(from, to)+1)
			gains := worth(wide.Values[from], wide.States[from]) > worth(wide.Values[to], wide.States[to])
			if gains {
				wide.Values[to], wide.States[to] = wide.Values[from], wide.States[from]
				wide.Values[from], wide.States[from] = math.NaN(), sensor.Missing
			}
			return gains
		})
	}
	if err == nil {
		_, err = tx.Exec(`UPDATE inputs SET name = ? WHERE place = ?`, name, from)
	}
	return cmp.Or(err, raiseMark(tx, markRenames, 1))
}

// renameTarget renames a target in every table that has one. Where both names have a row, the new name's counts.
// The models go, since each carries the name it was fitted under, and the next step fits another.
func renameTarget(tx *sql.Tx, t sensor.Target) error {
	tables, err := collect(tx, scanOne[string], `SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table' AND c.name = 'target'`)
	for _, table := range tables {
		statement := `UPDATE OR IGNORE ` + table + ` SET target = ?2 WHERE target = ?1`
		if slices.Contains([]string{"models", "pins", "fits"}, table) {
			statement = `DELETE FROM ` + table + ` WHERE target = ?1 AND target != ?2`
		}
		if err == nil {
			_, err = tx.Exec(statement, t.Was, t.Name)
		}
	}
	return cmp.Or(err, raiseMark(tx, markRenames, 1))
}

// Coverage says which names have a history, beside those that the config has.
type Coverage struct {
	// Without lists the config's inputs and targets that have none, under their name or their former one.
	Without []string
	// Unclaimed lists the names that have one, and are not in the config.
	Unclaimed []string
}

// Coverage compares the store with a config. It is empty while nothing is stored.
func (s *Store) Coverage(plant sensor.Settings) (c Coverage, err error) {
	defer s.explain(&err, "read")
	stored, err := names{s.database}.withHistory()
	if err != nil || len(stored) == 0 {
		return c, err
	}
	claimed := map[string]bool{}
	claim := func(name, was string) {
		if claimed[name], claimed[was] = true, true; !slices.Contains(stored, name) && !slices.Contains(stored, was) {
			c.Without = append(c.Without, name)
		}
	}
	for _, in := range plant.Inputs {
		if claimed[in.Name] = true; in.Formula == nil {
			claim(in.Name, in.Was)
		}
	}
	for _, t := range plant.Targets {
		claim(t.Name, t.Was)
	}
	c.Unclaimed = slices.DeleteFunc(stored, func(name string) bool { return claimed[name] })
	return c, nil
}

// withHistory lists the inputs that have a value in some frame, and the names that have labs.
func (s names) withHistory() (found []string, err error) {
	inputs, err := inputNames(s.readers)
	if err != nil {
		return nil, err
	}
	valued := make([]bool, len(inputs))
	for i, name := range inputs {
		valued[i] = strings.Contains(name, " ")
	}
	var wide sensor.Frame
	err = eachAfter(s.readers, earliest, func(rows *sql.Rows) (at int64, err error) {
		var data sql.RawBytes
		if err := rows.Scan(&at, &data); err != nil {
			return 0, err
		}
		if _, ok := decodeFrame(data, &wide); ok {
			for i, v := range wide.Values[:min(len(wide.Values), len(inputs))] {
				if !valued[i] && !math.IsNaN(v) {
					valued[i], found = true, append(found, inputs[i])
				}
			}
		}
		if !slices.Contains(valued, false) {
			err = errEnough
		}
		return at, err
	}, `SELECT time, data FROM frames WHERE time > ? ORDER BY time LIMIT ?`)
	if err != nil {
		return nil, err
	}
	targets, err := collect(s.readers, scanOne[string], `SELECT DISTINCT target FROM labs`)
	return append(found, targets...), err
}

// belongTo refuses another plant's store, and one in other units. One of format 1 does not say whose it is, and is known by its inputs.
func (s names) belongTo(plant sensor.Settings) error {
	name, nameErr := State(s).Get(plantName)
	inputs, err := inputNames(s.readers)
	switch {
	case err != nil || nameErr != nil:
		return cmp.Or(err, nameErr)
	case len(name) > 0 && string(name) != s.settings.Plant:
		return fmt.Errorf("%w, %.40q, and this is %q", ErrOtherPlant, name, s.settings.Plant)
	case len(name) == 0 && len(inputs) > 0 && !slices.ContainsFunc(plant.Inputs, func(in sensor.Input) bool {
		return slices.Contains(inputs, in.Name) || slices.Contains(inputs, in.Was)
	}):
		return fmt.Errorf("%w: it has none of this plant's inputs", ErrOtherPlant)
	}
	if _, _, err = Units(s).agreedUnits(plant); errors.Is(err, ErrOtherUnit) {
		return &Error{Action: "restore", Path: "that backup", Cause: err, Mend: "nothing was changed: stop the daemon, restore with --force, and then run 'softsensor units'"}
	}
	return err
}
